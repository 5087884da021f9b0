#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

/* Room for `length` more bytes and a NUL. */
static bool reserve(struct text *text, size_t length)
{
	text->failed = text->failed || !vec_reserve(text, length + 1);
	return !text->failed;
}

void text_append(struct text *text, const char *bytes, size_t length)
{
	if (length && reserve(text, length)) {
		memcpy(text->data + text->len, bytes, length);
		text->len += length;
	}
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length <= 0 || !reserve(text, (size_t)length))
		return;
	va_start(args, format);
	vsnprintf(text->data + text->len, (size_t)length + 1, format, args);
	va_end(args);
	text->len += (size_t)length;
}

const char *text_string(struct text *text)
{
	if (!reserve(text, 0))
		return NULL;
	text->data[text->len] = '\0';
	return text->data;
}

void text_deinit(struct text *text)
{
	free(text->data);
	*text = (struct text){ 0 };
}
