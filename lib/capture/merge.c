#include "capture/merge.h"

#define ONE_RING_ROUND_SIZE (256 * KIB)

void merge_init(struct merge *merge, struct metadata *metadata, struct merge_input *inputs,
		size_t count)
{
	*merge = (struct merge){
		.metadata = metadata,
		.inputs = inputs,
		.input_count = count,
		.laggard = inputs,
		.queue.attrs = &metadata->attrs,
	};
}

void merge_deinit(struct merge *merge)
{
	order_queue_deinit(&merge->queue);
}

static void find_laggard(struct merge *merge)
{
	merge->laggard = NULL;
	for (size_t i = 0; i < merge->input_count; i++) {
		struct merge_input *input = &merge->inputs[i];

		if (!input->finished &&
		    (!merge->laggard || input->settled < merge->laggard->settled))
			merge->laggard = input;
	}
}

static void end_round(struct merge *merge, struct merge_input *input)
{
	input->settled = input->latest_of_last_round;
	input->latest_of_last_round = input->latest;
	input->round_size = 0;
	find_laggard(merge);
}

static struct error *take_untimed(struct merge *merge, struct merge_input *input,
				  const struct stored_record *record)
{
	if (!record->record.bytes.size) {
		input->finished = true;
		record_reader_deinit(&input->reader);
		find_laggard(merge);
	} else if (record->type == RECORD_FINISHED_ROUND) {
		end_round(merge, input);
	} else if (record->type == RECORD_HEADER_TRACING_DATA && input->reader.payload_size) {
		struct cursor contents;
		struct error *err = record_reader_peek_payload(&input->reader, &contents);

		return err ? err
			   : metadata_read_feature(merge->metadata, FEATURE_TRACING_DATA, contents);
	} else if (record->type >= RECORD_FIRST_USER_TYPE) {
		return metadata_read_record(merge->metadata, record->record.bytes);
	}
	return NULL;
}

/* Queues records until more may go out, or until one without a time, which it returns. */
static struct error *scan(struct merge *merge, struct merge_input *input, struct stored_record *ret)
{
	do {
		struct error *err = record_reader_next(&input->reader, ret);
		uint64_t time = 0;

		if (err)
			return err;
		if (ret->record.bytes.size && ret->type < RECORD_FIRST_USER_TYPE)
			time = time_of_record(&merge->metadata->attrs, ret->type,
					      ret->record.bytes);
		if (!time)
			return take_untimed(merge, input, ret);
		if (!order_queue_push(&merge->queue, &ret->record, time))
			return error_no_memory();
		input->latest = max_u64(input->latest, time);
		input->round_size += ret->record.bytes.size;
		if (input->is_one_ring && input->round_size >= ONE_RING_ROUND_SIZE) {
			end_round(merge, input);
			break;
		}
	} while (!order_queue_is_full(&merge->queue));
	if (order_queue_is_full(&merge->queue))
		merge->metadata->info.passed_limits |= BIT(LIMIT_SORTED_STRETCHES);
	ret->record.bytes.size = 0;
	return NULL;
}

struct error *merge_next(struct merge *merge, struct stored_record *ret)
{
	while (!order_queue_pop(&merge->queue,
				merge->laggard ? merge->laggard->settled : UINT64_MAX, ret)) {
		ret->record.bytes.size = 0;
		if (!merge->laggard)
			break;

		struct error *err = scan(merge, merge->laggard, ret);
		order_queue_seal(&merge->queue);
		if (err || ret->record.bytes.size)
			return err;
	}
	return NULL;
}
