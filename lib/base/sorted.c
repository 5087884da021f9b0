#include "base/sorted.h"

#define DIGIT_BITS 8
#define DIGIT_VALUES (1U << DIGIT_BITS)

struct keyed_index {
	uint64_t key;
	size_t index;
};

static size_t digit_of(uint64_t key, uint32_t shift)
{
	return (key >> shift) & (DIGIT_VALUES - 1);
}

static void sort_by_digit(const struct keyed_index *from, struct keyed_index *to, size_t count,
			  uint32_t shift)
{
	size_t starts[DIGIT_VALUES + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		starts[digit_of(from[i].key, shift) + 1]++;
	for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[digit_of(from[i].key, shift)]++] = from[i];
}

/* Sorts `keys` with the help of `spare`, and returns whichever holds the result. */
static struct keyed_index *radix_sort(struct keyed_index *keys, struct keyed_index *spare,
				      size_t count)
{
	uint64_t varying = 0;

	for (size_t i = 1; i < count; i++)
		varying |= keys[i].key ^ keys[0].key;
	for (uint32_t shift = 0; shift < 64; shift += DIGIT_BITS) {
		struct keyed_index *sorted = spare;

		if (!digit_of(varying, shift))
			continue;
		sort_by_digit(keys, sorted, count, shift);
		spare = keys;
		keys = sorted;
	}
	return keys;
}

static bool is_sorted(const void *items, size_t count, size_t item_size)
{
	for (size_t i = 1; i < count; i++) {
		if (sorted_key(items, i - 1, item_size) > sorted_key(items, i, item_size))
			return false;
	}
	return true;
}

bool sort_by_key(void *items, size_t count, size_t item_size)
{
	if (count < 2 || is_sorted(items, count, item_size))
		return true;

	struct keyed_index *keys = calloc(count, 2 * sizeof(*keys));
	uint8_t *original = reallocarray(NULL, count, item_size);
	bool allocated = keys && original;

	if (allocated) {
		for (size_t i = 0; i < count; i++)
			keys[i] = (struct keyed_index){ sorted_key(items, i, item_size), i };
		memcpy(original, items, count * item_size);

		const struct keyed_index *order = radix_sort(keys, keys + count, count);
		for (size_t i = 0; i < count; i++)
			memcpy((uint8_t *)items + i * item_size,
			       original + order[i].index * item_size, item_size);
	}
	free(keys);
	free(original);
	return allocated;
}
