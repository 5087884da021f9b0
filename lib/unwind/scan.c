#include "unwind/scan.h"

/*
 * A frame holds stale return addresses, from the calls that its caller has made before. One whose
 * call surely leads to the frame is preferred, unless it lies so far up that it may be an outer
 * one's.
 */
#define PATIENCE (2 * KIB)

uint64_t scan_for_return(struct unwind_state *state, struct unwind_space *space,
			 const struct frame *frame, uint64_t from, uint64_t end,
			 enum likelihood least)
{
	size_t word_size = state->arch->word_size;
	uint64_t possible = 0, word;

	for (uint64_t slot = from + -from % word_size;
	     slot < end && (!possible || slot - possible < PATIENCE) &&
	     state_read(state, slot, word_size, &word);
	     slot += word_size) {
		enum likelihood likelihood =
			space->leads_to(space, word, frame_lookup_address(frame));

		if (likelihood == CERTAIN)
			return slot;
		if (!possible && likelihood >= least)
			possible = slot;
	}
	return possible;
}
