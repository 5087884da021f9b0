/* The words of a name that stay in its label although they are in brackets. */
#pragma once

#include "base/text.h"

#define MOST_WORDS 3

struct kept_words {
	struct {
		size_t start, end;
	} data[MOST_WORDS];
	size_t len;
};

bool is_kept(const struct kept_words *words, size_t position);

/*
 * Adds the word at `position`, or else the one before it with the signs up to there. There must be
 * room for it.
 */
void keep_word(struct kept_words *words, const char *name, size_t position);

/*
 * Sets `out` to the name with all in brackets left out, but for the words.
 * False if memory ran out.
 */
bool compose_with_words(const char *name, const struct kept_words *words, struct text *out);
