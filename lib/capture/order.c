#include "capture/order.h"

#define MAX_RUNS 1000000
#define PREFETCH_SIZE (6 * CACHE_LINE) /* what decoding looks at in most samples */

static bool precedes(const struct run *a, const struct run *b)
{
	return a->time != b->time ? a->time < b->time : a->sequence < b->sequence;
}

static void swap_runs(struct run *a, struct run *b)
{
	struct run kept = *a;

	*a = *b;
	*b = kept;
}

static void sift_up(struct run *heap, size_t i)
{
	for (; i && precedes(&heap[i], &heap[(i - 1) / 2]); i = (i - 1) / 2)
		swap_runs(&heap[i], &heap[(i - 1) / 2]);
}

static void sift_down(struct run *heap, size_t count)
{
	for (size_t i = 0, child = 1; child < count; i = child, child = 2 * i + 1) {
		if (child + 1 < count && precedes(&heap[child + 1], &heap[child]))
			child++;
		if (!precedes(&heap[child], &heap[i]))
			break;
		swap_runs(&heap[i], &heap[child]);
	}
}

void order_queue_seal(struct order_queue *queue)
{
	if (!queue->growing.records.chunk)
		return;
	queue->heap.data[queue->heap.len] = queue->growing; /* the place was reserved */
	sift_up(queue->heap.data, queue->heap.len++);
	queue->growing = (struct run){ 0 };
}

bool order_queue_start_run(struct order_queue *queue, const struct record *record, uint64_t time)
{
	order_queue_seal(queue);
	if (!vec_reserve(&queue->heap, 1))
		return false;
	queue->growing = (struct run){ time, queue->next_sequence++, *record };
	queue->last_time = time;
	chunk_get(record->chunk);
	return true;
}

bool order_queue_is_full(const struct order_queue *queue)
{
	return queue->heap.len >= MAX_RUNS;
}

static ALWAYS_INLINE struct stored_record first_of_run(const struct order_queue *queue,
						       const struct run *run)
{
	struct cursor cursor = cursor_over(run->records.bytes, queue->attrs->info->big_endian);
	struct record_header header = read_record_header(&cursor);
	/* The scan checked the size, but another program may have written to the file since. */
	size_t size =
		(size_t)min_u64(max_u64(header.size, RECORD_HEADER_SIZE), run->records.bytes.size);

	return (struct stored_record){ header.type,
				       { { run->records.bytes.data, size }, run->records.chunk } };
}

bool order_queue_pop(struct order_queue *queue, uint64_t limit, struct stored_record *ret)
{
	struct run *oldest = queue->heap.data;

	if (unlikely(queue->lent)) {
		chunk_put(queue->lent);
		queue->lent = NULL;
	}
	if (!queue->heap.len || (oldest->time > limit && !order_queue_is_full(queue)))
		return false;
	*ret = first_of_run(queue, oldest);
	oldest->records.bytes.data += ret->record.bytes.size;
	oldest->records.bytes.size -= ret->record.bytes.size;
	if (oldest->records.bytes.size) {
		struct stored_record next = first_of_run(queue, oldest);

		prefetch(next.record.bytes.data, next.record.bytes.size - sizeof(uint64_t),
			 PREFETCH_SIZE);
		oldest->time = time_of_record(queue->attrs, next.type, next.record.bytes);
	} else {
		queue->lent = oldest->records.chunk;
		*oldest = queue->heap.data[--queue->heap.len];
	}
	sift_down(queue->heap.data, queue->heap.len);
	return true;
}

void order_queue_deinit(struct order_queue *queue)
{
	order_queue_seal(queue);
	vec_for_each(run, &queue->heap)
		chunk_put(run->records.chunk);
	vec_free(&queue->heap);
	chunk_put(queue->lent);
}
