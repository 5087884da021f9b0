#include <elf.h>

#include "arch/arch.h"

enum {
	EAX,
	ECX,
	EDX,
	EBX,
	ESP,
	EBP,
	ESI,
	EDI,
	EIP
};

/* A 64-bit kernel numbers the registers of a 32-bit process alike. */
static const uint8_t sampled_registers[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REGISTER_PC };

const struct arch arch_i386 = {
	.name = "i386",
	.uname_prefixes = (const char *const[]){ "i386", "i486", "i586", "i686", NULL },
	.path_hints = (const char *const[]){ "/i386-linux-", "/ld-linux.so.2", NULL },
	.elf_machine = EM_386,
	.word_size = 4,
	.default_register_mask = 0xffff,
	.sampled_registers = sampled_registers,
	.sampled_register_count = ARRAY_SIZE(sampled_registers),
	.sp = ESP,
	.fp = EBP,
	.pc = EIP,
	.result = EAX,
	.general_registers = BIT(EDI + 1) - 1,
};
