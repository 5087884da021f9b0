#include "base/build_id.h"
#include "base/intern.h"
#include "base/pool.h"
#include "base/sorted.h"
#include "unit.h"

TEST(cursor_reads_both_byte_orders)
{
	struct span bytes = { (const uint8_t *)"\1\2\3\4\5\6", 6 };
	struct cursor little = cursor_over(bytes, false), big = cursor_over(bytes, true);

	assert_int_equal(cursor_u32(&little), 0x04030201);
	assert_int_equal(cursor_u32(&big), 0x01020304);
	assert_int_equal(cursor_uint(&big, 2), 0x0506);
	assert_true(cursor_ok(&big));
}

TEST(cursor_stays_failed_after_an_overrun)
{
	struct span bytes = { (const uint8_t *)"abc", 3 };
	struct cursor word = cursor_over(bytes, false), string = word, array = word;

	cursor_u32(&word);
	assert_int_equal(cursor_u8(&word), 0);
	assert_string_equal(cursor_string(&string), "");
	assert_null(cursor_array(&array, BIT(63), 2).data);
	assert_false(cursor_ok(&word) || cursor_ok(&string) || cursor_ok(&array));
}

TEST(table_agrees_with_an_array)
{
	static bool present[500];
	struct table table = { 0 };
	uint64_t seed = 1;

	for (size_t step = 0; step < 50000; step++) {
		size_t key = next_random(&seed) % ARRAY_SIZE(present);
		uint64_t hash =
			key << 32 | (key % 7 + 1020); /* long runs, around the table's end */

		assert_ptr_equal(table_find(&table, hash, NULL, NULL),
				 present[key] ? &present[key] : NULL);
		if (present[key])
			table_remove(&table, hash, &present[key]);
		else
			assert_true(table_insert(&table, hash, &present[key]));
		present[key] = !present[key];
	}
	table_deinit(&table);
}

TEST(sorting_is_stable_and_ranks_count_from_it)
{
	struct item {
		uint64_t key, arrival;
	} items[1000];
	uint64_t seed = 2;

	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i] = (struct item){ (next_random(&seed) % 50 + 1) * 0x0100000000010001, i };
	assert_true(sort_by_key(items, ARRAY_SIZE(items), sizeof(items[0])));
	assert_int_equal(sorted_rank(items, ARRAY_SIZE(items), sizeof(items[0]), 0), 0);
	for (size_t i = 1; i < ARRAY_SIZE(items); i++) {
		assert_true(items[i - 1].key <= items[i].key);
		if (items[i - 1].key == items[i].key)
			assert_true(items[i - 1].arrival < items[i].arrival);
		else
			assert_int_equal(sorted_rank(items, ARRAY_SIZE(items), sizeof(items[0]),
						     items[i - 1].key),
					 i);
	}
}

TEST(equal_strings_are_interned_once)
{
	struct string_pool pool;

	string_pool_init(&pool);
	assert_ptr_equal(intern(&pool, "main"), intern_bytes(&pool, "main.c", 4));
	assert_ptr_not_equal(intern(&pool, "main"), intern(&pool, "main.c"));
	string_pool_deinit(&pool);
}

TEST(build_ids_match_whether_padded_or_not)
{
	const uint8_t bytes[BUILD_ID_MAX] = { 1, 2, 3, 4, 5, 6, 7, 8 };
	struct build_id exact = build_id_from((struct span){ bytes, 8 });
	struct build_id padded = build_id_from((struct span){ bytes, 20 });
	struct build_id shorter = build_id_from((struct span){ bytes, 7 });
	struct build_id zeros = build_id_from((struct span){ bytes + 8, 8 });

	assert_true(build_id_matches(&exact, &padded));
	assert_false(build_id_matches(&exact, &shorter));
	assert_false(build_id_matches(&zeros, &zeros));
}

struct counting_task {
	struct task task;
	uint32_t runs;
};

static void count_run(struct task *task, uint32_t thread)
{
	container_of(task, struct counting_task, task)->runs += thread < 4;
}

TEST(pool_runs_each_task_once)
{
	for (uint32_t threads = 1; threads <= 4; threads += 3) {
		struct pool *pool = pool_create(threads);
		struct counting_task tasks[100];

		for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
			tasks[i] = (struct counting_task){ .task.run = count_run };
			(i % 3 ? pool_submit : pool_submit_slow)(pool, &tasks[i].task);
		}
		for (size_t i = ARRAY_SIZE(tasks); i--;) {
			pool_wait(pool, &tasks[i].task);
			assert_int_equal(tasks[i].runs, 1);
		}
		pool_destroy(pool);
	}
}

struct sharing_task {
	struct task task;
	struct pool *pool;
	uint32_t runs[100];
};

static void count_part(void *context, size_t part)
{
	((struct sharing_task *)context)->runs[part]++;
}

static void share_parts(struct task *task, uint32_t thread)
{
	struct sharing_task *sharing = container_of(task, struct sharing_task, task);

	(void)thread;
	pool_share(sharing->pool, ARRAY_SIZE(sharing->runs), count_part, sharing);
}

TEST(tasks_share_their_parts_even_when_all_threads_do)
{
	struct sharing_task tasks[20];
	struct pool *pool = pool_create(4);

	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		tasks[i] = (struct sharing_task){ .task.run = share_parts, .pool = pool };
		pool_submit(pool, &tasks[i].task);
	}
	for (size_t i = 0; i < ARRAY_SIZE(tasks); i++) {
		pool_wait(pool, &tasks[i].task);
		for (size_t part = 0; part < ARRAY_SIZE(tasks[i].runs); part++)
			assert_int_equal(tasks[i].runs[part], 1);
	}
	pool_destroy(pool);
}
