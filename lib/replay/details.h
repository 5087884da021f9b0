/*
 * What samples say besides their stacks: the values of the keys that have a `detail`, and weights
 * other than the period. Some depend on the moment, so this runs as the capture is read.
 */
#pragma once

#include "machine/machine.h"
#include "query/keys.h"
#include "replay/batch.h"

/* As the weight: what the CPU has measured of a memory access. */
#define SAMPLE_WEIGHT_NAME "weight"

struct detail_options {
	struct key_list keys;
	uint64_t time_quantum; /* in nanoseconds */
	bool in_nanoseconds;
	const char
		*weight; /* a field that replaces the period; samples without it go. May be NULL */
	bool weighs_latency; /* the period is divided by the number of threads that run */
};

struct detailer;

/* The arguments are borrowed. Sets `*ret` to NULL if there is nothing for one to do. */
struct error *detailer_create(const struct detail_options *options, const struct filter *filter,
			      struct machine *machine, struct detailer **ret);

/* Before its machine ends. Accepts NULL. */
void detailer_destroy(struct detailer *self);

/* Takes every event that is no sample. False if memory ran out. */
MUST_CHECK bool detailer_note(struct detailer *self, const struct event *event);

/* Sets the period, and says whether the sample has one. */
struct error *detailer_weigh(struct detailer *self, struct event *sample, bool *counts_ret);

/* After that: sets the `details`, and says whether the filter's `parallelisms` choose it. */
struct error *detailer_describe(struct detailer *self, struct unwound *sample, bool *is_chosen_ret);

/* Whether `name`, which is FIELD or EVENT.FIELD, stands for this field of this counter. */
bool names_field(const char *name, const struct counter *counter, const char *field);

/* Such as "4K"; "N/A" for 0. */
void append_page_size(struct text *out, uint64_t size);
