/* The entries of call frame information: FDEs, and the CIEs that they share. */
#pragma once

#include "format/image.h"

/* All of .eh_frame or of .debug_frame. */
struct cfi_entries {
	const struct image *image; /* gives the byte order and the word size */
	enum cfi_section kind;
	struct image_section section;
};

struct cie {
	struct cursor instructions;
	uint64_t code_alignment, return_column;
	int64_t data_alignment;
	uint8_t pointer_encoding;
	bool has_augmentation_data, is_signal_frame;
};

struct fde {
	const struct cfi_entries *entries;
	struct cie cie;
	uint64_t start, size; /* of its code */
	struct cursor instructions;
};

/*
 * False unless a sound FDE is at `offset`. `next_ret` is where the following entry starts, or past
 * the end if there is none.
 */
bool cfi_read_fde(const struct cfi_entries *entries, uint64_t offset, struct fde *ret,
		  uint64_t *next_ret);

/* Consumes an address of code. `cursor` lies in the FDE. */
uint64_t cfi_read_address(const struct fde *fde, struct cursor *cursor);
