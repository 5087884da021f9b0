#include "render/kept_words.h"

#include <ctype.h>

#include "debuginfo/function_name.h"

#define LONGEST_WORD 24

static bool is_in_word(char c)
{
	return isalnum((uint8_t)c) || c == '_' || c == '#' || (c & 0x80);
}

bool is_kept(const struct kept_words *words, size_t position)
{
	for (size_t i = 0; i < words->len; i++) {
		if (position >= words->data[i].start && position < words->data[i].end)
			return true;
	}
	return false;
}

/* How many of the `most` bytes from `position` on are all kept, or all not. */
static size_t stretch_at(const struct kept_words *words, size_t position, size_t most)
{
	for (size_t i = 0; i < words->len; i++) {
		size_t edge =
			position < words->data[i].start ? words->data[i].start : words->data[i].end;

		if (edge > position)
			most = (size_t)min_u64(most, edge - position);
	}
	return most;
}

void keep_word(struct kept_words *words, const char *name, size_t position)
{
	size_t start = position, end = position;

	while (start && !is_in_word(name[start]) && !strchr("<>(", name[start - 1]))
		start--;
	while (start && is_in_word(name[start - 1]))
		start--;
	while (is_in_word(name[end]) && (end - position < LONGEST_WORD || (name[end] & 0x80)))
		end++;
	words->data[words->len].start = start;
	words->data[words->len++].end = end + strspn(name + end, "&*");
}

bool compose_with_words(const char *name, const struct kept_words *words, struct text *out)
{
	size_t depth = 0;

	text_clear(out);
	for (size_t i = 0, length; name[i]; i += length) {
		bool is_bracket = strchr("<>()", name[i]);
		size_t sign =
			name[i] == '<' || name[i] == '>' ? operator_length(name, name + i) : 0;

		length = sign	      ? sign
			 : is_bracket ? 1
				      : stretch_at(words, i, strcspn(name + i, "<>()"));
		is_bracket &= !sign;
		depth -= is_bracket && depth && (name[i] == ')' || name[i] == '>');
		if (!depth || is_kept(words, i))
			text_append(out, name + i, length);
		else if (out->len < strlen(ELLIPSIS) ||
			 memcmp(out->data + out->len - strlen(ELLIPSIS), ELLIPSIS,
				strlen(ELLIPSIS)) != 0)
			text_puts(out, ELLIPSIS);
		depth += is_bracket && (name[i] == '(' || name[i] == '<');
	}
	return text_string(out);
}
