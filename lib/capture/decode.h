/* From the kernel's records to events. */
#pragma once

#include "capture/attr.h"

/* The counter values in a sample. Each counter that advanced makes an event of its own. */
struct readings {
	struct cursor values;
	const struct attr *attr; /* NULL if the sample stands for itself alone */
};

/* The last value of each counter that samples read. A zeroed one is empty. */
struct reading_history {
	struct table table;
	struct arena arena;
};

struct deferred_chain {
	int32_t tid;
	uint64_t cookie;
	struct record entries;
};

/* Each of these returns false if the record is malformed. Strings point into the record. */

bool decode_sample(const struct attr *attr, const struct record *record, struct event *ret,
		   struct readings *readings_ret);

/* Losses are added to `info`. For records of no interest, the kind is EVENT_END. */
bool decode_sideband(const struct attr *attr, const struct record *record,
		     struct capture_info *info, struct event *ret);

bool decode_deferred_chain(const struct attr *attr, const struct record *record,
			   struct deferred_chain *ret);

/* Sets the thread, CPU and time at which a record other than a sample was written. */
void read_trailer(const struct attr *attr, struct span record, struct event *event);

/* Whether the user part of the sample's chain comes later, and under which cookie. */
bool sample_awaits_chain(const struct sample *sample, uint64_t *cookie_ret);

/* Sets the counter and period of `event` from the next reading that advanced, if there is one. */
struct error *readings_next(struct readings *readings, const struct attr_table *attrs,
			    struct reading_history *history, struct event *event, bool *found_ret);

void reading_history_deinit(struct reading_history *history);
