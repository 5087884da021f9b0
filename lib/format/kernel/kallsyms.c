#include "format/kernel/kallsyms.h"

#include <inttypes.h>

#include "base/lines.h"
#include "base/sorted.h"

/* Nothing says where the last symbol ends; allow it this much. */
#define LAST_SYMBOL_SIZE 4096
#define TYPICAL_LINE_LENGTH 32

struct entry {
	uint64_t address;
	const char *name;
	const char *module; /* NULL in the kernel proper */
	char type;
};

struct kallsyms {
	struct text text;
	VEC(struct entry) entries;
};

struct kallsyms_image {
	struct image image;
	const struct kallsyms *kallsyms;
	struct kallsyms_view view;
};

/* "ADDRESS TYPE NAME [MODULE]" */
static bool parse_line(char *line, struct entry *ret)
{
	if (!take_hex(&line, &ret->address))
		return false;

	const char *type = take_word(&line);
	ret->type = type[0];
	ret->name = take_word(&line);
	ret->module = NULL;
	if (line[0] == '[') {
		line[strcspn(line, "]")] = '\0';
		ret->module = line + 1;
	}
	return type[0] && !type[1] && ret->name[0];
}

static struct error *parse_lines(struct kallsyms *kallsyms)
{
	bool has_entries = false;

	if (!text_string(&kallsyms->text) ||
	    !vec_reserve(&kallsyms->entries, kallsyms->text.len / TYPICAL_LINE_LENGTH))
		return error_no_memory();

	struct line_reader lines = lines_of(kallsyms->text.data, kallsyms->text.len);
	for (char *line; (line = next_line(&lines));) {
		struct entry entry;

		if (!parse_line(line, &entry))
			continue;
		has_entries = true;
		if (entry.address && !vec_push(&kallsyms->entries, entry))
			return error_no_memory();
	}
	if (!has_entries)
		return error_new(ERROR_FORMAT, "not a list of kernel symbols");
	if (!kallsyms->entries.len)
		return error_new(
			ERROR_FORMAT,
			"all its addresses are zero: it was read without the right to see them");
	return error_unless_allocated(vec_sort_by_key(&kallsyms->entries));
}

struct error *kallsyms_parse(struct text *contents, struct kallsyms **ret)
{
	struct kallsyms *kallsyms = calloc(1, sizeof(*kallsyms));

	if (!kallsyms)
		return error_no_memory();
	kallsyms->text = *contents;
	*contents = (struct text){ 0 };

	struct error *err = parse_lines(kallsyms);
	if (err)
		kallsyms_destroy(kallsyms);
	else
		*ret = kallsyms;
	return err;
}

void kallsyms_destroy(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	text_deinit(&kallsyms->text);
	vec_free(&kallsyms->entries);
	free(kallsyms);
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name)
{
	vec_for_each(entry, &kallsyms->entries) {
		if (!entry->module && equals(entry->name, name))
			return entry->address;
	}
	return 0;
}

/* Mapping symbols, and the assembler's local labels, which the modules of RISC-V keep. */
static bool is_label(const char *name)
{
	return name[0] == '$' || starts_with(name, ".L") || starts_with(name, "L0\001");
}

static bool is_code(const struct entry *entry)
{
	const char *name = entry->name;

	if (entry->type != 't' && entry->type != 'T' && entry->type != 'w' && entry->type != 'W')
		return false;
	return !is_label(name) && !is_section_mark(name);
}

uint64_t kallsyms_module_start(const struct kallsyms *kallsyms, const char *module)
{
	vec_for_each(entry, &kallsyms->entries) {
		if (compare_strings(entry->module, module) == 0 && is_code(entry))
			return entry->address;
	}
	return 0;
}

/*
 * Where the symbol at `index` ends: at the next one of any type. A module's code may lie apart from
 * its data, so its last function is sure of no more than its page.
 */
static uint64_t end_of_symbol(const struct kallsyms *kallsyms, size_t index)
{
	const struct entry *symbol = &kallsyms->entries.data[index], *next = symbol + 1,
			   *end = kallsyms->entries.data + kallsyms->entries.len;
	uint64_t bound = symbol->module
				 ? page_end(add_saturating(symbol->address, 1), SMALLEST_PAGE)
				 : add_saturating(symbol->address, LAST_SYMBOL_SIZE);

	while (next < end && (next->address == symbol->address || is_label(next->name)))
		next++;
	if (next == end)
		return bound;
	if (compare_strings(next->module, symbol->module) == 0 &&
	    (!symbol->module || is_code(next)))
		return next->address;
	return min_u64(bound, next->address);
}

static struct error *read_symbols(struct image *base, struct symtab *table)
{
	const struct kallsyms_image *image = container_of(base, struct kallsyms_image, image);
	const struct kallsyms *kallsyms = image->kallsyms;
	const struct kallsyms_view *view = &image->view;

	if (!view->module && !vec_reserve(&table->symbols, kallsyms->entries.len))
		return error_no_memory();
	for (size_t i = 0; i < kallsyms->entries.len; i++) {
		const struct entry *entry = &kallsyms->entries.data[i];

		if (entry->address < view->start || entry->address >= view->end ||
		    !is_code(entry) || compare_strings(entry->module, view->module) != 0)
			continue;

		struct symbol symbol = {
			.start = entry->address,
			.end = end_of_symbol(kallsyms, i),
			.name = entry->name,
			.binding = entry->type == 'T' ? BINDING_GLOBAL : BINDING_LOCAL,
		};
		if (!symtab_add(table, symbol))
			return error_no_memory();
	}
	return NULL;
}

static bool address_of(const struct image *base, uint64_t offset, uint64_t *address_ret)
{
	*address_ret = offset - container_of(base, struct kallsyms_image, image)->view.slide;
	return true;
}

static void destroy(struct image *base)
{
	free(container_of(base, struct kallsyms_image, image));
}

static const struct image_ops kallsyms_ops = {
	.destroy = destroy,
	.address_of = address_of,
	.read_symbols = read_symbols,
};

struct error *kallsyms_image(const struct kallsyms *kallsyms, struct kallsyms_view view,
			     struct image **ret)
{
	struct kallsyms_image *image = malloc(sizeof(*image));

	if (!image)
		return error_no_memory();
	*image =
		(struct kallsyms_image){ .image = { .ops = &kallsyms_ops, .has_all_symbols = true },
					 .kallsyms = kallsyms,
					 .view = view };
	*ret = &image->image;
	return NULL;
}

const struct kallsyms *kallsyms_of(const struct image *image)
{
	return image->ops == &kallsyms_ops
		       ? container_of(image, struct kallsyms_image, image)->kallsyms
		       : NULL;
}

void kallsyms_format(const struct kallsyms *kallsyms, struct text *out)
{
	vec_for_each(entry, &kallsyms->entries) {
		text_printf(out, "%016" PRIx64 " %c %s", entry->address, entry->type, entry->name);
		if (entry->module)
			text_printf(out, "\t[%s]", entry->module);
		text_putc(out, '\n');
	}
}
