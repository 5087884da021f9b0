/* The indexes of one unit. */
#include "base/sorted.h"
#include "debuginfo/dwarf/dwarf_index.h"

int dwarf_checked(struct dwarf_index *index, int result)
{
	if (result < 0 && !index->damage)
		index->damage = dwarf_file_error();
	return result;
}

struct unit *dwarf_unit_of(struct dwarf_index *index, Dwarf_Die *die)
{
	struct unit *unit = table_get(&index->units_by_handle, (uintptr_t)die->cu);

	if (unit)
		return unit;
	unit = calloc(1, sizeof(*unit));
	if (!unit || !vec_push(&index->units, unit)) {
		free(unit);
		return NULL;
	}
	dwarf_diecu(die, &unit->die, NULL, NULL);
	unit->root = unit->die;
	return table_put(&index->units_by_handle, (uintptr_t)die->cu, unit) ? unit : NULL;
}

void dwarf_unit_destroy(struct unit *unit)
{
	dwarf_split_destroy(unit->split);
	unit_layout_deinit(&unit->layout);
	vec_free(&unit->function_ranges);
	vec_free(&unit->call_ranges);
	vec_free(&unit->instances);
	vec_free(&unit->scopes);
	vec_free(&unit->first_lines);
	vec_free(&unit->rows);
	vec_free(&unit->sequences);
	free(unit);
}

bool dwarf_add_ranges(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die, uint32_t owner,
		      code_ranges *ranges)
{
	Dwarf_Addr base = 0, start, end;

	for (ptrdiff_t next = 0;;) {
		next = unit && unit->split
			       ? dwarf_split_ranges(unit->split, die, next, &base, &start, &end)
			       : dwarf_ranges(die, next, &base, &start, &end);
		if (next <= 0) {
			dwarf_checked(index, (int)next);
			return true;
		}
		if (!is_discarded(index, start, end) &&
		    !vec_push(ranges, (struct code_range){ start, end, owner }))
			return false;
	}
}

static bool may_hold_functions(const struct abbreviation *abbreviation)
{
	switch (abbreviation->tag) {
	case DW_TAG_subprogram:
		return !abbreviation->is_declaration;
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_lexical_block:
		return !abbreviation->has_signature;
	default:
		return false;
	}
}

struct unit_walk {
	struct dwarf_index *index;
	struct unit *unit;
	struct die_reader reader;
};

/* Whether `parent` has children, at which the walk then stands. */
static bool enter(struct unit_walk *walk, const Dwarf_Die *parent)
{
	struct die_outline outline;

	walk->reader = die_reader_at(&walk->unit->layout, parent);
	return die_reader_next(&walk->reader, &outline) && outline.abbreviation->has_children;
}

static void note_damage(const struct unit_walk *walk)
{
	if (!cursor_ok(&walk->reader.bytes) && !walk->index->damage)
		walk->index->damage =
			error_new(ERROR_FORMAT, "cannot read its DWARF: a unit is damaged");
}

static bool add_instance(const struct unit_walk *walk, const struct die_outline *outline,
			 code_ranges *ranges)
{
	struct unit *unit = walk->unit;
	Dwarf_Die die = { .addr = (void *)(uintptr_t)outline->start, .cu = unit->root.cu };

	return !outline->abbreviation->has_code ||
	       (dwarf_add_ranges(walk->index, unit, &die, (uint32_t)unit->instances.len, ranges) &&
		vec_push(&unit->instances, (struct instance){ .die = die }));
}

/* Indexes the children of the DIE at `start`, which is a scope. Recursion ends at MAX_DIE_DEPTH. */
static bool index_scope(struct unit_walk *walk, uint64_t start, uint32_t outer, uint32_t depth)
{
	struct unit *unit = walk->unit;
	uint32_t self = (uint32_t)unit->scopes.len;

	if (!vec_push(&unit->scopes, (struct scope){ start, 0, outer }))
		return false;
	for (struct die_outline die; die_reader_next(&walk->reader, &die);) {
		const struct abbreviation *abbreviation = die.abbreviation;

		if (abbreviation->tag == DW_TAG_subprogram &&
		    !add_instance(walk, &die, &unit->function_ranges))
			return false;
		if (!abbreviation->has_children)
			continue;
		if (!may_hold_functions(abbreviation) || depth == MAX_DIE_DEPTH)
			die_reader_skip_children(&walk->reader, &die);
		else if (!index_scope(walk, (uintptr_t)die.start, self, depth + 1))
			return false;
	}
	unit->scopes.data[self].end = (uintptr_t)walk->reader.bytes.position;
	return true;
}

bool dwarf_index_unit(struct dwarf_index *index, struct unit *unit)
{
	struct unit_walk walk = { .index = index, .unit = unit };

	if (unit->is_indexed)
		return true;
	unit->is_indexed = true;
	if (!unit_layout_read(&unit->layout, &unit->root, index->image->big_endian) ||
	    (enter(&walk, &unit->root) &&
	     !index_scope(&walk, position_of(&unit->root), NO_SCOPE, 0)))
		return false;
	note_damage(&walk);
	return vec_sort_by_key(&unit->function_ranges);
}

static bool index_calls_in(struct unit_walk *walk)
{
	struct die_outline die;

	for (size_t depth = 1; depth;) {
		if (!die_reader_next(&walk->reader, &die)) {
			depth--;
			continue;
		}
		if (die.abbreviation->tag == DW_TAG_inlined_subroutine &&
		    !add_instance(walk, &die, &walk->unit->call_ranges))
			return false;
		if (is_block_tag((int)die.abbreviation->tag))
			depth += die.abbreviation->has_children;
		else
			die_reader_skip_children(&walk->reader, &die);
	}
	return true;
}

bool dwarf_index_calls(struct dwarf_index *index, struct unit *unit, uint32_t instance)
{
	struct instance caller = unit->instances.data[instance]; /* a copy, as the list will grow */
	struct unit_walk walk = { .index = index, .unit = unit };

	if (caller.has_calls)
		return true;
	caller.first_range = (uint32_t)unit->call_ranges.len;
	caller.has_calls = !enter(&walk, &caller.die) || index_calls_in(&walk);
	note_damage(&walk);
	caller.range_count = (uint32_t)unit->call_ranges.len - caller.first_range;
	unit->instances.data[instance] = caller;
	return caller.has_calls;
}
