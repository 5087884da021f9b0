/* The stack walker. It knows neither the sampler nor where rules come from. */
#pragma once

#include "unwind/reach.h"
#include "unwind/state.h"

struct code_info {
	struct site *site;
	uint32_t site_id;
	uint32_t owner : 24, traits : 8; /* for the address space's own use */
	const struct unwind_rule *rule;	 /* NULL if no code is mapped there */
};

/* The code of a process at one moment. */
struct unwind_space {
	/* The result is valid until the next call. */
	const struct code_info *(*find)(struct unwind_space *space, uint64_t address);
	/* What precedes a return address. A call into the PLT counts as an indirect one. */
	struct call (*call_before)(struct unwind_space *space, uint64_t return_address);
	/* Whether that call can be the one under which the code at `address` runs. */
	enum likelihood (*leads_to)(struct unwind_space *space, uint64_t return_address,
				    uint64_t address);
};

/*
 * Appends the frames from `state` outwards: at least one, at most `limit`. The state's
 * architecture, stack, registers and `scans` must be set, and are used up. False if memory ran out.
 */
MUST_CHECK bool unwind_stack(struct unwind_state *state, struct unwind_space *space, size_t limit,
			     frame_list *frames, enum stop_reason *stop_ret);

/* A return address without its pointer authentication code; unchanged if it then leads nowhere. */
uint64_t strip_signature(const struct arch *arch, struct unwind_space *space, uint64_t address);
