/*
 * A hash table of pointers to items that it does not own. A zeroed table is empty. The order of
 * iteration depends on addresses, so it must never reach the output.
 */
#pragma once

#include "base/hash.h"

struct table_slot {
	uint64_t hash;
	void *item; /* NULL in a free slot */
};

struct table {
	struct table_slot *slots;
	size_t capacity; /* 0 or a power of two */
	size_t count;
};

typedef bool table_match_fn(const void *item, const void *key);

/* The item with this hash that `match` accepts, or NULL. Without `match` the hash decides. */
static inline void *table_find(const struct table *table, uint64_t hash, table_match_fn *match,
			       const void *key)
{
	size_t mask = table->capacity - 1;

	if (!table->count)
		return NULL;
	for (size_t i = (size_t)hash & mask; table->slots[i].item; i = (i + 1) & mask) {
		if (table->slots[i].hash == hash && (!match || match(table->slots[i].item, key)))
			return table->slots[i].item;
	}
	return NULL;
}

/*
 * For a caller with many lookups ahead: the first a while
 * before each, the second a little later.
 */
static ALWAYS_INLINE void table_prefetch_slot(const struct table *table, uint64_t hash)
{
	prefetch(table->slots, ((size_t)hash & (table->capacity - 1)) * sizeof(struct table_slot),
		 1);
}

static ALWAYS_INLINE void table_prefetch_item(const struct table *table, uint64_t hash, size_t size)
{
	const void *item = table_find(table, hash, NULL, NULL);

	if (item)
		prefetch(item, 0, size + CACHE_LINE - 1);
}

/* Adds an item that is not there yet. False if memory ran out. */
MUST_CHECK bool table_insert(struct table *table, uint64_t hash, void *item);

/* Removes this very item, if it is there. */
void table_remove(struct table *table, uint64_t hash, const void *item);

/* Puts `other` in the place of this very item; NULL only removes it. */
void table_replace(struct table *table, uint64_t hash, const void *item, void *other);

void table_deinit(struct table *table);

/* For tables keyed by one integer. */
static inline void *table_get(const struct table *table, uint64_t key)
{
	return table_find(table, hash_u64(key), NULL, NULL);
}

MUST_CHECK static inline bool table_put(struct table *table, uint64_t key, void *item)
{
	return table_insert(table, hash_u64(key), item);
}

/* The same, unless the key has an item already. */
MUST_CHECK static inline bool table_put_if_new(struct table *table, uint64_t key, void *item)
{
	return table_get(table, key) || table_put(table, key, item);
}

/* The first used slot from index `from` on, or NULL. */
struct table_slot *table_next(const struct table *table, size_t from);

#define table_for_each(slot, table)                                                                \
	for (struct table_slot *slot = table_next(table, 0); slot;                                 \
	     slot = table_next(table, (size_t)(slot - (table)->slots) + 1))
