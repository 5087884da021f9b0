/* One section of call frame information. libdw runs its entries, those that cfi_check.h lets by. */
#pragma once

#include "base/vec.h"
#include "format/dwarf/cfi_check.h"
#include "format/dwarf/dwarf_file.h"

/* A zeroed one is closed, and covers no address. It must not move while it is open. */
struct cfi_table {
	struct dwarf_file file;
	struct cfi_entries entries;
	struct span index;   /* the rows of .eh_frame_hdr, if they are sound */
	VEC(uint8_t) vetted; /* a bit for each of them whose entry is known to be safe */
	uint8_t *copy;	     /* what `entries` points to, if some had to be struck out */
};

/* `header` is .eh_frame_hdr. Either section may be empty; both are borrowed. */
struct error *cfi_table_open(struct cfi_table *table, const struct image *image,
			     enum cfi_section which, struct image_section frames,
			     struct image_section header);
void cfi_table_close(struct cfi_table *table);

/*
 * The state at `address`, for the caller to free(). NULL if no sound entry covers it; then
 * `refused_ret` tells whether an unsafe one may do so.
 */
Dwarf_Frame *cfi_table_find(struct cfi_table *table, uint64_t address, bool *refused_ret);

/* Those of the entry that covers `address`. Only a table with an index tells. */
struct function_bounds cfi_table_bounds(const struct cfi_table *table, uint64_t address);

/* Where .eh_frame_hdr says that .eh_frame is; 0 if it does not. */
uint64_t cfi_header_target(const struct image *image, struct image_section header);
