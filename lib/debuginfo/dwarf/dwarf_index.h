/*
 * What the files of the DWARF reader share. libdw's own searches walk a whole unit for each
 * address, so this keeps sorted indexes, and builds each only when an address first needs it: of
 * the units, of a unit's functions, and of the calls that are inlined at each level.
 */
#pragma once

#include <dwarf.h>

#include "debuginfo/dwarf/dwarf.h"
#include "format/dwarf/die_reader.h"

#define MAX_DIE_DEPTH 500
#define NO_SCOPE UINT32_MAX

struct code_range {
	uint64_t start, end;
	uint32_t owner; /* an index into whatever list the ranges are of */
};

typedef VEC(struct code_range) code_ranges;

/* The code of a function: out of line, or inlined into another. */
struct instance {
	Dwarf_Die die;
	/* Then the unit's `call_ranges` from `first_range` on are of the calls in it. */
	bool has_calls;
	uint32_t first_range, range_count;
};

/* A DIE that others may be declared in. */
struct scope {
	uint64_t start, end; /* the positions of itself, and of what follows its children */
	uint32_t parent;
};

/* The lowest line of any code of an inlined function. */
struct first_line {
	uint64_t origin; /* the position of its abstract instance */
	const char *file;
	uint32_t line;
};

struct line_row {
	uint64_t address;
	uint32_t line, file;
};

/* Rows of rising addresses. */
struct line_sequence {
	uint64_t start, end;
	size_t first_row, row_count;
};

struct unit {
	Dwarf_Die die;	/* in the file that has the line table */
	Dwarf_Die root; /* of its tree: the same, unless that is split off */
	struct split_unit *split;
	bool is_indexed;
	struct unit_layout layout; /* of its tree */
	VEC(struct instance) instances;
	code_ranges function_ranges, call_ranges; /* their owners are instances */
	VEC(struct scope) scopes;
	VEC(struct first_line) first_lines; /* by origin; see dwarf_declaration.c */
	bool has_first_lines;

	VEC(struct line_row) rows;
	VEC(struct line_sequence) sequences; /* by address */
	bool has_lines;
};

/* An entry of a line table that an address has led to. */
struct named_file {
	const char *path; /* interned */
	struct checksum checksum;
};

struct dwarf_index {
	struct source_index base;
	struct image *image;
	const struct naming *naming;
	struct companions *companions;
	struct image *shared_image;
	struct dwarf_file file, shared;
	bool is_loaded; /* or that has failed */
	bool has_sought_package;
	struct image *package;

	VEC(struct unit *) units;
	struct table units_by_handle;
	code_ranges unit_ranges;
	struct table names;	      /* interned, by the position of their DIE */
	struct table paths;	      /* interned, by their unit and number */
	struct table declarations;    /* by the position of their DIE */
	struct table declaring_files; /* by their unit and number */
	VEC(struct named_file) named_files;
	struct error *damage; /* the first that was met and not yet reported */
};

/* What the linker has discarded is left at address 0 or 1, or past the end. */
static inline bool is_discarded(const struct dwarf_index *index, uint64_t start, uint64_t end)
{
	return start >= end || (start <= 1 && !index->image->is_relocatable);
}

static inline uint64_t dwarf_needed_sections(const struct naming *naming)
{
	return DEBUG_TREE | (naming->lines || naming->declarations ? BIT(DEBUG_LINE) : 0);
}

