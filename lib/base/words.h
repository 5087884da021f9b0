/* Text in a file that cannot be written to, word by word. */
#pragma once

#include "base/cursor.h"

/* Consumes a line and its end. The cursor that it returns has neither that nor space around it. */
struct cursor cursor_line(struct cursor *text);

/* Consumes a word and the spaces after it. Empty at the end. */
struct span cursor_word(struct cursor *line);

/* Consumes `word` if it comes next. */
bool cursor_accept_word(struct cursor *line, const char *word);

/* False unless all of `word` is a number of base 10 or 16, perhaps with a minus sign. */
bool span_to_number(struct span word, uint32_t base, uint64_t *ret);

/* Consumes a word that must be such a number. */
uint64_t cursor_number(struct cursor *line, uint32_t base);
