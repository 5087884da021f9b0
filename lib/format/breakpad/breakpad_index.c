/* One pass over the file, which notes where each record is. */
#include <ctype.h>

#include "base/sorted.h"
#include "format/breakpad/breakpad.h"

#define WIN_FPO 0
#define WIN_FRAME_DATA 4

/* Each of these fails `line` if it is damaged, and returns false if memory ran out. */

static bool add_name(numbered_names *names, struct cursor *line)
{
	struct numbered_name name = { .number = cursor_number(line, 10) };

	name.name = cursor_rest(line);
	return !cursor_ok(line) || vec_push(names, name);
}

static bool add_record(code_records *records, struct cursor *line, uint64_t offset, bool has_size)
{
	cursor_accept_word(line, "m");

	struct code_record record = { .start = cursor_number(line, 16), .offset = offset };
	uint64_t size = cursor_number(line, 16);
	record.end = add_saturating(record.start, has_size ? size : 0);
	return !cursor_ok(line) || (has_size && !size) || vec_push(records, record);
}

static bool add_stack_record(struct breakpad *file, struct cursor *line, uint64_t offset)
{
	if (cursor_accept_word(line, "CFI"))
		return !cursor_accept_word(line, "INIT") ||
		       add_record(&file->cfi, line, offset, true);

	uint64_t type = cursor_accept_word(line, "WIN") ? cursor_number(line, 16) : UINT64_MAX;
	if (type != WIN_FPO && type != WIN_FRAME_DATA)
		return true;
	return add_record(type == WIN_FPO ? &file->fpo : &file->frame_data, line, offset, true);
}

/* Records of unknown kinds are passed over, as newer tools may add some. */
static bool add_line(struct breakpad *file, struct cursor *line, uint64_t offset)
{
	if (likely(!line->left || !isupper(*line->position)))
		return true;
	if (cursor_accept_word(line, "STACK"))
		return add_stack_record(file, line, offset);
	if (cursor_accept_word(line, "FUNC"))
		return add_record(&file->functions, line, offset, true);
	if (cursor_accept_word(line, "PUBLIC"))
		return add_record(&file->publics, line, offset, false);
	if (cursor_accept_word(line, "FILE"))
		return add_name(&file->files, line);
	return !cursor_accept_word(line, "INLINE_ORIGIN") || add_name(&file->origins, line);
}

struct error *breakpad_index(struct breakpad *file)
{
	struct cursor text = cursor_over(file->image.file, false);

	if (file->is_indexed)
		return NULL;
	file->is_indexed = true;
	for (uint64_t number = 1; text.left; number++) {
		uint64_t offset = file->image.file.size - text.left;
		struct cursor line = cursor_line(&text);

		if (!add_line(file, &line, offset))
			return error_no_memory();
		if (!cursor_ok(&line) && !file->damaged_line)
			file->damaged_line = number;
	}
	return error_unless_allocated(
		vec_sort_by_key(&file->files) && vec_sort_by_key(&file->origins) &&
		vec_sort_by_key(&file->functions) && vec_sort_by_key(&file->publics) &&
		vec_sort_by_key(&file->cfi) && vec_sort_by_key(&file->frame_data) &&
		vec_sort_by_key(&file->fpo));
}

const struct code_record *breakpad_find(const code_records *records, uint64_t address)
{
	size_t rank = vec_rank(records, address);

	return rank && address < records->data[rank - 1].end ? &records->data[rank - 1] : NULL;
}
