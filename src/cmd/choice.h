/* Which event, and which functions, the user means. */
#pragma once

#include "query/functions.h"
#include "replay/review.h"

/* The first that has samples. Events are never added together, so it warns if others are left out.
 */
struct error *choose_counter(const struct counts *counts, const char *doing,
			     struct warnings *warnings, const struct counter **ret);

/* Keeps those of this name, or of the one name that has it as a part. An error lists the near ones.
 */
struct error *choose_by_name(function_list *functions, const char *name);

/* In percent of the samples. */
#define MUCH_UNNAMED 10.0
double unnamed_percent(const struct counts *counts);

/* For a view that leaves out code without names, or cannot match it. */
struct error *warn_about_unnamed(const struct counts *counts, const char *path,
				 struct warnings *warnings);
