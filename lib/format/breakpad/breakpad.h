/*
 * Breakpad's symbol files: lines of text with the functions, source lines, inline frames and unwind
 * rules of one ELF or PE file. Opening one reads only its head. The first question indexes it, and
 * the lines of a function are parsed when an address in it is asked for.
 */
#pragma once

#include "base/encoder.h"
#include "base/table.h"
#include "base/words.h"
#include "format/dwarf/cfi_table.h"

#define BREAKPAD_MAGIC "MODULE "
#define BREAKPAD_ID_SIZE 48

struct error *breakpad_image_open(int fd, struct image **ret);

/* How symbol stores spell the id of `code`, which has a build id: a GUID and an age. */
void breakpad_id_of(const struct image *code, char ret[static BREAKPAD_ID_SIZE]);

/* Whether `image` is a symbol file with the id of `code`. */
bool breakpad_describes(const struct image *image, const struct image *code);

/* The rest is for the files of this folder. Their addresses count from the load base. */

/* A record for a stretch of code. */
struct code_record {
	uint64_t start, end;
	uint64_t offset; /* of its line in the file */
};

typedef VEC(struct code_record) code_records;

struct numbered_name {
	uint64_t number;
	struct span name;
};

typedef VEC(struct numbered_name) numbered_names;

struct line_record {
	uint64_t start, end;
	uint64_t file;
	uint32_t line;
};

/* One range of an INLINE record. */
struct inline_record {
	struct line_record call;
	uint64_t depth, origin;
};

/* What follows a FUNC record. */
struct function_body {
	VEC(struct line_record) lines;	   /* by address */
	VEC(struct inline_record) inlines; /* by depth, then by address */
};

struct breakpad {
	struct image image;
	struct span id;
	uint64_t cfi_base; /* what readers of CFI add to its addresses */

	bool is_indexed;
	uint64_t damaged_line; /* the first; 0 if none */
	numbered_names files, origins;
	code_records functions, publics, cfi, frame_data, fpo;
	struct table bodies; /* that were asked for, by where their function is in the file */

	struct encoder debug_frame; /* for the address that was last asked for */
	struct cfi_table cfi_table;
};

static inline struct breakpad *breakpad_of(const struct image *image)
{
	return container_of(image, struct breakpad, image);
}

/* The text from the line of `record` on. */
static inline struct cursor breakpad_text_at(const struct breakpad *file,
					     const struct code_record *record)
{
	return cursor_at(file->image.file, record->offset, false);
}

/* breakpad_index.c. Only a lack of memory is an error. Only the first call counts. */
struct error *breakpad_index(struct breakpad *file);

/* The last that starts at or below `address`, if it holds that. */
const struct code_record *breakpad_find(const code_records *records, uint64_t address);

/* Each of these is an operation of the image. */

/* breakpad_source.c */
struct error *breakpad_read_symbols(struct image *image, struct symtab *table);
struct error *breakpad_find_frames(struct image *image, uint64_t address, image_frames *frames);

/* breakpad_stack.c */
struct error *breakpad_open_cfi(struct image *image, enum cfi_section section, uint64_t address,
				struct cfi_table **ret);
bool breakpad_find_frame_data(struct image *image, uint64_t address, struct frame_data *ret);
