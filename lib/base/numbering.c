#include "base/numbering.h"

struct wanted_pair {
	const struct numbering *numbering;
	struct numbered pair;
};

/* The items of the table are numbers plus one. */
static bool is_same_pair(const void *item, const void *key)
{
	const struct wanted_pair *wanted = key;
	const struct numbered *pair = &wanted->numbering->pairs.data[(uintptr_t)item - 1];

	return pair->first == wanted->pair.first && pair->second == wanted->pair.second;
}

uint32_t known_pair(const struct numbering *numbering, uintptr_t first, uintptr_t second)
{
	struct wanted_pair wanted = { numbering, { first, second } };
	void *found = table_find(&numbering->table, hash_mix(first, second), is_same_pair, &wanted);

	return (uint32_t)((uintptr_t)found - 1);
}

uint32_t number_pair(struct numbering *numbering, uintptr_t first, uintptr_t second)
{
	uint32_t found = known_pair(numbering, first, second);

	if (found != NO_NUMBER)
		return found;
	if (vec_push(&numbering->pairs, (struct numbered){ first, second }) &&
	    table_insert(&numbering->table, hash_mix(first, second),
			 (void *)(uintptr_t)numbering->pairs.len))
		return (uint32_t)(numbering->pairs.len - 1);
	numbering->failed = true;
	return 0;
}

bool numbering_deinit(struct numbering *numbering)
{
	bool was_whole = !numbering->failed;

	vec_free(&numbering->pairs);
	table_deinit(&numbering->table);
	*numbering = (struct numbering){ 0 };
	return was_whole;
}
