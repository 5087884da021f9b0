/*
 * The records of all readers, in time order.
 *
 * A record may go out once no reader can yield an earlier one. perf ends a round when it has
 * emptied every ring buffer, but a record of the next round may still be older than some of this
 * one. Only the latest time of the round before is safe:
 *
 *     round n-1 | round n | round n+1 ...
 *          max ─┘         └─ here, all up to that maximum is settled
 *
 * A reader without rounds is settled only at its end, unless it comes from a single ring buffer.
 */
#pragma once

#include "capture/metadata.h"
#include "capture/order.h"

struct merge_input {
	struct record_reader reader;
	bool is_one_ring; /* nearly sorted, so that every stretch of it counts as a round */
	bool finished;
	uint64_t latest, latest_of_last_round, settled;
	size_t round_size;
};

struct merge {
	struct metadata *metadata;
	struct merge_input *inputs; /* borrowed */
	size_t input_count;
	struct merge_input *laggard; /* the least settled input; NULL once all have finished */
	struct order_queue queue;
};

void merge_init(struct merge *merge, struct metadata *metadata, struct merge_input *inputs,
		size_t count);
void merge_deinit(struct merge *merge);

/*
 * The next record, valid until the next call; empty at the end. Records without a time come at
 * once. Those that describe the capture have been entered into the metadata.
 */
struct error *merge_next(struct merge *merge, struct stored_record *ret);
