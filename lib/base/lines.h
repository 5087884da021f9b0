/* Lines of text that people may have copied and edited: kallsyms, JIT maps, lists of addresses. */
#pragma once

#include "base/util.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct line_reader {
	char *next, *end;
};

/*
 * The reader cuts `text` into strings in place, so the byte
 * at `text[size]` must be writable too.
 */
struct line_reader lines_of(char *text, size_t size);

/* The next line that is not blank, without the space around it; NULL at the end. */
char *next_line(struct line_reader *reader);

/* Consumes a hexadecimal number, with or without 0x, and the space after it. */
bool take_hex(char **line, uint64_t *ret);

/* Consumes a word and the space after it. Empty at the end of the line. */
char *take_word(char **line);
