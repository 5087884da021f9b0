/*
 * The checked cursor through which all file bytes are read, in the file's byte order.
 *
 * A read past the end marks the cursor failed for good and leaves nothing more to read, so a
 * parser reads a whole structure and then asks cursor_ok() once, before it acts on any value.
 */
#pragma once

#include "base/util.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/* Borrowed bytes. */
struct span {
	const uint8_t *data;
	size_t size;
};

/* Without its NUL. Accepts NULL. */
static inline struct span string_span(const char *string)
{
	return (struct span){ (const uint8_t *)string, string ? strlen(string) : 0 };
}

static inline bool span_starts_with(struct span bytes, const char *prefix)
{
	return bytes.size >= strlen(prefix) && memcmp(bytes.data, prefix, strlen(prefix)) == 0;
}

static inline bool span_equals(struct span bytes, const char *string)
{
	return bytes.size == strlen(string) && span_starts_with(bytes, string);
}

struct cursor {
	const uint8_t *position;
	size_t left;
	bool big_endian;
	bool failed;
};

static inline struct cursor cursor_over(struct span bytes, bool big_endian)
{
	return (struct cursor){ bytes.data, bytes.size, big_endian, false };
}

static inline bool cursor_ok(const struct cursor *cursor)
{
	return !cursor->failed;
}

static inline void cursor_fail(struct cursor *cursor)
{
	cursor->failed = true;
	cursor->left = 0;
}

/* Consumes `size` bytes and lends them out. Empty on failure. */
static inline struct span cursor_span(struct cursor *cursor, uint64_t size)
{
	struct span bytes = { cursor->position, (size_t)size };

	if (unlikely(size > cursor->left)) {
		cursor_fail(cursor);
		return (struct span){ NULL, 0 };
	}
	if (size)
		cursor->position += size;
	cursor->left -= (size_t)size;
	return bytes;
}

/* The same for `count` items, where the product may overflow. */
static inline struct span cursor_array(struct cursor *cursor, uint64_t count, uint64_t item_size)
{
	uint64_t size;

	return cursor_span(cursor,
			   __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
	cursor_span(cursor, size);
}

/* A cursor that starts `offset` bytes into `bytes`; failed if there are fewer. */
static inline struct cursor cursor_at(struct span bytes, uint64_t offset, bool big_endian)
{
	struct cursor cursor = cursor_over(bytes, big_endian);

	cursor_skip(&cursor, offset);
	return cursor;
}

/* Consumes `size` bytes and returns a cursor over just those. */
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size)
{
	struct cursor slice = cursor_over(cursor_span(cursor, size), cursor->big_endian);

	slice.failed = cursor->failed;
	return slice;
}

static inline void cursor_copy(struct cursor *cursor, void *destination, size_t size)
{
	if (unlikely(size > cursor->left)) {
		cursor_fail(cursor);
		memset(destination, 0, size);
	} else if (size) {
		memcpy(destination, cursor->position, size);
		cursor->position += size;
		cursor->left -= size;
	}
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
	uint8_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
	uint16_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return unlikely(cursor->big_endian != HOST_IS_BIG_ENDIAN) ? __builtin_bswap16(value)
								  : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
	uint32_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return unlikely(cursor->big_endian != HOST_IS_BIG_ENDIAN) ? __builtin_bswap32(value)
								  : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
	uint64_t value;

	cursor_copy(cursor, &value, sizeof(value));
	return unlikely(cursor->big_endian != HOST_IS_BIG_ENDIAN) ? __builtin_bswap64(value)
								  : value;
}

static inline int32_t cursor_s32(struct cursor *cursor)
{
	return (int32_t)cursor_u32(cursor);
}

/* An unsigned integer of 1, 2, 4 or 8 bytes. */
static ALWAYS_INLINE uint64_t cursor_uint(struct cursor *cursor, size_t size)
{
	if (likely(size == 8))
		return cursor_u64(cursor);
	if (size == 4)
		return cursor_u32(cursor);
	if (size == 2)
		return cursor_u16(cursor);
	if (size != 1)
		cursor_fail(cursor);
	return cursor_u8(cursor);
}

static inline uint64_t cursor_uleb128(struct cursor *cursor)
{
	uint64_t value = 0;

	for (uint32_t shift = 0; shift < 64; shift += 7) {
		uint8_t byte = cursor_u8(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor_fail(cursor);
	return 0;
}

static inline int64_t cursor_sleb128(struct cursor *cursor)
{
	size_t before = cursor->left;
	uint64_t value = cursor_uleb128(cursor);
	size_t width = 7 * (before - cursor->left);

	if (cursor_ok(cursor) && width < 64 && (value >> (width - 1) & 1))
		value |= UINT64_MAX << width;
	return (int64_t)value;
}

/* A signed integer of 1, 2, 4 or 8 bytes. */
static inline int64_t cursor_sint(struct cursor *cursor, size_t size)
{
	uint64_t value = cursor_uint(cursor, size), sign = size - 1 < 8 ? BIT(8 * size - 1) : 0;

	return (int64_t)((value ^ sign) - sign);
}

/* Consumes all that is left. */
static inline struct span cursor_rest(struct cursor *cursor)
{
	return cursor_span(cursor, cursor->left);
}

/* Consumes a string and its NUL, which must be there. "" on failure. */
static inline const char *cursor_string(struct cursor *cursor)
{
	const char *string = (const char *)cursor->position;

	cursor_skip(cursor, (cursor->left ? strnlen(string, cursor->left) : 0) + 1);
	return cursor_ok(cursor) ? string : "";
}
