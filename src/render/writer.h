/*
 * Buffered output. The first failure is remembered, so
 * callers write freely and check at the end.
 */
#pragma once

#include "base/error.h"

#define WRITER_BUFFER_SIZE (64 * KIB)

struct writer {
	int fd;
	struct error *error; /* owned */
	size_t len;
	char buffer[WRITER_BUFFER_SIZE];
};

static inline void writer_init(struct writer *out, int fd)
{
	out->fd = fd;
	out->error = NULL;
	out->len = 0;
}

void writer_flush(struct writer *out);

/* Flushes, and hands over the first failure. */
struct error *writer_finish(struct writer *out);

/* Records that the output is incomplete for lack of memory. */
void writer_fail(struct writer *out);

/* For put_bytes() only. */
void put_bytes_slowly(struct writer *out, const char *bytes, size_t size);

static inline void put_bytes(struct writer *out, const char *bytes, size_t size)
{
	if (unlikely(size > sizeof(out->buffer) - out->len)) {
		put_bytes_slowly(out, bytes, size);
	} else {
		memcpy(out->buffer + out->len, bytes, size);
		out->len += size;
	}
}

/* For perfsym's own text. Anything that came from a file goes through put_safe(). */
static inline void put(struct writer *out, const char *string)
{
	put_bytes(out, string, strlen(string));
}

static inline void put_char(struct writer *out, char c)
{
	put_bytes(out, &c, 1);
}

void put_format(struct writer *out, const char *format, ...) PRINTF_LIKE(2, 3);
void put_repeated(struct writer *out, char c, size_t count);

/* Numbers, aligned to the right of `width` columns. */
void put_unsigned(struct writer *out, uint64_t value, size_t width, char filler);
void put_signed(struct writer *out, int64_t value, size_t width);
void put_hex(struct writer *out, uint64_t value, size_t width);

/* Writes control characters and invalid UTF-8 as '?'. */
void put_safe(struct writer *out, const char *string);

/* The same, with `substitute` in place of each `reserved`. */
void put_safe_except(struct writer *out, const char *string, char reserved, char substitute);

/* put_safe(), padded with spaces. */
void put_left_aligned(struct writer *out, const char *string, size_t width);
void put_right_aligned(struct writer *out, const char *string, size_t width);

/* Strings that were found to need no change, by their address. A zeroed one is empty. */
struct plain_strings {
	struct plain_string {
		const char *string;
		size_t length;
	} slots[2048];
};

/* put_safe() for a string that is written again and again, and that outlasts `known`. */
void put_interned(struct writer *out, struct plain_strings *known, const char *string);
