/*
 * A libdw handle over sections from anywhere. libdw wants an ELF file; given a real one it unpacks
 * every section, needed or not, and opens the files that they name. So it gets a shell instead,
 * whose sections point to just the bytes that it should see.
 */
#pragma once

#include "format/image.h"

enum dwarf_section {
	DEBUG_INFO,
	DEBUG_ABBREV,
	DEBUG_STR,
	DEBUG_STR_OFFSETS,
	DEBUG_LINE_STR,
	DEBUG_ADDR,
	DEBUG_RANGES,
	DEBUG_RNGLISTS,
	DEBUG_LINE,
	DEBUG_SECTION_COUNT,
};

/* Sets of sections. */
#define DEBUG_TREE (BIT(DEBUG_LINE) - 1)

/* A zeroed one is closed. It must not move while it is open. */
struct dwarf_file {
	struct span sections[DEBUG_SECTION_COUNT]; /* borrowed */
	Dwarf *dwarf;
	Elf *elf;
	uint64_t shell[144];
};

/* Fills the chosen `sections` from the image. Their names end in `suffix`. `pool` may be NULL. */
struct error *dwarf_file_read(struct dwarf_file *file, struct image *image, uint64_t sections,
			      const char *suffix, struct pool *pool);

/* Sets `dwarf`. The image gives the byte order and the architecture. */
struct error *dwarf_file_open(struct dwarf_file *file, const struct image *image);

void dwarf_file_close(struct dwarf_file *file);

/* A section of the file that holds `unit`. */
struct span dwarf_file_section_of(Dwarf_CU *unit, enum dwarf_section section);

/* dwarf_formstring(), but NULL for a string that runs past the end of its section. */
const char *dwarf_file_string(Dwarf_Attribute *attribute);

/* libdw's last error. */
struct error *dwarf_file_error(void);
