/* libopcodes, one instruction at a time. All of this only inside with_libbfd(). */
#pragma once

#include <dis-asm.h>

#include "arch/arch.h"

struct disassembler {
	/* Of the last instruction. libopcodes only prints, so that is how it is known. */
	char text[160];
	size_t length;
	size_t address_position; /* where in the text an address was left out; 0 if none was */
	uint64_t address;

	disassembler_ftype decode;
	struct disassemble_info info;
};

struct disassembly_options {
	bool big_endian;
	const char *dialect; /* as for objdump -M; may be NULL */
};

/* `code` lies at `address`. False if this libopcodes lacks the architecture. It must not move. */
bool disassembler_init(struct disassembler *self, const struct arch *arch, struct span code,
		       uint64_t address, struct disassembly_options options);

/* Only after a successful start. */
void disassembler_deinit(struct disassembler *self);

/* The size of the instruction at `address`; 0 if there is none. */
uint32_t disassemble(struct disassembler *self, uint64_t address);
