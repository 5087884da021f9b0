/*
 * Off-CPU time. The sample that a thread gave as it left its CPU waits until the thread is back,
 * and then counts for the nanoseconds between.
 */
#pragma once

#include "capture/capture.h"
#include "profile/findings.h"
#include "profile/profile.h"
#include "replay/scheduler.h"
#include "replay/waiter.h"

enum time_kind {
	TIME_AS_RECORDED,
	TIME_BESIDE, /* those, and the waits as one more event if the capture has any */
	TIME_OFF_CPU,
	TIME_WALL, /* the samples of a CPU clock count too */
};

struct wait_options {
	enum time_kind kind;
	bool tells_states; /* what follows the waking is a wait of its own, for a CPU */
	/* Waits are cut into parts that lie within one such stretch; 0 if they are not. */
	uint64_t quantum;
	bool tells_wakers; /* samples of STATE_WAKING come too */
};

/* That of the event which it makes. */
static inline const char *time_name(enum time_kind kind)
{
	return kind == TIME_WALL ? "wall" : "off-cpu";
}

/* Whether the samples that were recorded give way to one event of the threads' time. */
static inline bool replaces_samples(struct wait_options options)
{
	return options.kind >= TIME_OFF_CPU;
}

/* Zeroed but for its first four members, it is at its start. */
struct off_cpu {
	struct wait_options options;
	struct capture *capture;
	struct machine *machine;
	const struct table *hidden; /* the `idle` of an earlier pass; may be NULL */

	uint64_t first_time, last_time; /* of any event */
	uint64_t first_sample_time;
	struct table idle; /* by waiter_key(), once a thread has ended */
	struct idleness idleness;

	struct wait_counters counters;
	const struct counter *shown;
	struct tracepoints *tracepoints;
	struct table waiters;		   /* by tid */
	VEC(struct waiter *) last_waiters; /* once the capture has ended */
	struct waiter *lent;		   /* whose sample is out */
	struct id_range rest;		   /* of its wait, which has yet to count */
	struct unwound recorded;	   /* that has yet to go on as it is, if `has_recorded` */
	uint64_t absences, absences_without_stack, silent_threads;
	bool has_recorded, has_nothing_to_add;
	bool has_ended, has_seen_switch, lacks_duration;
};

/*
 * Takes the event in `slot`, with its setting if it is a sample, and may put a sample in its place
 * that is valid until the next call. `is_kept_ret` says whether the slot is to go on. Call it with
 * EVENT_END until that is what comes back.
 */
struct error *off_cpu_convert(struct off_cpu *self, struct unwound *slot, bool *is_kept_ret);

/* Before each event is read: an event may have made a second sample, which this puts there. */
bool off_cpu_take_rest(struct off_cpu *self, struct unwound *slot);

/* After the last event. */
struct error *off_cpu_review(const struct off_cpu *self, struct findings *findings);

void off_cpu_deinit(struct off_cpu *self);
