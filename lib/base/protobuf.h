/* The wire format of protocol buffers. */
#pragma once

#include "base/cursor.h"
#include "base/text.h"

enum wire_type {
	WIRE_NUMBER = 0,
	WIRE_FIXED64 = 1,
	WIRE_BYTES = 2,
	WIRE_FIXED32 = 5,
};

/* Of `number` and `bytes`, the one that its type does not have is zero. */
struct proto_field {
	uint64_t id, number;
	struct cursor bytes;
	enum wire_type type;
};

/* False at the end of the message, and at damage, which fails the cursor. */
static inline bool next_field(struct cursor *message, struct proto_field *ret)
{
	if (!message->left)
		return false;

	uint64_t tag = cursor_uleb128(message);
	*ret = (struct proto_field){ .id = tag >> 3, .type = (enum wire_type)(tag & 7) };
	if (ret->type == WIRE_NUMBER)
		ret->number = cursor_uleb128(message);
	else if (ret->type == WIRE_BYTES)
		ret->bytes = cursor_slice(message, cursor_uleb128(message));
	else if (ret->type == WIRE_FIXED64 || ret->type == WIRE_FIXED32)
		cursor_skip(message, ret->type == WIRE_FIXED64 ? 8 : 4);
	else
		cursor_fail(message);
	return cursor_ok(message);
}

static inline void append_varint(struct text *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		text_putc(out, (char)(value | 0x80));
	text_putc(out, (char)value);
}
