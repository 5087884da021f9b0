/* From the items of a buffer, once their thread is known, to samples. */
#pragma once

#include "trace/itrace.h"
#include "trace/pt_buffer.h"
#include "trace/shadow.h"

/* The counters of the samples. Each is NULL if none are wanted. */
struct trace_counters {
	const struct counter *instructions, *branches, *gaps;
};

/* What is remembered of a buffer between its items. It starts zeroed. */
struct progress_in_buffer {
	struct taken_branch open; /* which the next item gives a target; none if STEP_INSTRUCTION */
	uint64_t instructions;	  /* since the last sample of them */
	uint64_t last_interval;	  /* that had one, plus one */
	struct shadow_checkpoint before_transaction;
	bool is_aborting;
};

/* Whose item it is. */
struct trace_owner {
	int32_t pid, tid, cpu;
	shadow_stack *stack;
	struct progress_in_buffer *progress;
};

#define MAX_SAMPLES_PER_ITEM 3

/* Zeroed but for its first two members, it is empty. */
struct synthesis {
	struct itrace options; /* with a period */
	struct trace_counters counters;

	struct event samples[MAX_SAMPLES_PER_ITEM];
	VEC(uint64_t) chains[MAX_SAMPLES_PER_ITEM];
	size_t count;
};

/* Replaces the samples by those of the reader's item. False if memory ran out. */
MUST_CHECK bool synthesize(struct synthesis *self, const struct trace_owner *owner,
			   const struct pt_buffer *reader);

void synthesis_deinit(struct synthesis *self);
