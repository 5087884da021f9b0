/* The start of a capture, and in file mode the sections that it points to. */
#pragma once

#include "capture/metadata.h"

#define HEADER_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" */

/* The magic number and the header's size: all that a pipe has. */
#define HEADER_START_SIZE ((size_t)16)
#define HEADER_SIZE ((size_t)104)
#define SECTION_ENTRY_SIZE ((size_t)16)
#define MAX_SECTION_SIZE (256 * MIB)

struct file_range {
	uint64_t start, end;
};

static inline struct file_range read_file_range(struct cursor *cursor)
{
	uint64_t start = cursor_u64(cursor);

	return (struct file_range){ start, add_saturating(start, cursor_u64(cursor)) };
}

struct file_layout {
	struct file_range attrs, event_types, data;
	struct file_range initial_maps; /* records that simpleperf keeps apart from the data */
	struct file_range features[FEATURE_LIMIT]; /* those that are not there start at 0 */
	uint64_t attr_entry_size;
	size_t long_size; /* of the recorder, as far as it matters */
	bool has_thread_files;
};

/* Recognises a capture by its first bytes, and sets the layout and byte order in `info`. */
struct error *header_identify(struct span start, struct capture_info *info);

/* Reads the attrs and features of a file-mode capture. What a cut file lacks is noted as damage. */
struct error *header_read(int fd, uint64_t file_size, struct metadata *metadata,
			  struct file_layout *ret);
