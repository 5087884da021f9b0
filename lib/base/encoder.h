/* The cursor's counterpart: appends numbers to a text, in a file's byte order. */
#pragma once

#include "base/sink.h"
#include "base/text.h"

struct encoder {
	struct text bytes;
	bool big_endian;
};

static inline void store_uint(void *place, uint64_t value, size_t size, bool big_endian)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		((uint8_t *)place)[big_endian ? size - 1 - i : i] = (uint8_t)value;
}

/* Overwrites `size` bytes that are there already. */
static inline void encode_at(struct encoder *encoder, size_t offset, uint64_t value, size_t size)
{
	if (offset <= encoder->bytes.len && size <= encoder->bytes.len - offset)
		store_uint(encoder->bytes.data + offset, value, size, encoder->big_endian);
}

/* An unsigned integer of up to 8 bytes. */
static inline void encode_uint(struct encoder *encoder, uint64_t value, size_t size)
{
	text_append(&encoder->bytes, (char[sizeof(value)]){ 0 }, size);
	encode_at(encoder, encoder->bytes.len - size, value, size);
}

static inline void encode_span(struct encoder *encoder, struct span bytes)
{
	text_append(&encoder->bytes, (const char *)bytes.data, bytes.size);
}

static inline struct cursor encoder_cursor(const struct encoder *encoder, size_t offset)
{
	return cursor_at((struct span){ (const uint8_t *)encoder->bytes.data, encoder->bytes.len },
			 offset, encoder->big_endian);
}

/* Passes the bytes on, and starts afresh. */
static inline struct error *encoder_flush(struct encoder *encoder, struct sink *sink)
{
	struct error *err = encoder->bytes.failed
				    ? error_no_memory()
				    : sink_write(sink, encoder->bytes.data, encoder->bytes.len);

	text_clear(&encoder->bytes);
	return err;
}
