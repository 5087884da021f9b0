/* One section of call frame information, searchable by address. */
#pragma once

#include "format/dwarf/cfi_entry.h"

struct indexed_fde {
	uint64_t start, offset;
};

/* A zeroed one is closed, and covers no address. */
struct cfi_table {
	struct cfi_entries entries;
	struct image_section header;	   /* .eh_frame_hdr */
	struct span header_rows;	   /* empty unless they are sound */
	VEC(struct indexed_fde) own_index; /* in their place */
};

/* `header` is .eh_frame_hdr. Either section may be empty; both are borrowed. */
struct error *cfi_table_open(struct cfi_table *table, const struct image *image,
			     enum cfi_section which, struct image_section frames,
			     struct image_section header);
void cfi_table_close(struct cfi_table *table);

/* False if no sound entry covers `address`. */
bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct fde *ret);

/* Those of the entry that covers `address`. */
struct function_bounds cfi_table_bounds(const struct cfi_table *table, uint64_t address);

/* Where .eh_frame_hdr says that .eh_frame is; 0 if it does not. */
uint64_t cfi_header_target(const struct image *image, struct image_section header);
