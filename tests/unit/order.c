#include "capture/order.h"

#include "unit.h"

#define COUNT 200

TEST(records_leave_in_time_order_and_those_of_one_time_as_they_came)
{
	static uint8_t bytes[COUNT][2 * RECORD_HEADER_SIZE]; /* with gaps, so that each is a run */
	struct capture_info info = { 0 };
	struct attr_table attrs = { .info = &info };
	struct chunk chunk = { .references = 1 };
	struct order_queue queue = { .attrs = &attrs };
	uint64_t times[COUNT], seed = 5, last = 0;
	struct stored_record popped;
	size_t count = 0;

	for (size_t i = 0; i < COUNT; i++) {
		bytes[i][6] = RECORD_HEADER_SIZE;
		times[i] = next_random(&seed) % 20;
		assert_true(order_queue_push(
			&queue, &(struct record){ { bytes[i], RECORD_HEADER_SIZE }, &chunk },
			times[i]));
	}
	order_queue_seal(&queue);
	for (uint64_t limit = 9; limit < 20; limit += 10) {
		for (; order_queue_pop(&queue, limit, &popped); count++) {
			size_t index =
				(size_t)(popped.record.bytes.data - bytes[0]) / sizeof(bytes[0]);

			assert_true(times[index] <= limit && times[index] * COUNT + index >= last);
			last = times[index] * COUNT + index;
		}
	}
	assert_int_equal(count, COUNT);
	order_queue_deinit(&queue);
	assert_int_equal(chunk.references, 1);
}
