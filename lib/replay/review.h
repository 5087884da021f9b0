/* What the user should know before trusting a result, a sentence each. */
#pragma once

#include "machine/machine.h"

/* A zeroed one is empty. */
struct warnings {
	VEC(const char *) list;
	struct arena arena;
};

struct error *warn_about_damage(struct warnings *warnings, const struct capture_info *info);
struct error *warn_about_losses(struct warnings *warnings, const struct capture_info *info);

/* Files that are there but were refused or are damaged, and dumps that were not unwound. */
struct error *warn_about_machine(struct warnings *warnings, const struct machine *machine);

/* The parts of that. The first also completes the log. */
struct error *warn_about_lookup(struct warnings *warnings, struct lookup *lookup);
struct error *warn_about_locator(struct warnings *warnings, const struct locator *locator);

struct error *warn_about_source(struct warnings *warnings, const struct lookup *lookup,
				const char *path, const struct source_text *source);

struct error *warnings_add(struct warnings *warnings, const char *format, ...) PRINTF_LIKE(2, 3);
void warnings_deinit(struct warnings *warnings);
