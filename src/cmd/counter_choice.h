/* For views of one event: which it is, and how much of it they cannot show. */
#pragma once

#include "profile/profile.h"
#include "render/warnings.h"

/*
 * The first that has samples. Events are never added together,
 * so it warns if others are left out.
 */
struct error *choose_counter(const struct profile *profile, const char *doing,
			     struct warnings *warnings, const struct counter **ret);

/* In percent of the samples. */
#define MUCH_UNNAMED 10.0
double unnamed_percent(const struct profile *profile);

/* For a view that leaves out code without names, or cannot match it. */
struct error *warn_about_unnamed(const struct profile *profile, const char *path,
				 struct warnings *warnings);
