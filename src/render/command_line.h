/* Command lines that people can paste into a shell. */
#pragma once

#include "base/text.h"
#include "profile/function.h"

/* An option as the user gave it. */
struct given_option {
	const char *name, *value; /* the second may be NULL */
	bool chooses;		  /* samples or frames */
	bool is_of_report, is_of_browser;
};

typedef VEC(struct given_option) given_options;

/* Each starts with a space. `value` may be NULL. */
void append_word(struct text *line, const char *word);
void append_option(struct text *line, const char *name, const char *value);

/* A pattern that matches this name, and no longer one. */
void append_exact_pattern(struct text *pattern, const char *name);

/* The same for a function, and none of its namesakes in the image. */
void append_function_pattern(struct text *pattern, const struct function *function);
