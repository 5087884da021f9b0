/* Whom a wait counts for, and what it was a wait for. */
#pragma once

#include "profile/profile.h"

/*
 * Moves the self cost of each wait to the function that asked for it: the innermost that is no
 * system code. Sets the `wait`, `state` and `waker` of origins, as far as the profile keeps them.
 */
struct error *attribute_waits(struct profile *profile);
