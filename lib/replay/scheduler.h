/* What the scheduler's tracepoints say, and what a capture has for measuring waits. */
#pragma once

#include "trace/tracepoints.h"

/* Each is NULL if there is none. */
struct wait_counters {
	const struct counter *clock, *switches, *wakings;
	const struct counter *measured; /* waits, as BPF has measured them */
	bool has_switch_records;
};

struct wait_counters find_wait_counters(const counter_list *counters);

/* Of a sample of sched:sched_switch; STATE_NONE if it cannot be read, as for any other. */
struct error *read_next_state(struct tracepoints *tracepoints, const struct event *sample,
			      enum thread_state *ret);

struct waking {
	int32_t tid; /* that is woken; ID_UNKNOWN if the sample cannot be read */
	bool is_in_interrupt;
};

/* Of a sample of sched:sched_waking. */
struct error *read_waking(struct tracepoints *tracepoints, const struct event *sample,
			  struct waking *ret);

/* N, in nanoseconds, if the command that was recorded with is `sleep N`; else 0. */
uint64_t stated_duration(const struct capture_info *info);
