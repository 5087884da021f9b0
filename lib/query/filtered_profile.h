/* A profile as a stack filter leaves it. */
#pragma once

#include "profile/profile.h"
#include "query/stack_filter.h"

/*
 * Replaces `*profile` by one that is derived from it, and owns it, even after an error. Sets a bit
 * in `matched` for each pattern that some frame matches.
 */
struct error *filter_profile(struct profile **profile, const struct stack_filter *filter,
			     uint64_t *matched);
