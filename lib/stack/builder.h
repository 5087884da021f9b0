/* Makes one stack of a sample's address, its recorded callchain and its stack dump. */
#pragma once

#include "machine/machine.h"
#include "stack/repair.h"
#include "stack/stitch.h"
#include "stack/system_call.h"
#include "stack/tail_calls.h"

struct stack_builder {
	struct resolver *resolver;
	size_t max_frames;
	bool big_endian, repairs, scans;
	const struct stitcher *stitcher; /* may be NULL */
	struct tail_cache *tail_cache;	 /* NULL unless tail calls are to be put back */
	frame_list *frames;
};

struct stack_outcome {
	enum stop_reason stop;
	uint16_t repairs;	 /* a bit for each enum repair */
	struct site *last_guess; /* see struct unwind_state; NULL if there was none */
};

/* Appends at least one frame, the leaf first. False if memory ran out. */
MUST_CHECK bool build_stack(const struct stack_builder *builder, const struct event *event,
			    const struct sample_setting *setting, struct stack_outcome *ret);

/* Appends two frames for each of the sample's branches. False if memory ran out. */
MUST_CHECK bool add_branch_ends(const struct stack_builder *builder, const struct event *event,
				const struct sample_setting *setting, uint16_t *count_ret);
