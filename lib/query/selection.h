/* The part of a profile that a person is looking at, quickly enough to follow each key. */
#pragma once

#include "query/filter.h"

struct selection {
	uint32_t counter;
	bool has_pid, has_tid, has_times;
	int32_t pid, tid;
	struct id_range times; /* as moments have them */
};

struct selector {
	struct profile *whole;

	/* Its stacks without their threads, and with a location for each function in place of each
	 * address. */
	struct profile *coarse;
	uint32_t *coarse_of_stack, *stack_of_moment; /* indices */
	uint64_t end; /* of the timeline; 0 unless all samples are on that */
};

/* The profile keeps threads, and is borrowed. Call selector_deinit() even after an error. */
struct error *selector_init(struct selector *selector, struct profile *whole);
void selector_deinit(struct selector *selector);

struct selection_request {
	struct selection selection;
	const struct stack_filter *filter;
	bool keeps_addresses;		 /* which is slower */
	const struct function *function; /* with that: only its stacks are needed. May be NULL */
};

/* A profile of those samples, with its waits attributed. Destroy it before the selector, even after
 * an error. */
struct error *selector_select(const struct selector *selector,
			      const struct selection_request *request, struct profile **ret);

/* Sets the cost of each stack of the whole that is selected, by its index. */
void selector_weigh_stacks(const struct selector *selector, struct selection selection,
			   struct cost *costs);

/* Adds up the weight in each of `count` equal stretches of the timeline, whatever times are
 * selected. */
void selector_weigh_times(const struct selector *selector, struct selection selection,
			  enum weight weight, double *weights, size_t count);
