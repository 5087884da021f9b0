/* The return address that makecontext() and its like put at the bottom of a new stack. */
#pragma once

#include "unwind/rulebook.h"

/* Whether the code at `address` has no frame of its own, makes a last call, and then traps. */
bool is_fiber_end(struct rulebook *book, const struct image *image, uint64_t address);
