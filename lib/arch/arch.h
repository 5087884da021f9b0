/*
 * What perfsym knows about each architecture. Registers go by their DWARF numbers; one
 * with a higher number than there is room for may go by REGISTER_HIGH.
 *
 * To add one, fill a `struct arch` in a file of its own and list it in arch.c.
 */
#pragma once

#include "arch/instruction.h"

#define REGISTER_HIGH 32
#define ARCH_MAX_REGISTERS 33

/* In lists of registers: the program counter, and one that no unwinder needs. */
#define REGISTER_PC 0xfe
#define REGISTER_UNUSED 0xff

/* Registers in the order in which the kernel stores them. */
struct register_list {
	const uint8_t *numbers;
	uint8_t count;
};

/* One entry of a procedure linkage table. */
struct plt_stub {
	uint32_t size;
	uint64_t got_slot; /* the address that it jumps through; 0 if it only serves lazy binding */
};

/* Code that returns from a signal handler, and where the interrupted registers are meanwhile. */
struct signal_trampoline {
	const char *code;
	uint8_t size;	  /* 0 ends a list */
	uint16_t offset;  /* from the stack pointer */
	bool is_indirect; /* only a pointer to them is there */
	struct register_list saved;
};

/* How frames are linked in code that keeps a frame pointer. */
enum frame_chain {
	CHAIN_NONE,	     /* compilers do not agree */
	CHAIN_RECORD_ON_TOP, /* the caller's frame pointer and the return address start the frame */
	CHAIN_RECORD_INSIDE, /* they lie anywhere in it, so the caller's stack pointer is lost */
	CHAIN_RECORD_BELOW,  /* they start the frame, and the frame pointer is the CFA above them */
	CHAIN_BACK_POINTER,  /* the stack pointer points to that of the caller */
};

/* Whether the kernel puts the link register into a chain, after the interrupted address. */
enum link_in_chains {
	LINK_NOT_RECORDED,
	LINK_IS_INSERTED,
	LINK_REPLACES_ENTRY, /* the first return address that the frame pointer leads to */
};

struct arch {
	const char *name;
	const char *bfd_name;
	const char *const *uname_prefixes;
	const char *const *path_hints; /* parts of library paths that only it has */
	uint16_t elf_machine;
	uint8_t word_size;
	const struct arch *narrow; /* of its 32-bit processes; may be NULL */

	uint64_t default_register_mask; /* what `perf record --call-graph dwarf` asks for */
	struct register_list sampled_registers;

	uint8_t sp, fp, result;
	uint8_t realigning;	     /* see HINT_REALIGNS */
	uint8_t pc;		     /* REGISTER_UNUSED if DWARF has no number for it */
	uint8_t link;		     /* REGISTER_UNUSED if a call pushes the return address */
	uint8_t high_column;	     /* the DWARF number of REGISTER_HIGH; 0 if there is none */
	uint64_t constant_registers; /* a bit for each that is the same in all frames */
	uint64_t general_registers;  /* a bit for each one that unwinding tracks */
	uint8_t cfa_bias;	     /* how far the CFA lies above the caller's stack pointer */
	enum frame_chain frame_chain;
	enum link_in_chains link_in_chains;
	bool has_effects; /* decode() gives enough of them to follow a function by */

	uint8_t mode_bits; /* of a code address: they choose the instruction set */
	/* If return addresses may be signed: how many bits an address can have. It ends with 0. */
	const uint8_t *address_widths;

	/* 0 where kernel modules are not relocated. */
	uint32_t absolute32_relocation, absolute64_relocation;
	uint32_t irelative_relocation;

	/* Each of the rest may be NULL. */

	const struct signal_trampoline *trampolines;

	/* The instruction at `offset`. Its target is an offset too. */
	struct instruction (*decode)(struct cursor code, uint64_t offset);

	/* The call that returns to `offset`. */
	struct call (*call_before)(struct span code, uint64_t offset);

