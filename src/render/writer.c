#include "render/writer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/file.h"
#include "base/hash.h"
#include "render/utf8.h"

#define MAX_DIGITS 24

void writer_flush(struct writer *out)
{
	if (!out->error)
		out->error = file_write(out->fd, out->buffer, out->len);
	out->len = 0;
}

struct error *writer_finish(struct writer *out)
{
	writer_flush(out);

	struct error *err = out->error;
	out->error = NULL;
	return err;
}

void writer_fail(struct writer *out)
{
	if (!out->error)
		out->error = error_no_memory();
}

void put_bytes_slowly(struct writer *out, const char *bytes, size_t size)
{
	while (size) {
		size_t piece = (size_t)min_u64(size, sizeof(out->buffer));

		writer_flush(out);
		memcpy(out->buffer, bytes, piece);
		out->len = piece;
		bytes += piece;
		size -= piece;
	}
}

void put_format(struct writer *out, const char *format, ...)
{
	va_list args;
	char *string;

	va_start(args, format);
	int length = vasprintf(&string, format, args);
	va_end(args);
	if (length < 0) {
		writer_fail(out);
		return;
	}
	put_bytes(out, string, (size_t)length);
	free(string);
}

void put_repeated(struct writer *out, char c, size_t count)
{
	while (count) {
		if (out->len == sizeof(out->buffer))
			writer_flush(out);

		size_t piece = (size_t)min_u64(count, sizeof(out->buffer) - out->len);
		memset(out->buffer + out->len, c, piece);
		out->len += piece;
		count -= piece;
	}
}

static inline void put_number(struct writer *out, uint64_t value, uint32_t base, bool is_negative,
			      size_t width, char filler)
{
	char digits[MAX_DIGITS], *end = digits + sizeof(digits), *first = end;

	do {
		*--first = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	if (is_negative)
		*--first = '-';

	size_t length = (size_t)(end - first);
	put_repeated(out, filler, width > length ? width - length : 0);
	put_bytes(out, first, length);
}

void put_unsigned(struct writer *out, uint64_t value, size_t width, char filler)
{
	put_number(out, value, 10, false, width, filler);
}

void put_signed(struct writer *out, int64_t value, size_t width)
{
	put_number(out, value < 0 ? -(uint64_t)value : (uint64_t)value, 10, value < 0, width, ' ');
}

void put_hex(struct writer *out, uint64_t value, size_t width)
{
	put_number(out, value, 16, false, width, ' ');
}

void put_safe_except(struct writer *out, const char *string, char reserved, char substitute)
{
	for (size_t left = strlen(string), size; left; string += size, left -= size) {
		uint32_t code;

		size = plain_prefix(string, left, reserved, '\0');
		if (likely(size)) {
			put_bytes(out, string, size);
			continue;
		}
		size = utf8_decode(string, left, &code);
		if (*string == reserved)
			put_char(out, substitute);
		else if (size && !is_control_character(code))
			put_bytes(out, string, size);
		else
			put_char(out, '?');
		size += !size;
	}
}

void put_safe(struct writer *out, const char *string)
{
	put_safe_except(out, string, '\0', '\0');
}

void put_interned(struct writer *out, struct plain_strings *known, const char *string)
{
	struct plain_string *slot =
		&known->slots[hash_u64((uintptr_t)string) % ARRAY_SIZE(known->slots)];

	if (unlikely(slot->string != string)) {
		size_t length = strlen(string);

		if (plain_prefix(string, length, '\0', '\0') < length) {
			put_safe(out, string);
			return;
		}
		*slot = (struct plain_string){ string, length };
	}
	put_bytes(out, string, slot->length);
}

static void put_padding(struct writer *out, const char *string, size_t width)
{
	size_t used = width ? display_width(string) : 0;

	put_repeated(out, ' ', width > used ? width - used : 0);
}

void put_left_aligned(struct writer *out, const char *string, size_t width)
{
	put_safe(out, string);
	put_padding(out, string, width);
}

void put_right_aligned(struct writer *out, const char *string, size_t width)
{
	put_padding(out, string, width);
	put_safe(out, string);
}
