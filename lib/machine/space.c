#include "machine/space.h"

/* Makes `*space` the caller's alone, with room for `count` mappings. */
static bool make_writable(struct space **space, size_t count, uint64_t *copied)
{
	struct space *old = *space;

	if (old && old->references == 1 && count <= old->capacity)
		return true;

	size_t old_count = old ? old->count : 0;
	size_t capacity = (size_t)max_u64(count, old_count) * 9 / 8 + 4;
	size_t size = sizeof(*old) + capacity * sizeof(struct mapping);
	struct space *copy = malloc(size);
	if (!copy)
		return false;
	*copy = (struct space){ .references = 1, .count = old_count, .capacity = capacity };
	if (old_count)
		memcpy(copy->mappings, old->mappings, old_count * sizeof(struct mapping));
	space_put(old);
	*space = copy;
	*copied += size;
	return true;
}

/* The indices of the mappings that overlap `range`, or where it would go. */
static void find_overlap(const struct space *space, struct mapping range, size_t *first_ret,
			 size_t *end_ret)
{
	*end_ret = space ? sorted_rank(space->mappings, space->count, sizeof(struct mapping),
				       range.end - 1)
			 : 0;
	*first_ret = *end_ret;
	while (*first_ret && space->mappings[*first_ret - 1].end > range.start)
		--*first_ret;
}

static bool covers_alike(const struct mapping *old, struct mapping new)
{
	return old->dso == new.dso && old->start <= new.start && old->end >= new.end &&
	       old->offset - old->start == new.offset - new.start;
}

bool space_map(struct space **space, struct mapping mapping, uint64_t *copied)
{
	const struct space *old = *space;
	struct mapping pieces[3];
	size_t first, end, count = 0;

	if (mapping.start >= mapping.end)
		return true;
	find_overlap(old, mapping, &first, &end);
	if (first == end ? !mapping.dso : covers_alike(&old->mappings[first], mapping))
		return true;

	if (first < end && old->mappings[first].start < mapping.start) {
		pieces[count] = old->mappings[first];
		pieces[count++].end = mapping.start;
	}
	if (mapping.dso)
		pieces[count++] = mapping;
	if (first < end && old->mappings[end - 1].end > mapping.end) {
		pieces[count] = old->mappings[end - 1];
		pieces[count].offset += mapping.end - pieces[count].start;
		pieces[count++].start = mapping.end;
	}

	size_t after = old ? old->count - end : 0;
	if (!make_writable(space, first + count + after, copied))
		return false;
	memmove(&(*space)->mappings[first + count], &(*space)->mappings[end],
		after * sizeof(mapping));
	memcpy(&(*space)->mappings[first], pieces, count * sizeof(mapping));
	(*space)->count = first + count + after;
	(*space)->serial = 0;
	return true;
}
