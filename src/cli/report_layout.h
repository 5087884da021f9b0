/* The keys and columns of a report, which several options have a say in. */
#pragma once

#include "cli/options.h"

/* Once all options are known. It refuses those that do not go together. */
struct error *settle_report_layout(struct options *options);
struct error *settle_diff_layout(struct options *options);

/* Each with ", " after it. */
void append_measure_names(struct text *out);
