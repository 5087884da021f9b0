/* The folders that keep what was downloaded. */
#pragma once

#include "base/partial_file.h"

/* Appends the path of a folder among the user's caches; nothing if the environment names none. */
void append_user_cache(struct text *path, const char *name);

/* Likewise that of debuginfod's clients, which has files such as BUILD-ID/debuginfo. */
void append_download_cache(struct text *path);

/* Removes the files that nobody has read for as long as the cache's own setting allows. */
void prune_download_cache(const char *cache);
