/*
 * Joins samples with their deferred callchains, which the kernel writes when the thread returns to
 * user space. To keep the time order, all that follows a waiting sample waits with it; but a sample
 * whose thread stays away very long steps aside, and comes late.
 */
#pragma once

#include "capture/decode.h"

struct held_list {
	struct held_event *first, *last;
};

/* A zeroed one is empty. */
struct deferred_queue {
	struct held_list line;
	size_t length;
	VEC(struct held_event *) waiting; /* oldest first */
	struct held_event *lent;
	uint64_t passed_limits; /* as in struct capture_info */
};

void deferred_queue_deinit(struct deferred_queue *queue);

static inline bool deferred_queue_is_empty(const struct deferred_queue *queue)
{
	return !queue->line.first;
}

/* Takes and pins the event if it has to wait. */
struct error *deferred_queue_offer(struct deferred_queue *queue, const struct event *event,
				   bool *taken_ret);

/* Ends the wait of the thread's samples: with this chain if they have its cookie, else without. */
void deferred_queue_supply(struct deferred_queue *queue, const struct deferred_chain *chain);

/* Ends every wait: no more chains will come. */
void deferred_queue_give_up(struct deferred_queue *queue);

/* The next event that need not wait, valid until the next call. */
bool deferred_queue_pop(struct deferred_queue *queue, struct event *ret);
