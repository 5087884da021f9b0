/* Machine instructions, as far as they matter to the stack. */
#pragma once

#include "base/cursor.h"

/* Where it leads. */
enum instruction_kind {
	INSTRUCTION_DEAD_END, /* a trap, or nothing tells */
	INSTRUCTION_PLAIN,
	INSTRUCTION_PADDING, /* what lies between functions, or starts one; it does nothing */
	INSTRUCTION_BRANCH,  /* to `target`, or on */
	INSTRUCTION_JUMP,
	INSTRUCTION_COMPUTED_JUMP,
	INSTRUCTION_CALL,
	INSTRUCTION_RETURN, /* or it hands the return address on to another function */
};

/* What it shows about the chain of frame pointers. */
enum frame_hint {
	HINT_NONE,
	HINT_ENTERS_FRAME, /* it makes the function's frame part of the chain */
	HINT_NEEDS_FRAME,  /* compilers emit it only where that has happened */
	HINT_NO_FRAME,	   /* the stack is as at a return */
	HINT_REALIGNS,	   /* there is no frame, and the CFA is in the `realigning` register */
};

enum effect_kind {
	EFFECT_NONE,
	EFFECT_SET,	/* reg = base + offset */
	EFFECT_LOAD,	/* reg = the word at base + offset */
	EFFECT_STORE,	/* the word at base + offset = reg */
	EFFECT_CLOBBER, /* reg = something else */
};

/* Registers go by their DWARF numbers. Any that is not tracked may be stored. */
struct effect {
	uint8_t kind, reg, base;
	int32_t offset;
};

#define MAX_EFFECTS 3

/* Its effects are those by which code moves its stack pointer and saves registers, in order. */
struct instruction {
	enum instruction_kind kind;
	enum frame_hint hint;
	uint8_t size;	 /* 0 if it takes a disassembler to tell */
	uint8_t through; /* the register of a computed jump; REGISTER_UNUSED if it has none */
	bool is_jump;	 /* of a return: it hands the address on */
	uint16_t popped; /* of any other: the bytes of arguments that it takes off the stack */
	uint64_t target;
	struct effect effects[MAX_EFFECTS];
};

static inline struct effect effect_add(uint8_t reg, int32_t amount)
{
	return (struct effect){ EFFECT_SET, reg, reg, amount };
}

enum call_kind {
	CALL_UNKNOWN,
	CALL_NONE,
	CALL_INDIRECT,
	CALL_DIRECT,
	CALL_PLANTED, /* none, but the address is one that a fiber is started with */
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
