/* Functions, their lines and what is inlined into them. */
#include <ctype.h>
#include <inttypes.h>

#include "base/sorted.h"
#include "format/breakpad/breakpad.h"
#include "format/breakpad/signature.h"

#define MAX_INLINE_DEPTH 500

/* Nothing says where the last public symbol ends. */
#define LAST_PUBLIC_SIZE (64 * KIB)

/* FUNC [m] ADDRESS SIZE ARGUMENTS NAME, or PUBLIC without the size. */
static struct image_frame name_of(const struct breakpad *file, const struct code_record *record,
				  bool *has_others_ret)
{
	struct cursor text = breakpad_text_at(file, record), line = cursor_line(&text);
	size_t numbers = span_equals(cursor_word(&line), "FUNC") ? 3 : 2;

	*has_others_ret = cursor_accept_word(&line, "m");
	while (numbers--)
		cursor_word(&line);
	return split_signature(cursor_rest(&line));
}

/* The functions of C, and constructors and destructors, commonly have several symbols. */
static bool may_have_aliases(const char *name, struct span parameters)
{
	const char *member = strrchr(name, ':');
	size_t length = member ? strcspn(++member, "<") : 0;

	if (!parameters.size || !member)
		return !parameters.size;
	for (const char *at = name; (at = memmem(at, (size_t)(member - at), member, length));
	     at++) {
		if (!length || at[length] == ':' || at[length] == '<')
			return true;
	}
	return *member == '~';
}

/* Its symbols give way to those that the code's own file has, which are spelled as the linker's. */
static bool add_symbol(const struct breakpad *file, const struct code_record *record,
		       struct symtab *table)
{
	bool has_others, is_public = record->start == record->end;
	struct image_frame frame = name_of(file, record, &has_others);
	uint64_t base = file->image.load_base;
	struct symbol symbol = {
		.start = base + record->start,
		.end = add_saturating(base + record->end, is_public ? LAST_PUBLIC_SIZE : 0),
		.name = arena_strndup(&table->arena, (const char *)frame.function.data,
				      frame.function.size),
		.binding = BINDING_EXPORT,
		.is_unsized = is_public,
	};

	if (!symbol.name)
		return false;
	if (!*symbol.name) { /* It still ends the public symbol before it. */
		symbol.end = symbol.start;
		symbol.is_unsized = false;
	}
	if (!has_others || may_have_aliases(symbol.name, frame.parameters))
		return symtab_add(table, symbol);

	/* The linker has folded other functions into it, whose names the file leaves out. */
	symbol.binding = BINDING_LOCAL;
	symbol.is_distinct = true;
	if (!symtab_add(table, symbol))
		return false;
	symbol.name = "[folded function]";
	return symtab_add(table, symbol);
}

struct error *breakpad_read_symbols(struct image *image, struct symtab *table)
{
	struct breakpad *file = breakpad_of(image);
	struct error *err = breakpad_index(file);

	vec_for_each(record, &file->functions)
		err = err ? err : error_unless_allocated(add_symbol(file, record, table));
	vec_for_each(record, &file->publics) {
		if (!err && !breakpad_find(&file->functions, record->start))
			err = error_unless_allocated(add_symbol(file, record, table));
	}
	image_release_bytes(image, image->file);
	return err || !file->damaged_line
		       ? err
		       : error_new(ERROR_FORMAT, "line %" PRIu64 " is damaged", file->damaged_line);
}

static void read_range(struct cursor *line, struct line_record *record)
{
	record->start = cursor_number(line, 16);
	record->end = add_saturating(record->start, cursor_number(line, 16));
}

static void read_place(struct cursor *line, struct line_record *record)
{
	record->line = (uint32_t)cursor_number(line, 10);
	record->file = cursor_number(line, 10);
}

/* ADDRESS SIZE LINE FILE, or INLINE DEPTH LINE FILE ORIGIN and any number of ADDRESS SIZE. */
static bool add_to_body(struct function_body *body, struct cursor *line)
{
	struct inline_record record = { 0 };

	if (!cursor_accept_word(line, "INLINE")) {
		read_range(line, &record.call);
		read_place(line, &record.call);
		return !cursor_ok(line) || record.call.start == record.call.end ||
		       vec_push(&body->lines, record.call);
	}
	record.depth = cursor_number(line, 10);
	read_place(line, &record.call);
	record.origin = cursor_number(line, 10);
	while (line->left) {
		read_range(line, &record.call);
		if (cursor_ok(line) && record.call.start < record.call.end &&
		    !vec_push(&body->inlines, record))
			return false;
	}
	return true;
}

