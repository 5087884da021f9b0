/* Makes one stack of a sample's address, its recorded callchain and its stack dump. */
#pragma once

#include "machine/machine.h"
#include "machine/resolver.h"

struct stack_builder {
	struct resolver *resolver;
	size_t max_frames;
	bool big_endian, repairs;
	frame_list *frames;
};

/* Appends at least one frame, the leaf first. False if memory ran out. */
MUST_CHECK bool build_stack(const struct stack_builder *builder, const struct sample *sample,
			    const struct sample_setting *setting, enum stop_reason *stop_ret);
