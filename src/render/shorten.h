/* Fits names into columns. */
#pragma once

#include "base/text.h"

#define ELLIPSIS "..."

/*
 * `name` in at most `width` columns: the name itself, or a string in `buffer`. Template arguments
 * go first, the innermost before the outer; then the start, since the end names the function.
 */
const char *shorten(const char *name, size_t width, struct text *buffer);

/* The same for room so tight that only the start of the name without its scopes is worth it. */
const char *abbreviate(const char *name, size_t width, struct text *buffer);
