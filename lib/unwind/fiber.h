/* The return address that makecontext() and its like put at the bottom of a new stack. */
#pragma once

#include "format/image.h"

/* Whether the code at `address` has no frame of its own, makes a last call, and then traps. */
bool is_fiber_end(const struct image *image, uint64_t address);
