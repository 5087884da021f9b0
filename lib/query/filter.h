/* Which samples the user chose. An empty list chooses all; a zeroed filter is empty. */
#pragma once

#include <stdatomic.h>

#include "capture/event.h"
#include "locate/locate.h"
#include "query/stack_filter.h"

struct id_range {
	uint64_t first, last;
};

/* The strings are borrowed. */
typedef VEC(struct id_range) range_list;

struct filter {
	name_list counters, comms;
	range_list pids, tids, cpus, times;
	range_list time_offsets; /* from the first sample */
	range_list time_shares;	 /* in millionths of the time from the first sample to the last */
	name_list dsos, symbols; /* of the sampled address itself */
	bool needs_name;	 /* likewise */
	range_list parallelisms; /* see replay/details.h, which applies this */

	/* The events whose samples start and end the stretches that count. Each may be NULL. */
	const char *switch_on, *switch_off;
	bool keeps_switches;
	bool hides_idle; /* see replay/waiter.h; replay/off_cpu.h applies this */
	struct stack_filter stacks;
};

#define TIME_SHARE_WHOLE 1000000

void filter_deinit(struct filter *filter);

/*
 * Whether `name` is the counter's, with or without its modifiers: "cycles" names "cycles:ppp", and
 * "cpu_core/cycles/".
 */
bool counter_answers_to(const struct counter *counter, const char *name);

bool filter_is_empty(const struct filter *filter);
bool filter_accepts_counter(const struct filter *filter, const struct counter *counter);

static inline bool filter_has_times(const struct filter *filter)
{
	return filter->times.len || filter->time_offsets.len || filter->time_shares.len;
}

/* Whether it needs the name of each sampled address. */
static inline bool filter_names_leaves(const struct filter *filter)
{
	return filter->symbols.len || filter->needs_name;
}

/* Whether it needs the names of functions. */
static inline bool filter_has_names(const struct filter *filter)
{
	return filter_names_leaves(filter) || filter->stacks.patterns.len;
}

/*
 * What a filter has met, so that a part of it which matches nothing can be named. A zeroed one has
 * met nothing. Each mask has a bit for each of the first 64 items of a list that has matched.
 */
struct filter_usage {
	uint64_t comms, pids, tids, cpus, times, time_offsets, time_shares, patterns;
	atomic_uint_least64_t dsos, symbols;
	struct id_range duration; /* of the samples */
	bool has_samples;
	bool has_switched, is_switched_on;
	struct table seen_comms; /* interned */
};

void filter_usage_deinit(struct filter_usage *usage);

/* False if memory ran out. */
MUST_CHECK bool filter_usage_note_sample(struct filter_usage *usage, const struct event *event,
					 const char *comm);

/*
 * All that can be decided before unwinding. The capture's samples span `duration`. A wait is cut
 * to the part of it that lies in the chosen times.
 */
bool filter_accepts_event(const struct filter *filter, struct event *event, const char *comm,
			  struct id_range duration, struct filter_usage *usage);

/* The sampled address, which must be described if the filter has symbols. Any thread may ask. */
bool filter_accepts_leaf(const struct filter *filter, struct code_address leaf,
			 struct filter_usage *usage);
