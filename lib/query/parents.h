/* perf's way to ask on whose behalf code ran: the key `parent`. */
#pragma once

#include "query/pattern.h"

/*
 * Gives each stack an origin whose `parent` is the innermost function that matches, or "[other]".
 * The profile is not filtered yet.
 */
struct error *assign_parents(struct profile *profile, const struct pattern *pattern);
