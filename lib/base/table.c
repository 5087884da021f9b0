#include "base/table.h"

#include "base/pages.h"

#define FIRST_CAPACITY 16

static void place(struct table_slot *slots, size_t capacity, struct table_slot slot)
{
	size_t i = (size_t)slot.hash & (capacity - 1);

	while (slots[i].item)
		i = (i + 1) & (capacity - 1);
	slots[i] = slot;
}

static bool grow(struct table *table)
{
	size_t capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
	struct table_slot *slots = allocate_slots(capacity, sizeof(*slots));

	if (!slots)
		return false;
	for (size_t i = 0; i < table->capacity; i++) {
		if (table->slots[i].item)
			place(slots, capacity, table->slots[i]);
	}
	free(table->slots);
	table->slots = slots;
	table->capacity = capacity;
	return true;
}

bool table_insert(struct table *table, uint64_t hash, void *item)
{
	if (table->count >= table->capacity / 4 * 3 && !grow(table))
		return false;
	place(table->slots, table->capacity, (struct table_slot){ hash, item });
	table->count++;
	return true;
}

void table_remove(struct table *table, uint64_t hash, const void *item)
{
	size_t mask = table->capacity - 1, hole = (size_t)hash & mask;

	if (!table->count || !item)
		return;
	for (; table->slots[hole].item != item; hole = (hole + 1) & mask) {
		if (!table->slots[hole].item)
			return;
	}
	/* Pull back each later item whose search would otherwise end at the hole. */
	for (size_t i = (hole + 1) & mask; table->slots[i].item; i = (i + 1) & mask) {
		if (((i - (size_t)table->slots[i].hash) & mask) >= ((i - hole) & mask)) {
			table->slots[hole] = table->slots[i];
			hole = i;
		}
	}
	table->slots[hole].item = NULL;
	table->count--;
}

void table_replace(struct table *table, uint64_t hash, const void *item, void *other)
{
	size_t mask = table->capacity - 1;

	if (!other || !table->count) {
		table_remove(table, hash, item);
		return;
	}
	for (size_t i = (size_t)hash & mask; table->slots[i].item; i = (i + 1) & mask) {
		if (table->slots[i].item == item)
			table->slots[i].item = other;
	}
}

struct table_slot *table_next(const struct table *table, size_t from)
{
	for (size_t i = from; i < table->capacity; i++) {
		if (table->slots[i].item)
			return &table->slots[i];
	}
	return NULL;
}

void table_deinit(struct table *table)
{
	free(table->slots);
	*table = (struct table){ 0 };
}
