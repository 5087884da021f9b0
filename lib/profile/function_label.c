/* What people read for a function: its name, and only as much more as tells it from others. */
#include <inttypes.h>

#include "base/path.h"
#include "locate/identity.h"
#include "profile/function.h"

void append_unnamed_label(struct text *label, const char *dso, uint64_t address)
{
	const char *name = dso ? dso_name_of(dso) : "[unknown]";
	bool has_brackets = name[0] == '[' && ends_with(name, "]");

	text_putc(label, '[');
	text_append(label, name + has_brackets, strlen(name) - (has_brackets ? 2 : 0));
	if (address)
		text_printf(label, "+%#" PRIx64, address);
	text_putc(label, ']');
}

int compare_functions(const struct function *a, const struct function *b)
{
	int order = compare_strings(a->declaration.name, b->declaration.name);

	if (!order)
		order = compare_strings(a->image, b->image);
	if (!order)
		order = compare_candidates(a->candidates, b->candidates);
	if (!order)
		order = compare_u64(a->rank, b->rank);
	if (!order)
		order = compare_strings(a->label, b->label);
	return order ? order : compare_u64(a->declaration.address, b->declaration.address);
}

/* What a label needs besides the name. */
struct distinction {
	bool parameters, position;
	const char *file; /* the end of its path; NULL if none is needed */
};

static void distinguish(struct distinction *needs, const struct declaration *own,
			const struct declaration *other)
{
	if (own->parameters && own->parameters != other->parameters) {
		needs->parameters = true;
		return;
	}

	bool is_same_file = own->file == other->file;
	const char *tail = !own->file ? NULL
			   : is_same_file || !other->file
				   ? source_base_name(own->file)
				   : path_tail_unlike(own->file, other->file);
	if (tail && (!needs->file || tail < needs->file))
		needs->file = tail;
	needs->position |= is_same_file;
}

static void append_place(struct text *label, const struct declaration *own,
			 struct distinction needs)
{
	bool has_line = needs.position && own->line && needs.file,
	     has_address = needs.position && !has_line && own->address;

	if (!needs.file && !has_address)
		return;
	text_printf(label, " (%s", needs.file ? needs.file : "");
	if (has_line)
		text_printf(label, ":%" PRIu32, own->line);
	if (has_address)
		text_printf(label, "@%#" PRIx64, own->address);
	text_putc(label, ')');
}

static void compose_label(struct text *label, struct function *function, struct distinction needs)
{
	const struct declaration *own = &function->declaration;

	if (own->name)
		text_puts(label, own->name);
	else if (function->candidates)
		text_puts(label, function->candidates->label);
	else
		append_unnamed_label(label, function->module_name, own->address);
	if (needs.parameters)
		text_puts(label, own->parameters);
	function->name_length = (uint32_t)label->len;
	if (own->name && function->candidates)
		text_printf(label, " (one of %" PRIu32 ")", function->candidates->count);
	if (own->name)
		append_place(label, own, needs);
}

bool label_namesakes(struct string_pool *strings, struct function *const *functions, size_t count)
{
	CLEANUP(text_deinit) struct text label = { 0 };

	for (size_t i = 0; i < count; i++) {
		struct function *function = functions[i];
		const char *name = function->declaration.name;
		struct distinction needs = { 0 };

		if (name && count == 1 && !function->candidates) {
			function->label = name;
			function->name_length = (uint32_t)strlen(name);
			continue;
		}
		for (size_t j = 0; name && j < count; j++) {
			if (j != i)
				distinguish(&needs, &function->declaration,
					    &functions[j]->declaration);
		}
		text_clear(&label);
		compose_label(&label, function, needs);
		function->rank = name && count > 1 ? (uint32_t)i + 1 : 0;
		function->label = text_string(&label) ? intern(strings, label.data) : NULL;
		if (!function->label)
			return false;
	}
	return true;
}
