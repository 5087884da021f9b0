/* The start of a capture, and in file mode the sections that it points to. */
#pragma once

#include "capture/metadata.h"

/* The magic number and the header's size: all that a pipe has. */
#define HEADER_START_SIZE ((size_t)16)

struct file_range {
	uint64_t start, end;
};

struct file_layout {
	struct file_range data;
	struct file_range initial_maps; /* records that simpleperf keeps apart from the data */
	bool has_thread_files;
};

/* Recognises a capture by its first bytes, and sets the layout and byte order in `info`. */
struct error *header_identify(struct span start, struct capture_info *info);

/* Reads the attrs and features of a file-mode capture. What a cut file lacks is noted as damage. */
struct error *header_read(int fd, uint64_t file_size, struct metadata *metadata,
			  struct file_layout *ret);
