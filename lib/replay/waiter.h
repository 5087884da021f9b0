/* What is known of a thread's time, and of the wait that it is in. */
#pragma once

#include "replay/batch.h"

struct waiter {
	int32_t pid, tid;

	uint64_t since;		 /* 0 while it is on a CPU */
	uint64_t woken_at;	 /* 0 unless a waking has been seen since it left */
	enum thread_state state; /* STATE_NONE until something tells */
	bool is_silent; /* it was there when the recording began, and no record has been of it */
	bool has_sample;
	struct event event; /* that sample */
	struct sample_setting setting;

	uint64_t first_seen, last_seen;
	uint64_t waited, slept; /* in all; and in long sleeps */
};

/* Takes references to what the sample points into. */
void waiter_keep_sample(struct waiter *waiter, const struct unwound *sample);

/* It is back on a CPU: the sample goes too. */
void waiter_forget_wait(struct waiter *waiter);

/* Adds the wait, which ends at `time`, to the sums. */
void waiter_count_wait(struct waiter *waiter, uint64_t time);

/* Whether it has spent nine tenths of its time in sleeps of 50 ms or more. */
bool waiter_is_idle(const struct waiter *waiter);

/* The same in each pass over a capture, and another for a later thread with its tid. */
static inline uint64_t waiter_key(const struct waiter *waiter)
{
	return hash_mix((uint32_t)waiter->tid, waiter->first_seen);
}

/* Accepts NULL. */
void waiter_destroy(struct waiter *waiter);
