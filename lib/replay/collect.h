/* Counts samples by distinct stack, so that memory follows those and not the size of the capture.
 */
#pragma once

#include "replay/pipeline.h"

struct cost {
	uint64_t samples, period;
};

enum weight {
	WEIGHT_PERIOD,
	WEIGHT_SAMPLES
};

static inline void cost_add(struct cost *sum, struct cost more)
{
	sum->samples += more.samples;
	sum->period = add_saturating(sum->period, more.period);
}

static inline uint64_t cost_weight(struct cost cost, enum weight weight)
{
	return weight == WEIGHT_PERIOD ? cost.period : cost.samples;
}

/* What samples can be told apart by. */
enum key {
	/* Of the whole sample: */
	KEY_HOST,
	KEY_COMM,
	KEY_PID,
	KEY_TID,
	KEY_CPU,
	/* Of each frame: */
	KEY_DSO,
	KEY_SYMBOL,
	KEY_SRCLINE,
	KEY_SRCFILE,
	KEY_LABEL, /* the symbol or, only where there is none, the name of the dso */
	KEY_COUNT,
};

#define SAMPLE_KEYS (BIT(KEY_DSO) - 1)
#define SOURCE_KEYS (BIT(KEY_SRCLINE) | BIT(KEY_SRCFILE))
#define THREAD_KEYS (BIT(KEY_HOST) | BIT(KEY_COMM) | BIT(KEY_PID) | BIT(KEY_TID))

/* Among the keys: each sample is also kept by itself, so memory follows their number. */
#define WITH_TIMELINE BIT(KEY_COUNT)

/* Strings are interned. The members of keys that are not in use are zero. */
struct origin {
	const char *host; /* NULL if the capture does not say */
	const char *comm;
	int32_t pid, tid, cpu;
	uint32_t counter;
};

struct stack {
	struct cost cost;
	const struct origin *origin; /* equal origins are one object */
	uint32_t depth;
	enum stop_reason stop;
	uint32_t site_ids[]; /* the leaf first */
};

struct tally {
	struct cost self;
	struct cost total; /* with what it calls; a stack counts once, however often it passes
			      through */
	const struct stack *last_stack;
};

static inline void add_to_tally(struct tally *tally, const struct stack *stack, bool is_leaf)
{
	if (is_leaf)
		cost_add(&tally->self, stack->cost);
	if (tally->last_stack != stack)
		cost_add(&tally->total, stack->cost);
	tally->last_stack = stack;
}

struct moment {
	uint64_t time; /* since the first sample of its capture */
	uint64_t period;
	const struct stack *stack;
};

struct counts {
	uint64_t keys;			/* a bit for each enum key */
	size_t max_frames;		/* which inline frames count towards */
	VEC(struct stack *) stacks;	/* in the order of their first sample */
	VEC(const struct site *) sites; /* by id */
	VEC(struct cost) totals;	/* by counter */
	counter_list counters;
	VEC(struct moment) timeline; /* by capture, then by time */
	uint64_t first_time;
	uint64_t lost, repairs[REPAIR_COUNT]; /* samples */

	struct table stack_table, origin_table;
	struct arena arena;
};

/* Runs the pipeline to its end and describes the sites. Call counts_deinit() even after an error.
 */
struct error *counts_collect(struct counts *counts, struct pipeline *pipeline, uint64_t keys);
void counts_deinit(struct counts *counts);

/* Adds to a stack's cost, but not to the totals. Of `sample`, it needs the sites and the stop. NULL
 * if memory ran out. */
const struct stack *counts_add(struct counts *counts, struct origin origin,
			       const struct unwound *sample, struct cost cost);

/* How good the stacks are, in samples. */
struct quality {
	uint64_t samples;
	uint64_t named; /* those whose sampled address has a name */
	uint64_t stops[STOP_REASON_COUNT];
};

struct quality counts_quality(const struct counts *counts);