	/* Decodes the entry at the start of `code`, which lies at `address`. */
	struct plt_stub (*decode_plt)(struct span code, uint64_t address, uint64_t got);
	/* How many bytes the PLT has pushed when it reaches `offset` in its section. */
	uint32_t (*plt_stack_use)(struct span section, uint64_t offset);

	/*
	 * Whether `offset` is at the system call of the C library's clone(), or just after it. That
	 * stretch has no CFI, since two threads run it: the new one has `result` zero and no
	 * caller.
	 */
	bool (*is_in_clone)(struct span code, uint64_t offset);

	/*
	 * Whether the frame pointer is cleared shortly before
	 * `offset`, as where a thread starts.
	 */
	bool (*follows_clearing)(struct span code, uint64_t offset);
};

/* Register values of one frame. */
struct registers {
	uint64_t pc;
	uint64_t known; /* a bit for each valid value */
	uint64_t value[ARCH_MAX_REGISTERS];
};

static inline bool registers_has(const struct registers *registers, uint64_t number)
{
	return number < ARCH_MAX_REGISTERS && (registers->known & BIT(number));
}

static inline void registers_set(struct registers *registers, uint8_t number, uint64_t value)
{
	registers->value[number] = value;
	registers->known |= BIT(number);
}

static inline bool arch_has_link(const struct arch *arch)
{
	return arch->link != REGISTER_UNUSED;
}

/* From a DWARF number; REGISTER_UNUSED if it is not tracked. */
static inline uint8_t arch_register(const struct arch *arch, uint64_t column)
{
	if (column < REGISTER_HIGH)
		return (uint8_t)column;
	return column == arch->high_column ? REGISTER_HIGH : REGISTER_UNUSED;
}

/* Those that a caller still has, where nothing tells what its callee did with the others. */
static inline uint64_t arch_frame_registers(const struct arch *arch)
{
	return BIT(arch->sp) | BIT(arch->fp) | arch->constant_registers;
}

/* Reads the 64-bit values of the registers in perf's `mask`. False without a program counter. */
static inline bool arch_read_sampled(const struct arch *arch, uint64_t mask, struct cursor values,
				     struct registers *ret)
{
	const struct register_list *list = &arch->sampled_registers;
	uint64_t word_mask = arch->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	bool has_pc = false;

	ret->known = 0;
	for (; mask && values.left; mask &= mask - 1) {
		uint32_t index = (uint32_t)__builtin_ctzll(mask);
		uint8_t number = index < list->count ? list->numbers[index] : REGISTER_UNUSED;
		uint64_t value = cursor_u64(&values) & word_mask;

		if (number == REGISTER_PC) {
			ret->pc = value;
			has_pc = true;
		} else if (number != REGISTER_UNUSED) {
			registers_set(ret, number, value);
		}
	}
	return has_pc;
}

/* Those of perf's registers that unwinding can use, and that every CPU has. */
uint64_t arch_unwinding_mask(const struct arch *arch);

/* Each returns the first that fits, or NULL. A register mask must fit exactly one. */
const struct arch *arch_from_uname(const char *machine);
const struct arch *arch_from_elf(uint16_t machine, uint8_t word_size);
const struct arch *arch_from_register_mask(uint64_t mask);
const struct arch *arch_from_library_path(const char *path);

extern const struct arch arch_x86_64, arch_i386, arch_aarch64, arch_arm, arch_ppc64, arch_s390x,
	arch_riscv64;

/*
 * Whether an instruction that names an address jumps there,
 * by the text that libopcodes gives it.
 */
bool is_jump_instruction(const char *text);

#define REGISTER_NAME_SIZE 16

/* Of the register that has this bit in a counter's mask. `arch` may be NULL. */
const char *sampled_register_name(const struct arch *arch, uint32_t bit,
				  char buffer[static REGISTER_NAME_SIZE]);
