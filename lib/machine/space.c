#include "machine/space.h"

/* A smaller space is simply copied, which keeps its lookups to one search. */
#define SMALLEST_BASE 256

/* A space has at most one mapping of its own for so many of its base. */
#define BASE_RATIO 8

static const struct mapping *find_own_from(const struct space *space, uint64_t address)
{
	size_t rank =
		space ? sorted_rank(space->mappings, space->count, sizeof(struct mapping), address)
		      : 0;

	rank -= rank && address < space->mappings[rank - 1].end;
	return space && rank < space->count ? &space->mappings[rank] : NULL;
}

const struct mapping *space_find_from(const struct space *space, uint64_t address)
{
	const struct mapping *own = find_own_from(space, address),
			     *shared = space ? find_own_from(space->base, address) : NULL;

	return !own || (shared && shared->start < own->start) ? shared : own;
}

/* NULL if memory ran out. */
static struct space *create_space(size_t count, uint64_t *copied)
{
	size_t capacity = count * 9 / 8 + 4,
	       size = sizeof(struct space) + capacity * sizeof(struct mapping);
	struct space *space = malloc(size);

	if (space)
		*space = (struct space){ .references = 1, .capacity = capacity };
	*copied += size;
	return space;
}

/* Makes `*space` the caller's alone, with room for `count` mappings of its own. */
static bool make_writable(struct space **space, size_t count, uint64_t *copied)
{
	struct space *old = *space;

	if (old && old->references == 1 && count <= old->capacity)
		return true;

	struct space *copy = create_space((size_t)max_u64(count, old ? old->count : 0), copied);
	if (!copy)
		return false;
	if (old) {
		copy->count = old->count;
		copy->base = space_get(old->base);
		memcpy(copy->mappings, old->mappings, old->count * sizeof(struct mapping));
	}
	space_put(old);
	*space = copy;
	return true;
}

/* Replaces a space that has a base by an equal one without. */
static bool flatten(struct space **space, uint64_t *copied)
{
	const struct space *old = *space, *base = old->base;
	struct space *flat = create_space(old->count + base->count, copied);

	if (!flat)
		return false;
	for (size_t own = 0, shared = 0; own < old->count || shared < base->count;) {
		bool takes_own = shared == base->count ||
				 (own < old->count &&
				  old->mappings[own].start < base->mappings[shared].start);

		flat->mappings[flat->count++] =
			takes_own ? old->mappings[own++] : base->mappings[shared++];
	}
	space_put(*space);
	*space = flat;
	return true;
}

static bool overlaps(const struct space *space, struct mapping range)
{
	const struct mapping *next = find_own_from(space, range.start);

	return next && next->start < range.end;
}

/*
 * Sees to it that `range` overlaps nothing in a base, and
 * makes one where that saves a large copy.
 */
static bool choose_base(struct space **space, struct mapping range, uint64_t *copied)
{
	struct space *old = *space;

	if (old->base)
		return (!overlaps(old->base, range) &&
			old->count < old->base->count / BASE_RATIO) ||
		       flatten(space, copied);
	if (old->references == 1 || old->count < SMALLEST_BASE || !range.dso ||
	    overlaps(old, range))
		return true;

	struct space *layer = create_space(0, copied);
	if (!layer)
		return false;
	layer->base = old;
	*space = layer;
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
	const struct mapping *same = space_find(*space, mapping.start);
	struct mapping pieces[3];
	size_t first, end, count = 0;

	if (mapping.start >= mapping.end || (same && covers_alike(same, mapping)))
		return true;
	if (*space && !choose_base(space, mapping, copied))
		return false;

	const struct space *old = *space;
	find_overlap(old, mapping, &first, &end);
	if (first == end && !mapping.dso)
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
