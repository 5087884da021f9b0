/*
 * Off-CPU time. The sample that a thread gave as it left its CPU waits until the thread is back,
 * and then counts for the nanoseconds between.
 */
#pragma once

#include "capture/capture.h"
#include "replay/batch.h"

enum time_kind {
	TIME_AS_RECORDED,
	TIME_OFF_CPU,
	TIME_WALL, /* the samples of a CPU clock count too */
};

/* Zeroed but for its first three members, it is at its start. */
struct off_cpu {
	enum time_kind kind;
	struct capture *capture;
	struct machine *machine;

	uint64_t absences, absences_without_stack;

	const struct counter *shown, *switches, *clock; /* the last two as they are stored, */
	const struct counter *waits;	   /* as BPF has measured them; NULL if it has not */
	struct table waiters;		   /* by tid */
	VEC(struct waiter *) last_waiters; /* once the capture has ended */
	struct waiter *lent;
	uint64_t last_time;
	bool has_ended, has_seen_switch;
};

/*
 * Takes the event in `slot`, with its setting if it is a sample, and may put a sample in its place
 * that is valid until the next call. `is_kept_ret` says whether the slot is to go on. Call it with
 * EVENT_END until that is what comes back.
 */
struct error *off_cpu_convert(struct off_cpu *self, struct unwound *slot, bool *is_kept_ret);

void off_cpu_deinit(struct off_cpu *self);
