/* Which samples the user chose. An empty list chooses all; a zeroed filter is empty. */
#pragma once

#include "capture/event.h"
#include "machine/dso.h"

struct id_range {
	uint64_t first, last;
};

/* The strings are borrowed. */
typedef VEC(struct id_range) range_list;

struct filter {
	name_list counters, comms;
	range_list pids, tids, cpus, times;
	range_list time_shares;	 /* in millionths of the time from the first sample to the last */
	name_list dsos, symbols; /* of the sampled address itself */
};

#define TIME_SHARE_WHOLE 1000000

void filter_deinit(struct filter *filter);

/* Whether `name` is the counter's, with or without its modifiers: "cycles" names "cycles:ppp". */
bool counter_answers_to(const struct counter *counter, const char *name);

bool filter_is_empty(const struct filter *filter);
bool filter_accepts_counter(const struct filter *filter, const struct counter *counter);

/* All that can be decided before unwinding. The capture's samples span `duration`. */
bool filter_accepts_event(const struct filter *filter, const struct event *event, const char *comm,
			  struct id_range duration);

/* The rest. The site must be described if the filter has symbols. */
bool filter_accepts_leaf(const struct filter *filter, const struct site *site);
