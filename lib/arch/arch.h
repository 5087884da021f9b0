/*
 * What perfsym knows about each architecture. Registers go by their DWARF numbers.
 *
 * To add one, fill a `struct arch` in a file of its own and list it in arch.c.
 */
#pragma once

#include "base/cursor.h"

#define ARCH_MAX_REGISTERS 32

/* In `sampled_registers`: the program counter, and a register that no unwinder needs. */
#define REGISTER_PC 0xfe
#define REGISTER_UNUSED 0xff

/* One entry of a procedure linkage table. */
struct plt_stub {
	uint32_t size;
	uint64_t got_slot; /* the address that it jumps through; 0 if it only serves lazy binding */
};

struct arch {
	const char *name;
	const char *const *uname_prefixes; /* NULL-terminated */
	const char *const
		*path_hints; /* parts of library paths that only it has; NULL-terminated */
	uint16_t elf_machine;
	uint8_t word_size;
	uint64_t default_register_mask; /* what `perf record --call-graph dwarf` asks for */

	uint32_t absolute32_relocation,
		absolute64_relocation; /* 0 if kernel modules are not relocated */

	const struct arch *narrow; /* of its 32-bit processes; may be NULL */

	/* The rest is set only where perfsym can unwind. */

	/* The kernel's numbering of sampled registers: the DWARF number of each. */
	const uint8_t *sampled_registers;
	uint8_t sampled_register_count;

	uint8_t sp, fp, pc, result;
	uint64_t general_registers; /* a bit for each one that unwinding tracks */

	/* Decodes the entry at the start of `code`, which lies at `address`. */
	struct plt_stub (*decode_plt)(struct span code, uint64_t address);
	/* How many bytes the PLT has pushed when it reaches `offset` in its section. */
	uint32_t (*plt_stack_use)(struct span section, uint64_t offset);
	uint32_t irelative_relocation;

	/*
	 * Whether `offset` is at the system call of the C library's clone(), or just after it. That
	 * stretch has no CFI, since two threads run it: the new one has `result` zero and no
	 * caller.
	 */
	bool (*is_in_clone)(struct span code, uint64_t offset);

	/* Whether `offset` is the last byte of the call by which Wine enters a Windows system call.
	 */
	bool (*is_wine_dispatch)(struct span code, uint64_t offset);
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

static inline bool arch_can_unwind(const struct arch *arch)
{
	return arch && arch->sampled_registers;
}

/* Each returns NULL unless exactly one architecture fits. */
const struct arch *arch_from_uname(const char *machine);
const struct arch *arch_from_elf(uint16_t machine, uint8_t word_size);
const struct arch *arch_from_register_mask(uint64_t mask);
const struct arch *arch_from_library_path(const char *path);

extern const struct arch arch_x86_64, arch_i386;
