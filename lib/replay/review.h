/* The findings about a capture, once it was read to its end. */
#pragma once

#include "machine/machine.h"
#include "profile/findings.h"

/* Damage, limits and lost samples. */
struct error *review_capture(const struct capture_info *info, struct findings *findings);

/* Files that are there but were refused or are damaged, and dumps that were not unwound. */
struct error *review_machine(const struct machine *machine, struct findings *findings);
