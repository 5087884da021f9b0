/*
 * Vets call frame information before libdw runs it. libdw keeps a slot for every register up to the
 * highest that is named, and copies them all for each remembered state: a few damaged bytes can
 * cost it minutes and gigabytes. It also reads a CIE's augmentation data without bounds.
 */
#pragma once

#include "format/image.h"

struct cfi_entries {
	const struct image *image; /* gives the byte order and the word size */
	enum cfi_section section;
	struct span bytes;
};

/*
 * Whether libdw may be shown the CIE or FDE at `offset`. `next_ret` is where the following entry
 * starts, or past the end if there is none.
 */
bool cfi_entry_is_safe(const struct cfi_entries *entries, uint64_t offset, uint64_t *next_ret);
