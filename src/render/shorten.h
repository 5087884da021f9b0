/* Fits names into columns. */
#pragma once

#include "debuginfo/function_name.h"

/*
 * `name` in at most `width` columns: the name itself, or a string in `buffer`. Template arguments
 * go first, the innermost before the outer; then parameters and the path of a source; then the
 * start, since the end names the function.
 */
const char *shorten(const char *name, size_t width, struct text *buffer);

/* The same for room so tight that only the start of the name without its scopes is worth it. */
const char *abbreviate(const char *name, size_t width, struct text *buffer);

/* The end of a string that text_string() has given, after an ellipsis. It changes the text. */
const char *cut_start(struct text *text, size_t width);
