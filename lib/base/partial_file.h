/* Atomic writes to caches, whose files and folders are private. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* A file that is to become the one at `path`, where no reader can see it half written. */
struct partial_file {
	const char *path;
	struct text temporary_path;
	int fd;
};

/* Makes its folders too. Call partial_file_deinit() even after an error. */
struct error *partial_file_init(struct partial_file *file, const char *path);
struct error *partial_file_commit(struct partial_file *file);

/* Removes it, unless it was committed. */
void partial_file_deinit(struct partial_file *file);
