/*
 * Sorts records by time, stably.
 *
 * Each ring buffer is written out nearly sorted, so the queue does not hold records but runs:
 * stretches of adjacent records whose times do not fall. It merges those with a heap.
 */
#pragma once

#include "capture/attr.h"
#include "capture/record_reader.h"

struct run {
	uint64_t time; /* of its first record */
	uint64_t sequence;
	struct record records;
};

struct order_queue {
	const struct attr_table *attrs;
	VEC(struct run) heap;
	struct run growing; /* not in the heap yet */
	uint64_t last_time; /* of the last record in `growing` */
	uint64_t next_sequence;
	struct chunk *lent; /* holds the record that was popped last */
};

void order_queue_deinit(struct order_queue *queue);

/* For order_queue_push() only. */
MUST_CHECK bool order_queue_start_run(struct order_queue *queue, const struct record *record,
				      uint64_t time);

/* Adds a record, whose time is what time_of_record() says. False if memory ran out. */
MUST_CHECK static inline bool order_queue_push(struct order_queue *queue,
					       const struct record *record, uint64_t time)
{
	struct record *run = &queue->growing.records;

	if (run->chunk != record->chunk ||
	    run->bytes.data + run->bytes.size != record->bytes.data || time < queue->last_time)
		return order_queue_start_run(queue, record, time);
	run->bytes.size += record->bytes.size;
	queue->last_time = time;
	return true;
}

/* Makes all that was pushed available to order_queue_pop(). */
void order_queue_seal(struct order_queue *queue);

/* Whether the queue is so fragmented that records must leave it early, to bound its memory. */
bool order_queue_is_full(const struct order_queue *queue);

/* Takes the oldest record, unless it is later than `limit`. It is valid until the next call. */
bool order_queue_pop(struct order_queue *queue, uint64_t limit, struct stored_record *ret);
