/*
 * The executable mappings of a process, or of the kernel, at one moment.
 *
 * A space that is shared never changes: a change makes a copy. So a worker can hold the version
 * that its sample saw while the reader moves on. Only the reading thread counts references. NULL is
 * the empty space.
 *
 * A space is a B-tree, and a change copies only the nodes on its way down. So the children of a
 * process, and its versions, share what they have in common. Most spaces are one leaf.
 */
#pragma once

#include "base/sorted.h"

struct mapping {
	uint64_t start, end;
	uint64_t offset; /* in `dso`, of `start` */
	union {
		struct dso *dso;
		struct space *subtree; /* in an inner node, where the range is that of all below */
	};
};

static inline uint64_t mapping_offset_of(const struct mapping *mapping, uint64_t address)
{
	return address - mapping->start + mapping->offset;
}

struct space {
	size_t references;
	uint64_t serial; /* of these contents, from their first sample on; 0 before */
	uint32_t count, capacity;
	bool is_inner;
	struct mapping entries[]; /* sorted and disjoint; at least one */
};

static inline struct space *space_get(struct space *space)
{
	if (space)
		space->references++;
	return space;
}

/* For space_put(). */
void space_destroy(struct space *space);

static inline void space_put(struct space *space)
{
	if (space && --space->references == 0)
		space_destroy(space);
}

/* The last mapping that starts at or below `address`. */
static inline const struct mapping *space_find_before(const struct space *space, uint64_t address)
{
	while (space) {
		size_t rank =
			sorted_rank(space->entries, space->count, sizeof(struct mapping), address);

		if (unlikely(!rank))
			break;
		if (likely(!space->is_inner))
			return &space->entries[rank - 1];
		space = space->entries[rank - 1].subtree;
	}
	return NULL;
}

static inline const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct mapping *mapping = space_find_before(space, address);

	return likely(mapping && address < mapping->end) ? mapping : NULL;
}

struct mapping_run {
	const struct mapping *first, *end; /* NULL if there is none */
};

/* The mapping that holds `address`, or else the next one, and some that follow it. */
struct mapping_run space_run_from(const struct space *space, uint64_t address);

static inline const struct mapping *space_find_from(const struct space *space, uint64_t address)
{
	return space_run_from(space, address).first;
}

/* By address. The space must not change meanwhile, and `break` does not leave the loop. */
#define space_for_each(item, space)                                                                \
	for (struct mapping_run run = space_run_from(space, 0); run.first;                         \
	     run = space_run_from(space, run.end[-1].end))                                         \
		for (const struct mapping *item = run.first; item < run.end; item++)

/*
 * Puts `mapping` in place of whatever it overlaps; without a dso it only clears its range. Adds the
 * size of any copy to `*copied`. False if memory ran out.
 */
MUST_CHECK bool space_map(struct space **space, struct mapping mapping, uint64_t *copied);
