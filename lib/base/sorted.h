/* Arrays of structures whose first member is a uint64_t key, such as an address. */
#pragma once

#include "base/util.h"

static inline uint64_t sorted_key(const void *items, size_t index, size_t item_size)
{
	uint64_t key;

	memcpy(&key, (const uint8_t *)items + index * item_size, sizeof(key));
	return key;
}

/* How many of the sorted items have a key of at most `key`. */
static inline size_t sorted_rank(const void *items, size_t count, size_t item_size, uint64_t key)
{
	size_t low = 0;

	if (!count)
		return 0;
	/* Written so that it compiles without branches: the keys are unpredictable. */
	for (size_t half; count > 1; count -= half) {
		half = count / 2;
		low = sorted_key(items, low + half, item_size) <= key ? low + half : low;
	}
	return low + (sorted_key(items, low, item_size) <= key);
}

/* A stable sort in linear time. False if memory ran out. */
MUST_CHECK bool sort_by_key(void *items, size_t count, size_t item_size);

#define vec_rank(vec, key) sorted_rank((vec)->data, (vec)->len, sizeof(*(vec)->data), key)
#define vec_sort_by_key(vec) sort_by_key((vec)->data, (vec)->len, sizeof(*(vec)->data))
