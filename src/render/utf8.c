#include "render/utf8.h"

#include <wchar.h>

#define EVERY_BYTE(byte) (UINT64_C(0x0101010101010101) * (uint8_t)(byte))

size_t utf8_decode(const char *string, size_t length, uint32_t *code_ret)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	uint8_t lead = (uint8_t)string[0];
	size_t size = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;

	*code_ret = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4 || size > length)
		return 0;

	uint32_t code = lead & (0x7fU >> size);
	for (size_t i = 1; i < size; i++) {
		if (((uint8_t)string[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | ((uint8_t)string[i] & 0x3f);
	}
	*code_ret = code;
	return code >= smallest[size] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? size
											      : 0;
}

bool is_control_character(uint32_t code)
{
	/* The last two ranges break lines, or turn around the direction of what follows. */
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

/* The top bit of each byte that is below `limit`, and perhaps of later ones. */
static uint64_t bytes_below(uint64_t word, uint8_t limit)
{
	return (word - EVERY_BYTE(limit)) & ~word;
}

size_t plain_prefix(const char *string, size_t length, char special, char other_special)
{
	size_t count = 0;

	/* `script` spends most of its time here, so test eight bytes at once. */
	for (uint64_t word; length - count >= sizeof(word); count += sizeof(word)) {
		memcpy(&word, string + count, sizeof(word));
		if ((word | (word + EVERY_BYTE(1)) | bytes_below(word, ' ') |
		     bytes_below(word ^ EVERY_BYTE(special), 1) |
		     bytes_below(word ^ EVERY_BYTE(other_special), 1)) &
		    EVERY_BYTE(0x80))
			break;
	}
	while (count < length && string[count] >= ' ' && string[count] <= '~' &&
	       string[count] != special && string[count] != other_special)
		count++;
	return count;
}

/* Moves past one character and returns its width. */
static size_t take_character(const char **string)
{
	uint32_t code;
	size_t size = utf8_decode(*string, 4, &code); /* it stops at the NUL */
	int width = size > 1 ? wcwidth((wchar_t)code) : 1;

	*string += size ? size : 1;
	return width < 0 ? 1 : (size_t)width;
}

size_t display_width(const char *string)
{
	size_t width = plain_prefix(string, strlen(string), '\0', '\0');

	for (string += width; *string;)
		width += take_character(&string);
	return width;
}

const char *last_columns(const char *string, size_t width)
{
	for (size_t left = display_width(string); left > width;)
		left -= take_character(&string);
	return string;
}

void append_safe(struct text *out, const char *string)
{
	for (size_t left = strlen(string), size; left; string += size, left -= size) {
		uint32_t code;

		size = utf8_decode(string, left, &code);
		/* XML allows neither U+FFFE nor U+FFFF. */
		if (size && !is_control_character(code) && (code | 1) != 0xffff)
			text_append(out, string, size);
		else
			text_putc(out, '?');
		size += !size;
	}
}
