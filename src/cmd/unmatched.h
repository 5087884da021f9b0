/* Names each part of a filter that has matched nothing, with what the user may have meant. */
#pragma once

#include "machine/machine.h"
#include "query/filter.h"
#include "query/peek.h"
#include "render/warnings.h"

/* The names that the captures so far have. They are interned. A zeroed one is empty. */
struct known_names {
	struct table functions, images;
};

void known_names_deinit(struct known_names *names);

/* Once no worker runs. False if memory ran out. */
MUST_CHECK bool known_names_add(struct known_names *names, const struct machine *machine);

/* For what was imported, which no machine has seen. */
MUST_CHECK bool known_names_add_profile(struct known_names *names, const struct profile *profile);

/* A pattern that is no regular expression, and names no function either, is an error. */
struct error *warn_about_unmatched(const struct filter *filter, const struct filter_usage *usage,
				   const struct known_names *names, struct warnings *warnings);

/* The same for one pattern of this option. */
struct error *warn_about_pattern(const char *option, const struct pattern *pattern,
				 const struct known_names *names, struct warnings *warnings);
