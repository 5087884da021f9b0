/* The folders that keep what was downloaded. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* Appends the path of a folder among the user's caches; nothing if the environment names none. */
void append_user_cache(struct text *path, const char *name);

/* Likewise that of debuginfod's clients, which has files such as BUILD-ID/debuginfo. */
void append_download_cache(struct text *path);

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

/* Removes the files that nobody has read for as long as the cache's own setting allows. */
void prune_download_cache(const char *cache);
