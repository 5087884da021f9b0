/* What perf takes and perfsym does not: for each, why not and what to use. */
#pragma once

#include "cli/options.h"

/* NULL for what perf does not know either. `word` is the long option; else `letter` counts. */
struct error *refuse_perf_option(enum command_id command, char letter, const char *word);

/* The same for a sort key, and for a field of script. */
struct error *refuse_perf_key(const char *name);
struct error *refuse_perf_field(const char *name);
