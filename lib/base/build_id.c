#include "base/build_id.h"

#define NOTE_GNU_BUILD_ID 3

struct build_id build_id_from(struct span bytes)
{
	struct build_id id = { 0 };
	size_t size = (size_t)min_u64(bytes.size, BUILD_ID_MAX);

	for (size_t i = 0; i < size; i++) {
		id.bytes[i] = bytes.data[i];
		if (id.bytes[i])
			id.size = (uint8_t)size;
	}
	return id;
}

struct build_id build_id_from_hex(const char *digits, size_t length)
{
	uint8_t bytes[BUILD_ID_MAX];
	size_t size = 0;

	if (length % 2 || strspn(digits, "0123456789abcdefABCDEF") < length)
		return (struct build_id){ 0 };
	for (; size < min_u64(length / 2, BUILD_ID_MAX); size++, digits += 2)
		bytes[size] = (uint8_t)strtoul((char[]){ digits[0], digits[1], 0 }, NULL, 16);
	return build_id_from((struct span){ bytes, size });
}

bool build_id_matches(const struct build_id *a, const struct build_id *b)
{
	return a->size && b->size && memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

struct build_id build_id_unpadded(const struct build_id *id)
{
	struct build_id result = *id;
	uint8_t used = id->size;

	while (used && !id->bytes[used - 1])
		used--;
	if (id->size == BUILD_ID_MAX && used <= 16)
		result.size = used <= 8 ? 8 : 16;
	return result;
}

char *build_id_hex(const struct build_id *id, char buffer[static BUILD_ID_HEX_SIZE])
{
	static const char digits[] = "0123456789abcdef";
	char *next = buffer;

	for (size_t i = 0; i < id->size; i++) {
		*next++ = digits[id->bytes[i] >> 4];
		*next++ = digits[id->bytes[i] & 15];
	}
	*next = '\0';
	return buffer;
}

static struct span read_note_field(struct cursor *notes, uint32_t size)
{
	struct span field = cursor_span(notes, size);

	cursor_skip(notes, min_u64(-size & 3, notes->left));
	return field;
}

struct span find_note(struct cursor notes, const char *wanted_owner, uint32_t wanted_type)
{
	while (notes.left) {
		uint32_t owner_size = cursor_u32(&notes);
		uint32_t value_size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		struct cursor owner = cursor_over(read_note_field(&notes, owner_size), false);
		struct span value = read_note_field(&notes, value_size);

		if (cursor_ok(&notes) && type == wanted_type &&
		    equals(cursor_string(&owner), wanted_owner))
			return value;
	}
	return (struct span){ 0 };
}

struct build_id build_id_from_notes(struct cursor notes)
{
	return build_id_from(find_note(notes, "GNU", NOTE_GNU_BUILD_ID));
}
