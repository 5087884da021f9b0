/* Puts right what the kernel's walk of the frame pointers gets wrong. See docs/stacks.md. */
#pragma once

#include "capture/event.h"
#include "machine/resolver.h"

/* The frames of a recorded chain in one mode. They are the last of their list. */
struct chain_part {
	struct resolver *resolver; /* which has entered their address space */
	const struct sample *sample;
	frame_list *frames; /* with room for as many again */
	size_t first;
	enum stop_reason stop; /* set if the chain itself shows why it ends */
	uint8_t repairs;       /* a bit for each that was made */
	bool has_gap;	       /* frames may be missing that no repair could put back */
};

/* The resolver's architecture must be known. */
void repair_chain(struct chain_part *part);
