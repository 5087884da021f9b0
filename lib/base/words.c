#include "base/words.h"

#include <ctype.h>

static bool is_blank(uint8_t c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static void skip_blanks(struct cursor *line)
{
	while (line->left && is_blank(*line->position))
		cursor_skip(line, 1);
}

struct cursor cursor_line(struct cursor *text)
{
	const uint8_t *end = text->left ? memchr(text->position, '\n', text->left) : NULL;
	struct cursor line = cursor_slice(text, end ? (size_t)(end - text->position) : text->left);

	cursor_skip(text, end != NULL);
	skip_blanks(&line);
	while (line.left && is_blank(line.position[line.left - 1]))
		line.left--;
	return line;
}

struct span cursor_word(struct cursor *line)
{
	size_t size = 0;

	while (size < line->left && !is_blank(line->position[size]))
		size++;

	struct span word = cursor_span(line, size);
	skip_blanks(line);
	return word;
}

bool cursor_accept_word(struct cursor *line, const char *word)
{
	struct cursor rest = *line;

	if (!line->left || *line->position != (uint8_t)*word ||
	    !span_equals(cursor_word(&rest), word))
		return false;
	*line = rest;
	return true;
}

bool span_to_number(struct span word, uint32_t base, uint64_t *ret)
{
	bool is_negative = span_starts_with(word, "-");

	*ret = 0;
	for (size_t i = is_negative; i < word.size; i++) {
		uint8_t c = word.data[i];
		uint32_t digit = isdigit(c) ? c - (uint32_t)'0' : 10U + (uint8_t)((c | 0x20) - 'a');

		if (digit >= base || __builtin_mul_overflow(*ret, base, ret) ||
		    __builtin_add_overflow(*ret, digit, ret))
			return false;
	}
	*ret = is_negative ? -*ret : *ret;
	return word.size > is_negative;
}

uint64_t cursor_number(struct cursor *line, uint32_t base)
{
	uint64_t value;

	if (!span_to_number(cursor_word(line), base, &value))
		cursor_fail(line);
	return value;
}