static inline bool is_block_tag(int tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static inline uint64_t position_of(const Dwarf_Die *die)
{
	return (uintptr_t)die->addr;
}

/* NULL unless the DIE itself has the attribute, as a string. */
static inline const char *string_of(Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;

	return dwarf_file_string(dwarf_attr(die, name, &attribute));
}

/* 0 unless the DIE itself has the attribute, as a number. */
static inline uint64_t number_of(Dwarf_Die *die, uint32_t name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

/* dwarf_unit.c. Those that return false or NULL have run out of memory. */

/* Notes libdw's last error if `result` says that there was one, and returns `result`. */
int dwarf_checked(struct dwarf_index *index, int result);

struct unit *dwarf_unit_of(struct dwarf_index *index, Dwarf_Die *die);
void dwarf_unit_destroy(struct unit *unit);

MUST_CHECK bool dwarf_add_ranges(struct dwarf_index *index, struct unit *unit, Dwarf_Die *die,
				 uint32_t owner, code_ranges *ranges);
MUST_CHECK bool dwarf_index_unit(struct dwarf_index *index, struct unit *unit);
MUST_CHECK bool dwarf_index_calls(struct dwarf_index *index, struct unit *unit, uint32_t instance);

/* dwarf_index.c */

/* The range of the call that is inlined into `caller` at `address`, or NULL. */
const struct code_range *dwarf_find_call(const struct unit *unit, const struct instance *caller,
					 uint64_t address);

/* Each sets the file and line of `frame`, if they are known. */
struct error *dwarf_locate_address(struct dwarf_index *index, struct unit *unit, uint64_t address,
				   struct source_frame *frame);
struct error *dwarf_locate_call(struct dwarf_index *index, struct unit *unit, Dwarf_Die *call,
				struct source_frame *frame);

/* dwarf_names.c */

#define MAX_REFERENCES 16

/* Moves `die` to the one that its attribute `name` refers to, if there is one. */
bool dwarf_follow(Dwarf_Die *die, uint32_t name);

/* Moves `die` to the scope that it is in. Says false at the top of its unit. */
struct error *dwarf_leave(struct dwarf_index *index, Dwarf_Die *die, bool *is_nested_ret);

/* NULL unless the DIE itself has a mangled one. */
const char *dwarf_linkage_name(Dwarf_Die *die);

/* The qualified name of a function or an inlined call; NULL if it has none. */
struct error *dwarf_name_of(struct dwarf_index *index, Dwarf_Die *die, const char **ret);

/* dwarf_declaration.c */

/* Sets the declaration of a frame, if the DIE has any. That takes the frame's name. */
struct error *dwarf_declare(struct dwarf_index *index, Dwarf_Die *die, struct source_frame *frame);

/* dwarf_line_header.c */

/* The strings lie in the sections, and are NULL if unknown. */
struct file_entry {
	const char *name;
	const char *directory;	  /* NULL for that of the unit */
	struct checksum checksum; /* only DWARF 5 has any */
};

struct line_header {
	uint16_t version;
	uint8_t offset_size, instruction_size, line_range, opcode_base;
	int8_t line_base;
	struct span operand_counts; /* of the standard opcodes */
	struct cursor entries;	    /* its directories and files */
	struct cursor program;
};

/* Of the line table that starts `table`. False if it makes no sense. */
bool dwarf_read_line_header(struct cursor table, struct line_header *ret);

/* File `number` of the line table that starts `table`. */
struct file_entry dwarf_file_entry(const struct dwarf_file *file, struct cursor table,
				   uint64_t number);

/* dwarf_call_sites.c. False if memory ran out. */

MUST_CHECK bool dwarf_list_tail_calls(struct dwarf_index *index, struct unit *unit,
				      Dwarf_Die *function, struct tail_calls *calls);

/* dwarf_lines.c */

/* Empty if the unit has none. */
struct cursor dwarf_line_table_of(const struct dwarf_index *index, struct unit *unit);

/* Sets `*ret` to the row that holds `address`; to NULL if none does, or several that differ. */
struct error *dwarf_find_line(struct dwarf_index *index, struct unit *unit, uint64_t address,
			      const struct line_row **ret);

/* dwarf_shared.c */

/* Sets `shared_image`, if the debug file refers to one. */
struct error *dwarf_find_shared(struct dwarf_index *index);

/* Lets libdw follow references into the sections of `shared`. */
struct error *dwarf_join_shared(struct dwarf_index *index);

/* dwarf_split.c */

/* NULL unless it is a skeleton. */
const char *dwarf_split_name(struct unit *unit);

/* If the unit is a skeleton, finds the rest of it and makes that its root. */
struct error *dwarf_join_split_unit(struct dwarf_index *index, struct unit *unit);
void dwarf_split_destroy(struct split_unit *split);

/* dwarf_ranges() for the DIEs of a split unit. */
ptrdiff_t dwarf_split_ranges(const struct split_unit *split, Dwarf_Die *die, ptrdiff_t offset,
			     Dwarf_Addr *base, Dwarf_Addr *start_ret, Dwarf_Addr *end_ret);
