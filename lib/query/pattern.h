/* What the user writes to choose frames: a POSIX extended expression, or a name as printed. */
#pragma once

#include <regex.h>

#include "query/printed_name.h"

struct pattern {
	const char *text; /* borrowed */
	regex_t regex;
	bool has_regex;
	char *fault; /* why it is no expression, so that it can only be a name; else NULL */
};

/* Fails with ERROR_ARGUMENT for what can be neither. */
struct error *pattern_create(const char *text, struct pattern **ret);

/* Accepts NULL. */
void pattern_destroy(struct pattern *pattern);

/* The expression is sought in the function's name and in the file name of its image. */
bool pattern_matches(const struct pattern *pattern, const struct named_code *code);
