/* What perf calls the registers of a sample. */
#include <elf.h>
#include <stdio.h>

#include "arch/arch.h"

/* Registers that have a number, and then those that have a name. */
static const struct naming_scheme {
	uint16_t elf_machine;
	uint8_t numbered;
	const char *prefix;
	const char *const *names;
} schemes[] = {
#define X86_NAMES                                                                                  \
	STRINGS("AX", "BX", "CX", "DX", "SI", "DI", "BP", "SP", "IP", "FLAGS", "CS", "SS", "DS",   \
		"ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15")
	{ EM_X86_64, 0, "", X86_NAMES },
	{ EM_386, 0, "", X86_NAMES },
	{ EM_AARCH64, 30, "x", STRINGS("lr", "sp", "pc") },
	{ EM_ARM, 11, "r", STRINGS("fp", "ip", "sp", "lr", "pc") },
	{ EM_PPC64, 32, "r",
	  STRINGS("nip", "msr", "orig_r3", "ctr", "link", "xer", "ccr", "softe", "trap", "dar",
		  "dsisr", "sier", "mmcra") },
	{ EM_S390, 16, "R",
	  STRINGS("FP0", "FP1", "FP2", "FP3", "FP4", "FP5", "FP6", "FP7", "FP8", "FP9", "FP10",
		  "FP11", "FP12", "FP13", "FP14", "FP15", "MASK", "PC") },
	{ EM_RISCV, 0, "",
	  STRINGS("pc", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2",
		  "a3", "a4", "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9",
		  "s10", "s11", "t3", "t4", "t5", "t6") },
};

const char *sampled_register_name(const struct arch *arch, uint32_t bit,
				  char buffer[static REGISTER_NAME_SIZE])
{
	for (const struct naming_scheme *scheme = schemes;
	     arch && scheme < schemes + ARRAY_SIZE(schemes); scheme++) {
		if (scheme->elf_machine != arch->elf_machine)
			continue;
		if (bit < scheme->numbered) {
			snprintf(buffer, REGISTER_NAME_SIZE, "%s%u", scheme->prefix, bit);
			return buffer;
		}
		for (uint32_t i = 0; scheme->names[i]; i++) {
			if (scheme->numbered + i == bit)
				return scheme->names[i];
		}
	}
	return "unknown";
}
