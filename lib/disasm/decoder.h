/* What the instructions of an image do to the stack, and how long they are. */
#pragma once

#include "base/table.h"
#include "disasm/disassembler.h"

/* Offsets, also those of targets, are from the start of `code`. */
struct decoder {
	const struct arch *arch;
	struct cursor code;
	uint64_t address; /* of that start */
	/*
	 * libopcodes is slow, so this may keep the sizes that it
	 * has given, by address. May be NULL.
	 */
	struct table *sizes;
	struct disassembler *disassembler; /* NULL where all instructions have one size */
};

/*
 * Calls `use` with a decoder that has the members up to `sizes` set. It does not if the code is
 * empty, or of an architecture that cannot be decoded.
 */
void with_decoder(struct decoder decoder, void (*use)(struct decoder *decoder, void *context),
		  void *context);

/* Only one that nothing follows may lack its size. */
struct instruction decode_instruction(struct decoder *decoder, uint64_t offset);
