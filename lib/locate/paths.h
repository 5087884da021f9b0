/* From paths of the recorded machine to paths here. */
#pragma once

#include "locate/locate.h"

/*
 * Appends `path` as seen from inside `root`, where absolute symbolic links and ".." stay inside.
 * False if it leads through too many links; what was appended must not be opened then.
 */
MUST_CHECK bool append_path_under(struct text *out, const char *root, const char *path);

/* Appends `path` as the first --path-map that fits has it. False, and nothing, if none does. */
bool append_mapped_path(struct text *out, const struct locate_options *options, const char *path);

/* The length of the directory part of `path`, with its last slash. For "%.*s". */
static inline int directory_length(const char *path)
{
	return (int)(path_base(path) - path);
}

static inline bool is_windows_path(const char *path)
{
	return (path[0] && path[1] == ':') || (path[0] != '/' && strchr(path, '\\'));
}
