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

void text_vprintf(struct text *text, const char *format, va_list args)
{
	va_list measured;

	va_copy(measured, args);
	int length = vsnprintf(NULL, 0, format, measured);
	va_end(measured);
	if (length > 0 && reserve(text, (size_t)length))
		text->len +=
			(size_t)vsnprintf(text->data + text->len, (size_t)length + 1, format, args);
}

void text_printf(struct text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	text_vprintf(text, format, args);
	va_end(args);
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
