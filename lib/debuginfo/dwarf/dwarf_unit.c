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

static bool may_hold_functions(int tag)
{
	switch (tag) {
	case DW_TAG_subprogram:
	case DW_TAG_namespace:
	case DW_TAG_module:
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_lexical_block:
		return true;
	default:
		return false;
	}
}

static bool add_instance(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die,
			 code_ranges *ranges)
{
	if (!dwarf_hasattr(die, DW_AT_low_pc) && !dwarf_hasattr(die, DW_AT_ranges))
		return true;
	return dwarf_add_ranges(index, unit, die, (uint32_t)unit->instances.len, ranges) &&
	       vec_push(&unit->instances, (struct instance){ .die = *die });
}

/* Indexes what is inside `parent`, which becomes a scope. Recursion ends at MAX_DIE_DEPTH. */
static bool index_scope(struct dwarf_index *index, struct unit *unit, Dwarf_Die *parent,
			uint32_t outer, uint32_t depth)
{
	uint32_t self = (uint32_t)unit->scopes.len;
	uint64_t last = 0;
	Dwarf_Die die;

	if (depth == MAX_DIE_DEPTH || dwarf_checked(index, dwarf_child(parent, &die)) != 0)
		return true;
	if (!vec_push(&unit->scopes, (struct scope){ position_of(parent), 0, outer }))
		return false;
	do {
		int tag = dwarf_tag(&die);

		last = position_of(&die);
		if (tag == DW_TAG_subprogram &&
		    !add_instance(index, unit, &die, &unit->function_ranges))
			return false;
		if (may_hold_functions(tag) &&
		    !dwarf_hasattr(&die, tag == DW_TAG_subprogram ? DW_AT_declaration
								  : DW_AT_signature) &&
		    !index_scope(index, unit, &die, self, depth + 1))
			return false;
	} while (dwarf_checked(index, dwarf_siblingof(&die, &die)) == 0);
	/* The scopes from here on are all inside this one, and the last of them ends latest. */
	for (uint32_t inner = (uint32_t)unit->scopes.len - 1; inner != self;
	     inner = unit->scopes.data[inner].parent)
		last = max_u64(last, unit->scopes.data[inner].last);
	unit->scopes.data[self].last = last;
	return true;
}

bool dwarf_index_unit(struct dwarf_index *index, struct unit *unit)
{
	if (unit->is_indexed)
		return true;
	unit->is_indexed = true;
	return index_scope(index, unit, &unit->root, NO_SCOPE, 0) &&
	       vec_sort_by_key(&unit->function_ranges);
}

/* Recursion ends at MAX_DIE_DEPTH. */
static bool index_calls_in(struct dwarf_index *index, struct unit *unit, Dwarf_Die *parent,
			   uint32_t depth)
{
	Dwarf_Die die;

	if (depth == MAX_DIE_DEPTH || dwarf_checked(index, dwarf_child(parent, &die)) != 0)
		return true;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine &&
		    !add_instance(index, unit, &die, &unit->call_ranges))
			return false;
		if (is_block_tag(tag) && !index_calls_in(index, unit, &die, depth + 1))
			return false;
	} while (dwarf_checked(index, dwarf_siblingof(&die, &die)) == 0);
	return true;
}

bool dwarf_index_calls(struct dwarf_index *index, struct unit *unit, uint32_t instance)
{
	struct instance caller = unit->instances.data[instance]; /* a copy, as the list will grow */

	if (caller.has_calls)
		return true;
	caller.first_range = (uint32_t)unit->call_ranges.len;
	caller.has_calls = index_calls_in(index, unit, &caller.die, 0);
	caller.range_count = (uint32_t)unit->call_ranges.len - caller.first_range;
	unit->instances.data[instance] = caller;
	return caller.has_calls;
}
