/* Machine instructions, as far as they matter to the stack. */
#pragma once

#include "base/cursor.h"

enum instruction_kind {
	INSTRUCTION_DEAD_END, /* nothing tells where it leads */
	INSTRUCTION_PLAIN,
	INSTRUCTION_BRANCH, /* to `target`, or on */
	INSTRUCTION_JUMP,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN,	  /* or it hands the return address on to another function */
	INSTRUCTION_ENTERS_FRAME, /* it makes the function's frame part of the chain */
	INSTRUCTION_NEEDS_FRAME,  /* compilers emit it only where that has happened */
	INSTRUCTION_REALIGNS, /* there is no frame, and the CFA is in the `realigning` register */
};

struct instruction {
	enum instruction_kind kind;
	uint8_t size;	      /* 0 if it takes a disassembler to tell */
	int32_t stack_change; /* what it adds to the stack pointer */
	uint64_t target;
};

enum call_kind {
	CALL_UNKNOWN,
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT,
};

/* What comes before a return address. */
struct call {
	enum call_kind kind;
	int32_t distance; /* from the return address to the target */
};

/* The `width` bits of `word` from bit `first` up. */
static inline uint32_t bits_of(uint32_t word, uint32_t first, uint32_t width)
{
	return (word >> first) & (uint32_t)(BIT(width) - 1);
}

static inline int32_t signed_bits_of(uint32_t word, uint32_t first, uint32_t width)
{
	int32_t sign = (int32_t)BIT(width - 1);

	return ((int32_t)bits_of(word, first, width) ^ sign) - sign;
}

/* Consumes `opcode` if it comes next. */
static inline bool accept_opcode(struct cursor *code, const char *opcode)
{
	if (!span_starts_with((struct span){ code->position, code->left }, opcode))
		return false;
	cursor_skip(code, strlen(opcode));
	return true;
}
