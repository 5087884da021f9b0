/* diff --fail-over. */
#pragma once

#include "cmd/job.h"

/* Functions that only some runs have names for would seem to be new, or gone. */
bool are_named_alike(const struct comparison *comparison);

/* Sets the verdict of the view and, unless that is a pass, the job's `regression`. */
struct error *judge_difference(struct job *job, struct diff_view *view);
