/*
 * A string under construction. A zeroed one is empty. Running out of memory is remembered, so the
 * builder appends freely and checks once, through text_string().
 */
#pragma once

#include <stdarg.h>

#include "base/vec.h"

struct text {
	char *data;
	size_t len, cap;
	bool failed;
};

void text_append(struct text *text, const char *bytes, size_t length);
void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list args) PRINTF_LIKE(2, 0);

static inline void text_puts(struct text *text, const char *string)
{
	text_append(text, string, strlen(string));
}

static inline void text_putc(struct text *text, char c)
{
	text_append(text, &c, 1);
}

static inline void text_clear(struct text *text)
{
	text->len = 0;
}

/* The string so far, valid until the next change; NULL if memory ran out at any point. */
const char *text_string(struct text *text);

void text_deinit(struct text *text);
