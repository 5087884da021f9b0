/*
 * The executable mappings of a process, or of the kernel, at one moment.
 *
 * A space that is shared never changes: a change makes a copy. So a worker can hold the version
 * that its sample saw while the reader moves on. Only the reading thread counts references. NULL is
 * the empty space.
 *
 * A large space is not copied for a mapping that overlaps none of its own. It becomes the base of a
 * small one, so that the children of a process, and its versions, share what they have in common.
 */
#pragma once

#include "base/sorted.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in `dso`, of `start` */
	struct dso *dso;
};

static inline uint64_t mapping_offset_of(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

struct space {
	size_t references;
	uint64_t serial;    /* of these contents, from their first sample on; 0 before */
	struct space *base; /* NULL, or one without a base whose mappings overlap none of these */
	size_t count, capacity;
	struct mapping mappings[]; /* sorted and disjoint */
};

static inline struct space *space_get(struct space *space)
{
	if (space)
		space->references++;
	return space;
}

static inline void space_put(struct space *space)
{
	while (space && --space->references == 0) {
		struct space *base = space->base;

		free(space);
		space = base;
	}
}

static inline const struct mapping *space_find(const struct space *space, uint64_t address)
{
	for (; space; space = space->base) {
		size_t rank =
			sorted_rank(space->mappings, space->count, sizeof(struct mapping), address);

		if (likely(rank && address < space->mappings[rank - 1].end))
			return &space->mappings[rank - 1];
	}
	return NULL;
}

/* The mapping that holds `address`, or else the next one. */
const struct mapping *space_find_from(const struct space *space, uint64_t address);

/* In no particular order. The space must not change meanwhile. */
#define space_for_each(item, whole)                                                                \
	for (const struct space *layer = (whole); layer; layer = layer->base)                      \
		for (const struct mapping *item = layer->mappings;                                 \
		     item < layer->mappings + layer->count; item++)

/*
 * Puts `mapping` in place of whatever it overlaps; without a dso it only clears its range. Adds the
 * size of any copy to `*copied`. False if memory ran out.
 */
MUST_CHECK bool space_map(struct space **space, struct mapping mapping, uint64_t *copied);
