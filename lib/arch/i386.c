#include <elf.h>

#include "arch/arch.h"
#include "arch/x86.h"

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

#define PLT_ENTRY_SIZE 16
#define SHORT_PLT_ENTRY_SIZE 8
#define ENDBR32 "\xf3\x0f\x1e\xfb"
#define NOP2 "\x66\x90"

/* A 64-bit kernel numbers the registers of a 32-bit process alike. */
static const uint8_t sampled_registers[] = { EAX, EBX, ECX, EDX, ESI, EDI, EBP, ESP, REGISTER_PC };

/* In a struct sigcontext, after the segment registers. */
static const uint8_t signal_registers[] = {
	EDI, ESI, EBP, ESP, EBX, EDX, ECX, EAX, REGISTER_UNUSED, REGISTER_UNUSED, REGISTER_PC
};

/* rt_sigreturn and sigreturn. The vdso's CFI may not cover the byte before them. */
static const struct signal_trampoline trampolines[] = {
	{ "\xb8\xad\0\0\0\xcd\x80",
	  7,
	  176,
	  false,
	  { signal_registers, ARRAY_SIZE(signal_registers) } },
	{ "\x58\xb8\x77\0\0\0\xcd\x80",
	  8,
	  20,
	  false,
	  { signal_registers, ARRAY_SIZE(signal_registers) } },
	{ 0 },
};

/* [endbr32] jmp *SLOT, or jmp *OFFSET(%ebx) where that points to the GOT. */
static struct plt_stub decode_plt(struct span bytes, uint64_t address, uint64_t got)
{
	struct cursor code = cursor_over(bytes, false);
	struct plt_stub stub = { .size = PLT_ENTRY_SIZE };

	(void)address;
	accept_opcode(&code, ENDBR32);
	if (accept_opcode(&code, "\xff\x25"))
		stub.got_slot = cursor_u32(&code);
	else if (accept_opcode(&code, "\xff\xa3"))
		stub.got_slot = (uint32_t)got + cursor_u32(&code);
	if (accept_opcode(&code, NOP2) && bytes.size - code.left == SHORT_PLT_ENTRY_SIZE)
		stub.size = SHORT_PLT_ENTRY_SIZE;
	return stub;
}

/* For lazy binding an entry pushes its index and jumps to the first, which pushes once more. */
static uint32_t plt_stack_use(struct span section, uint64_t offset)
{
	struct cursor code = cursor_at(section, offset - offset % PLT_ENTRY_SIZE, false);
	bool is_first = accept_opcode(&code, "\xff\x35") || accept_opcode(&code, "\xff\xb3");

	accept_opcode(&code, ENDBR32);
	if (!is_first && (accept_opcode(&code, "\xff\x25") || accept_opcode(&code, "\xff\xa3")))
		cursor_skip(&code, sizeof(int32_t));
	if (!is_first && !accept_opcode(&code, "\x68"))
		return 0;
	cursor_skip(&code, sizeof(int32_t));
	return (is_first ? 4U : 0U) + (offset >= section.size - code.left ? 4U : 0U);
}

static struct instruction decode(struct cursor code, uint64_t offset)
{
	return x86_decode(code, offset, 4);
}

const struct arch arch_i386 = {
	.name = "i386",
	.bfd_name = "i386",
	.uname_prefixes = STRINGS("i386", "i486", "i586", "i686"),
	.path_hints = STRINGS("/i386-linux-", "/ld-linux.so.2"),
	.elf_machine = EM_386,
	.word_size = 4,
	.default_register_mask = 0xffff,
	.sampled_registers = { sampled_registers, ARRAY_SIZE(sampled_registers) },
	.sp = ESP,
	.fp = EBP,
	.result = EAX,
	.realigning = ECX,
	.pc = EIP,
	.link = REGISTER_UNUSED,
	.general_registers = BIT(EDI + 1) - 1,
	.frame_chain = CHAIN_RECORD_ON_TOP,
	.irelative_relocation = R_386_IRELATIVE,
	.trampolines = trampolines,
	.decode = decode,
	.has_effects = true,
	.follows_clearing = x86_follows_clearing,
	.call_before = x86_call_before,
	.decode_plt = decode_plt,
	.plt_stack_use = plt_stack_use,
};
