#include "machine/space.h"

#define MAX_ENTRIES 64

/* Recursion ends at the leaves, here and below. */
void space_destroy(struct space *space)
{
	for (uint32_t i = 0; space->is_inner && i < space->count; i++)
		space_put(space->entries[i].subtree);
	free(space);
}

static uint32_t rank_in(const struct space *node, uint64_t address)
{
	return (uint32_t)sorted_rank(node->entries, node->count, sizeof(struct mapping), address);
}

struct mapping_run space_run_from(const struct space *space, uint64_t address)
{
	while (space) {
		uint32_t rank = rank_in(space, address);

		rank -= rank && address < space->entries[rank - 1].end;
		if (rank == space->count)
			break;
		if (!space->is_inner)
			return (struct mapping_run){ &space->entries[rank],
						     &space->entries[space->count] };
		space = space->entries[rank].subtree;
	}
	return (struct mapping_run){ 0 };
}

/* With room for at least one more entry. NULL if memory ran out. */
static struct space *create_node(const struct mapping *entries, uint32_t count, bool is_inner,
				 uint64_t *copied)
{
	uint32_t capacity = count * 9 / 8 + 4;
	size_t size = sizeof(struct space) + capacity * sizeof(struct mapping);
	struct space *node = malloc(size);

	if (!node)
		return NULL;
	*node = (struct space){
		.references = 1, .count = count, .capacity = capacity, .is_inner = is_inner
	};
	memcpy(node->entries, entries, count * sizeof(*entries));
	*copied += size;
	return node;
}

/* Makes `*node` the caller's alone, with room for one more entry. */
static bool make_writable(struct space **node, uint64_t *copied)
{
	struct space *old = *node;

	if (old->references == 1 && old->count < old->capacity) {
		old->serial = 0;
		return true;
	}

	struct space *copy = create_node(old->entries, old->count, old->is_inner, copied);
	if (!copy)
		return false;
	for (uint32_t i = 0; copy->is_inner && i < copy->count; i++)
		space_get(copy->entries[i].subtree);
	space_put(old);
	*node = copy;
	return true;
}

static struct mapping entry_for(struct space *node)
{
	return (struct mapping){ .start = node->entries[0].start,
				 .end = node->entries[node->count - 1].end,
				 .subtree = node };
}

static void insert_entry(struct space *node, uint32_t index, struct mapping entry)
{
	memmove(&node->entries[index + 1], &node->entries[index],
		(node->count++ - index) * sizeof(entry));
	node->entries[index] = entry;
}

/* Brings an entry of a writable node up to date with its subtree, which is split if overfull. */
static bool settle_subtree(struct space *node, uint32_t index, uint64_t *copied)
{
	struct space *subtree = node->entries[index].subtree;

	if (subtree->count > MAX_ENTRIES) {
		uint32_t kept = subtree->count / 2;
		struct space *upper = create_node(&subtree->entries[kept], subtree->count - kept,
						  subtree->is_inner, copied);

		if (!upper)
			return false;
		subtree->count = kept;
		insert_entry(node, index + 1, entry_for(upper));
	}
	node->entries[index] = entry_for(subtree);
	return true;
}

/* It may leave `*node` overfull. */
static bool insert_below(struct space **node, struct mapping mapping, uint64_t *copied)
{
	if (!make_writable(node, copied))
		return false;

	uint32_t rank = rank_in(*node, mapping.start), index = rank ? rank - 1 : 0;
	if ((*node)->is_inner)
		return insert_below(&(*node)->entries[index].subtree, mapping, copied) &&
		       settle_subtree(*node, index, copied);
	insert_entry(*node, rank, mapping);
	return true;
}

/* `mapping` overlaps nothing. */
static bool insert(struct space **space, struct mapping mapping, uint64_t *copied)
{
	if (!*space) {
		*space = create_node(&mapping, 1, false, copied);
		return *space;
	}
	if (!insert_below(space, mapping, copied))
		return false;
	if ((*space)->count <= MAX_ENTRIES)
		return true;

	struct mapping whole = entry_for(*space);
	struct space *root = create_node(&whole, 1, true, copied);
	if (!root)
		return false;
	*space = root;
	return settle_subtree(root, 0, copied);
}

/* Removes the mapping at `start`. Nodes are never joined: one goes when it is empty. */
static bool erase(struct space **node, uint64_t start, uint64_t *copied)
{
	if (!make_writable(node, copied))
		return false;

	uint32_t index = rank_in(*node, start) - 1;
	struct mapping *entry = &(*node)->entries[index];
	if ((*node)->is_inner) {
		if (!erase(&entry->subtree, start, copied))
			return false;
		if (entry->subtree)
			return settle_subtree(*node, index, copied);
	}
	memmove(entry, entry + 1, (--(*node)->count - index) * sizeof(*entry));
	if (!(*node)->count) {
		free(*node);
		*node = NULL;
	}
	return true;
}

/* Leaves of `old` what lies outside `range`. */
static bool cut_out(struct space **space, struct mapping old, struct mapping range,
		    uint64_t *copied)
{
	struct mapping below = old, above = old;

	below.end = range.start;
	above.start = range.end;
	above.offset = mapping_offset_of(&old, range.end);
	return erase(space, old.start, copied) &&
	       (below.start >= below.end || insert(space, below, copied)) &&
	       (above.start >= above.end || insert(space, above, copied));
}

static bool covers_alike(const struct mapping *old, struct mapping new)
{
	return old->dso == new.dso && old->start <= new.start && old->end >= new.end &&
	       old->offset - old->start == new.offset - new.start;
}

bool space_map(struct space **space, struct mapping mapping, uint64_t *copied)
{
	const struct mapping *old = space_find_from(*space, mapping.start);

	if (mapping.start >= mapping.end || (old && covers_alike(old, mapping)))
		return true;
	for (; old && old->start < mapping.end; old = space_find_from(*space, mapping.start)) {
		if (!cut_out(space, *old, mapping, copied))
			return false;
	}
	return !mapping.dso || insert(space, mapping, copied);
}