static int compare_inlines(const void *left, const void *right)
{
	const struct inline_record *a = left, *b = right;

	return a->depth == b->depth ? compare_u64(a->call.start, b->call.start)
				    : compare_u64(a->depth, b->depth);
}

static bool ends_body(struct cursor line)
{
	return cursor_accept_word(&line, "FUNC") || cursor_accept_word(&line, "PUBLIC") ||
	       cursor_accept_word(&line, "STACK");
}

/* One with a damaged line is left empty: its frames might be wrong. */
static struct error *parse_body(const struct breakpad *file, const struct code_record *function,
				struct function_body *body)
{
	struct cursor text = breakpad_text_at(file, function), line;

	for (cursor_line(&text); text.left && !ends_body(line = cursor_line(&text));) {
		struct cursor first = line;

		if (!line.left ||
		    (isupper(*line.position) && !cursor_accept_word(&first, "INLINE")))
			continue;
		if (!add_to_body(body, &line))
			return error_no_memory();
		if (!cursor_ok(&line)) {
			body->lines.len = body->inlines.len = 0;
			return error_new(ERROR_FORMAT, "the lines of a function are damaged");
		}
	}
	vec_sort(&body->inlines, compare_inlines);
	return error_unless_allocated(vec_sort_by_key(&body->lines));
}

static struct error *find_body(struct breakpad *file, const struct code_record *function,
			       struct function_body **ret)
{
	*ret = table_get(&file->bodies, function->offset);
	if (*ret)
		return NULL;
	*ret = calloc(1, sizeof(**ret));
	if (*ret && table_put(&file->bodies, function->offset, *ret))
		return parse_body(file, function, *ret);
	free(*ret);
	*ret = NULL;
	return error_no_memory();
}

static const struct inline_record *find_inline(const struct function_body *body, uint64_t depth,
					       uint64_t address)
{
	const struct inline_record wanted = { .call.start = address, .depth = depth },
				   *found = NULL;

	for (size_t low = 0, high = body->inlines.len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (compare_inlines(&body->inlines.data[middle], &wanted) > 0) {
			high = middle;
		} else {
			found = &body->inlines.data[middle];
			low = middle + 1;
		}
	}
	return found && found->depth == depth && address < found->call.end ? found : NULL;
}

/* Where the function with `depth` others around it is at `address`. NULL if nothing says. */
static const struct line_record *find_line(const struct function_body *body, uint64_t depth,
					   uint64_t address)
{
	const struct inline_record *inlined = find_inline(body, depth, address);
	size_t rank = vec_rank(&body->lines, address);

	if (inlined)
		return &inlined->call;
	return rank && address < body->lines.data[rank - 1].end ? &body->lines.data[rank - 1]
								: NULL;
}

static struct span find_name(const numbered_names *names, uint64_t number)
{
	size_t rank = vec_rank(names, number);

	return rank && names->data[rank - 1].number == number ? names->data[rank - 1].name
							      : (struct span){ 0 };
}

/* `start` is that of the frame's own stretch of code. */
static struct image_frame with_lines(const struct breakpad *file, const struct function_body *body,
				     struct image_frame frame, uint64_t depth, uint64_t start,
				     uint64_t address)
{
	const struct line_record *here = find_line(body, depth, address),
				 *first = find_line(body, depth, start);

	if (here) {
		frame.file = find_name(&file->files, here->file);
		frame.line = here->line;
	}
	if (first)
		frame.home = find_name(&file->files, first->file);
	return frame;
}

struct error *breakpad_find_frames(struct image *image, uint64_t address, image_frames *frames)
{
	struct breakpad *file = breakpad_of(image);
	struct error *err = breakpad_index(file);

	address -= image->load_base;

	const struct code_record *function = err ? NULL : breakpad_find(&file->functions, address);
	struct function_body *body = NULL;
	if (function)
		err = find_body(file, function, &body);
	if (err || !body)
		return err;

	bool has_others;
	struct image_frame frame = name_of(file, function, &has_others);
	uint64_t start = function->start;
	for (uint64_t depth = 0; depth < MAX_INLINE_DEPTH && (!depth || frame.function.size);
	     depth++) {
		const struct inline_record *inlined = find_inline(body, depth, address);

		if (!vec_push(frames, with_lines(file, body, frame, depth, start, address)))
			return error_no_memory();
		if (!inlined)
			break;
		frame = split_signature(find_name(&file->origins, inlined->origin));
		start = inlined->call.start;
	}
	return NULL;
}
