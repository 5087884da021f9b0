#include "format/breakpad/breakpad.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/file.h"
#include "format/pe/pe.h"

#define GUID_SIZE ((size_t)16)
#define MAX_FILE_SIZE (UINT64_C(16384) * MIB)
#define MAX_HEAD_LINES 16

static void destroy(struct image *image)
{
	struct breakpad *file = breakpad_of(image);
	code_records *lists[] = { &file->functions, &file->publics, &file->cfi, &file->frame_data,
				  &file->fpo };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		vec_free(lists[i]);
	vec_free(&file->files);
	vec_free(&file->origins);
	table_for_each(slot, &file->bodies) {
		struct function_body *body = slot->item;

		vec_free(&body->lines);
		vec_free(&body->inlines);
		free(body);
	}
	table_deinit(&file->bodies);
	cfi_table_close(&file->cfi_table);
	text_deinit(&file->debug_frame.bytes);
	file_unmap(image->file);
	free(file);
}

static void pair_with(struct image *image, const struct image *code)
{
	image->arch = code->arch;
	image->word_size = code->word_size;
	image->load_base = code->load_base;
	breakpad_of(image)->cfi_base = code->load_base + code->debug_base;
}

static const struct image_ops breakpad_ops = {
	.destroy = destroy,
	.address_of = image_offset_is_address,
	.read_symbols = breakpad_read_symbols,
	.open_cfi = breakpad_open_cfi,
	.find_frame_data = breakpad_find_frame_data,
	.find_frames = breakpad_find_frames,
	.pair_with = pair_with,
};

/* The start of an ELF build id is read as a little-endian GUID. Doing it twice undoes it. */
static struct build_id swap_as_guid(const struct build_id *id)
{
	static const uint8_t order[GUID_SIZE] = { 3, 2, 1,  0,	5,  4,	7,  6,
						  8, 9, 10, 11, 12, 13, 14, 15 };
	struct build_id guid = { .size = GUID_SIZE };

	for (size_t i = 0; i < GUID_SIZE; i++)
		guid.bytes[i] = id->bytes[order[i]];
	return guid;
}

void breakpad_id_of(const struct image *code, char ret[static BREAKPAD_ID_SIZE])
{
	const struct pe_layout *layout = pe_layout_of(code);
	struct build_id guid = layout ? code->build_id : swap_as_guid(&code->build_id);

	for (size_t i = 0; i < GUID_SIZE; i++)
		snprintf(ret + 2 * i, 3, "%02X", guid.bytes[i]);
	snprintf(ret + 2 * GUID_SIZE, BREAKPAD_ID_SIZE - 2 * GUID_SIZE, "%" PRIX32,
		 layout ? layout->pdb_age : 0);
}

bool breakpad_describes(const struct image *image, const struct image *code)
{
	char wanted[BREAKPAD_ID_SIZE];

	if (image->ops != &breakpad_ops || !code->build_id.size)
		return false;
	breakpad_id_of(code, wanted);

	struct span id = breakpad_of(image)->id;
	return id.size == strlen(wanted) && !strncasecmp((const char *)id.data, wanted, id.size) &&
	       (image->build_id.size <= GUID_SIZE ||
		build_id_matches(&image->build_id, &code->build_id));
}

/* None unless `word` starts with so many digits. */
static struct build_id id_from(struct span word, size_t digits)
{
	char copy[BUILD_ID_HEX_SIZE] = "";
	struct cursor rest = cursor_over(word, false);

	digits = (size_t)min_u64(digits, sizeof(copy) - 1);
	cursor_copy(&rest, copy, digits);
	return build_id_from_hex(copy, digits);
}

/* MODULE SYSTEM ARCH ID NAME. For ELF, INFO CODE_ID may follow with the whole build id. */
static struct error *read_head(struct breakpad *file)
{
	struct cursor text = cursor_over(file->image.file, false), line = cursor_line(&text);

	if (memchr(line.position, '\r', line.left))
		return error_new(ERROR_FORMAT, "its lines end in carriage returns alone");
	cursor_word(&line);

	bool is_windows = span_equals(cursor_word(&line), "windows");
	cursor_word(&line);
	file->id = cursor_word(&line);

	struct build_id guid = id_from(file->id, 2 * GUID_SIZE);
	if (!guid.size)
		return error_new(ERROR_FORMAT, "its MODULE line has no id");
	if (max_u64(file->image.file.size, MAX_FILE_SIZE) > MAX_FILE_SIZE)
		return error_new(ERROR_FORMAT, "it is larger than 16 GiB");
	file->image.build_id = is_windows ? guid : swap_as_guid(&guid);
	for (size_t i = 0; !is_windows && i < MAX_HEAD_LINES; i++) {
		line = cursor_line(&text);
		if (!cursor_accept_word(&line, "INFO") || !cursor_accept_word(&line, "CODE_ID"))
			continue;

		struct span word = cursor_word(&line);
		struct build_id whole = id_from(word, word.size);
		if (whole.size && !memcmp(whole.bytes, file->image.build_id.bytes, GUID_SIZE))
			file->image.build_id = whole;
	}
	return NULL;
}

struct error *breakpad_image_open(int fd, struct image **ret)
{
	struct breakpad *file = malloc(sizeof(*file));

	if (!file)
		return error_no_memory();
	*file = (struct breakpad){ .image = { .ops = &breakpad_ops,
					      .word_size = 8,
					      .is_mapped = true,
					      .is_debug_only = true,
					      .is_symbol_file = true,
					      .has_all_symbols = true,
					      .source_format = SOURCE_FORMAT_OWN } };

	struct error *err = file_map(fd, &file->image.file);
	if (!err)
		err = read_head(file);
	if (err)
		destroy(&file->image);
	else
		*ret = &file->image;
	return err;
}
