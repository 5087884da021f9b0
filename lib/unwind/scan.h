/* The search of a stack dump for the return address of a frame. */
#pragma once

#include "unwind/walk.h"

/*
 * The address of the word from `from` up to `end` that most likely is that of `frame`; 0 if none is
 * as likely as `least`.
 */
uint64_t scan_for_return(struct unwind_state *state, struct unwind_space *space,
			 const struct frame *frame, uint64_t from, uint64_t end,
			 enum likelihood least);
