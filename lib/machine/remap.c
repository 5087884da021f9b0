#include "machine/remap.h"

#define REMAPPED_PAGE_SIZE (2 * MIB)

static bool is_on_huge_pages(const struct mapping *mapping)
{
	return (mapping->start | mapping->end) % REMAPPED_PAGE_SIZE == 0;
}

/* A library may have been unloaded, which leaves no record, so there the pages must lie inside. */
static bool survives(const struct mapping *old, const struct mapping *new,
		     const struct dso *program)
{
	enum code_kind kind = old->dso->identity.kind;

	if (kind == CODE_JITTED || (kind == CODE_FILE && old->dso->is_windows) ||
	    (kind == CODE_ANONYMOUS && !new->dso))
		return true;
	if (kind != CODE_FILE || !is_on_huge_pages(new))
		return false;
	return old->dso == program || (old->start <= new->start && old->end >= new->end);
}

static struct mapping part_of(struct mapping whole, uint64_t start, uint64_t end)
{
	return (struct mapping){ start, end, whole.offset + (start - whole.start),
				 .dso = whole.dso };
}

bool map_anonymous(struct space **space, struct mapping mapping, const struct dso *program,
		   uint64_t *copied)
{
	uint64_t open_from = mapping.start;

	for (uint64_t address = mapping.start; address < mapping.end;) {
		const struct mapping *next = space_find_from(*space, address);

		if (!next || next->start >= mapping.end)
			break;

		struct mapping old = *next;
		address = old.end;
		if (!survives(&old, &mapping, program))
			continue;
		if (!space_map(space, part_of(mapping, open_from, old.start), copied))
			return false;
		open_from = old.end;
	}
	return space_map(space, part_of(mapping, open_from, mapping.end), copied);
}

bool is_moved_code(const struct space *space, struct mapping mapping, const struct dso *program)
{
	const struct mapping *old = space_find(space, mapping.start);

	return old && old->dso->identity.kind == CODE_FILE && !old->dso->is_windows &&
	       survives(old, &mapping, program);
}

bool map_file(struct space **space, struct mapping mapping, uint64_t *copied)
{
	const struct mapping *hole = space_find(*space, mapping.start - 1);

	if (hole && hole->end == mapping.start && hole->dso->identity.kind == CODE_ANONYMOUS &&
	    is_on_huge_pages(hole)) {
		const struct mapping *before = space_find(*space, hole->start - 1);

		if (before && before->dso == mapping.dso &&
		    before->offset - before->start == mapping.offset - mapping.start)
			mapping = part_of(*before, before->start, mapping.end);
	}
	return space_map(space, mapping, copied);
}
