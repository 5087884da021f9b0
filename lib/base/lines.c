#include "base/lines.h"

static bool is_space(char c)
{
	return c == ' ' || c == '\t' || c == '\r';
}

static char *skip_space(char *text)
{
	while (is_space(*text))
		text++;
	return text;
}

struct line_reader lines_of(char *text, size_t size)
{
	text[size] = '\0';
	/* Old Macs end lines with a carriage return alone. */
	if (!memchr(text, '\n', size)) {
		for (char *end = text; (end = strchr(end, '\r'));)
			*end = '\n';
	}
	return (struct line_reader){
		text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0),
		text + size
	};
}

char *next_line(struct line_reader *reader)
{
	while (reader->next < reader->end) {
		char *start = skip_space(reader->next);
		char *end = memchr(start, '\n', (size_t)(reader->end - start));

		if (!end)
			end = reader->end;
		reader->next = end < reader->end ? end + 1 : end;
		while (end > start && is_space(end[-1]))
			end--;
		*end = '\0';
		if (*start)
			return start;
	}
	return NULL;
}

/* One more than the value of each digit. strtoull() would double the time that kallsyms takes. */
/* clang-format off */
static const uint8_t hex_digits[256] = {
	['0'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10,
	['A'] = 11, 12, 13, 14, 15, 16,
	['a'] = 11, 12, 13, 14, 15, 16,
};
/* clang-format on */

bool take_hex(char **line, uint64_t *ret)
{
	char *first = *line, *next;
	uint64_t value = 0, overflow = 0;

	if (first[0] == '0' && (first[1] == 'x' || first[1] == 'X'))
		first += 2;
	for (next = first; hex_digits[(uint8_t)*next]; next++) {
		overflow |= value >> 60;
		value = value << 4 | (hex_digits[(uint8_t)*next] - 1U);
	}
	if (next == first || overflow || (*next && !is_space(*next)))
		return false;
	*line = skip_space(next);
	*ret = value;
	return true;
}

char *take_word(char **line)
{
	char *word = *line, *end = word + strcspn(word, " \t");

	*line = skip_space(end);
	*end = '\0';
	return word;
}
