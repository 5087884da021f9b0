/* Paths as text, of Unix or of Windows. Nothing here looks at a file system. */
#pragma once

#include "base/text.h"

/* Goes from `path` to `more`, which may be absolute, and leaves out each "." and "..". */
void path_join(struct text *path, const char *more);

/* The fewest last components of `path` that `other` does not end in; all if there are none. */
const char *path_tail_unlike(const char *path, const char *other);

/* Whether `tail` is the last components of `path`. */
bool path_ends_in(const char *path, const char *tail, size_t length);
