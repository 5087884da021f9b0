/*
 * Walks the tree of a unit without decoding attributes. libdw works out the size of each attribute
 * of each DIE that it passes; here that is done once for each abbreviation.
 */
#pragma once

#include "base/vec.h"
#include "format/dwarf/dwarf_file.h"

/* So many bytes of fixed size, and then one attribute that must be looked at. */
struct skip_step {
	uint32_t fixed_size;
	uint16_t form; /* 0 for none */
	bool is_sibling;
};

struct abbreviation {
	uint64_t code;
	uint32_t tag, first_step, step_count;
	bool has_children, has_code, is_declaration, has_signature;
};

/* How the DIEs of a unit are laid out. A zeroed one has not been read. */
struct unit_layout {
	struct span bytes; /* with the header */
	bool big_endian;
	uint8_t offset_size, address_size, reference_size;
	VEC(struct abbreviation) abbreviations; /* by code */
	VEC(struct skip_step) steps;
};

/* For the unit of `root`. If that is damaged, its readers fail. False if memory ran out. */
MUST_CHECK bool unit_layout_read(struct unit_layout *layout, Dwarf_Die *root, bool big_endian);
void unit_layout_deinit(struct unit_layout *layout);

struct die_reader {
	const struct unit_layout *layout;
	struct cursor bytes; /* failed after damage */
};

struct die_outline {
	const uint8_t *start;
	const struct abbreviation *abbreviation;
	uint64_t sibling; /* its offset in the unit; 0 if the DIE does not say */
};

/* A reader whose next DIE is `die`. */
struct die_reader die_reader_at(const struct unit_layout *layout, const Dwarf_Die *die);

/* Moves on to its first child, or else past it. False at the end of a list of children. */
bool die_reader_next(struct die_reader *reader, struct die_outline *ret);

/* Right after die_reader_next() has given `parent`. */
void die_reader_skip_children(struct die_reader *reader, const struct die_outline *parent);
