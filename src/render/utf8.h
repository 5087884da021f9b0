/* Names come from other machines, and may hold any bytes. */
#pragma once

#include "base/text.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

/* The size of the valid character at the start of `string`; 0 if there is none. */
size_t utf8_decode(const char *string, size_t length, uint32_t *code_ret);

/* Whether the character would act on a terminal, or end a line, instead of showing. */
bool is_control_character(uint32_t code);

/* How many of the first bytes are printable ASCII other than `special` and `other_special`. */
size_t plain_prefix(const char *string, size_t length, char special, char other_special);

/* The columns that the string takes once it has been made safe for a terminal. */
size_t display_width(const char *string);

/* The longest end of `string` that takes at most `width` columns. */
const char *last_columns(const char *string, size_t width);

/* Appends `string` with '?' for control characters, and for whatever is not text. */
void append_safe(struct text *out, const char *string);
