/*
 * Most samples without a dump repeat an earlier one in all that matters. Where samples are only
 * counted, a repeat adds its cost to the first, and is neither unwound nor looked up.
 */
#pragma once

#include "replay/batch.h"

struct repeat {
	uint64_t fingerprint[2]; /* 128 bits stand for the sample; both are 0 in a free slot */
	uint64_t period;
	uint32_t samples;
	uint32_t number; /* from 1 up, in the order of the first samples */
};

/* A zeroed one tells samples apart by their thread's name, and has no room yet. */
struct repeats {
	bool tells_pids, tells_tids, tells_cpus;
	struct repeat *slots;
	size_t capacity, count;
};

/* Takes the repeats out of the samples from index `first` on, and numbers the firsts. */
MUST_CHECK bool repeats_fold(struct repeats *repeats, struct batch *batch, size_t first);

void repeats_deinit(struct repeats *repeats);
