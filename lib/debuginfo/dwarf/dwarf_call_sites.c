/* The tail calls among a function's call sites, in the forms of DWARF 5 and of GNU before it. */
#include "debuginfo/dwarf/dwarf_index.h"

static bool has_flag(Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	bool is_set;

	return dwarf_formflag(dwarf_attr(die, name, &attribute), &is_set) == 0 && is_set;
}

/* 0 unless the DIE has the attribute. */
static uint64_t address_of(const struct dwarf_index *index, Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	Dwarf_Addr address;

	return dwarf_formaddr(dwarf_attr(die, name, &attribute), &address) == 0
		       ? address - index->image->debug_base
		       : 0;
}

static bool add_call(const struct dwarf_index *index, Dwarf_Die *site, struct tail_calls *calls)
{
	uint64_t start = address_of(index, site, DW_AT_call_pc),
		 end = address_of(index, site, DW_AT_call_return_pc) |
		       address_of(index, site, DW_AT_low_pc);

	calls->is_complete &= start || end;
	return vec_push(&calls->list, (struct tail_call){ start ? start : end, !start });
}

/* Recursion ends at MAX_DIE_DEPTH. */
static bool add_calls_in(struct dwarf_index *index, Dwarf_Die *parent, uint32_t depth,
			 struct tail_calls *calls)
{
	Dwarf_Die die;

	calls->is_complete &= depth < MAX_DIE_DEPTH;
	if (depth == MAX_DIE_DEPTH || dwarf_checked(index, dwarf_child(parent, &die)) != 0)
		return true;
	do {
		int tag = dwarf_tag(&die);

		if ((has_flag(&die, DW_AT_call_tail_call) || has_flag(&die, DW_AT_GNU_tail_call)) &&
		    !add_call(index, &die, calls))
			return false;
		if ((is_block_tag(tag) || tag == DW_TAG_inlined_subroutine) &&
		    !add_calls_in(index, &die, depth + 1, calls))
			return false;
	} while (dwarf_checked(index, dwarf_siblingof(&die, &die)) == 0);
	return true;
}

/* Of a function in several parts, compilers list the one with the entry first. */
bool dwarf_list_tail_calls(struct dwarf_index *index, struct unit *unit, Dwarf_Die *function,
			   struct tail_calls *calls)
{
	code_ranges ranges = { 0 };
	bool allocated = dwarf_add_ranges(index, unit, function, 0, &ranges);

	calls->entry = ranges.len ? ranges.data[0].start - index->image->debug_base : 0;
	calls->is_complete = has_flag(function, DW_AT_call_all_calls) ||
			     has_flag(function, DW_AT_call_all_tail_calls) ||
			     has_flag(function, DW_AT_GNU_all_call_sites) ||
			     has_flag(function, DW_AT_GNU_all_tail_call_sites);
	vec_free(&ranges);
	return allocated && add_calls_in(index, function, 0, calls);
}
