#include "image/extent.h"

#include <dis-asm.h>
#include <elf.h>
#include <stdio.h>

#define MAX_INSTRUCTIONS 8192

/* libopcodes only prints, so an instruction is known by its text. */
struct printed {
	char text[64];
	size_t length;
	bool has_target;
	uint64_t target;
};

PRINTF_LIKE(2, 0)
static int append(struct printed *instruction, const char *format, va_list args)
{
	vsnprintf(instruction->text + instruction->length,
		  sizeof(instruction->text) - instruction->length, format, args);
	instruction->length = strlen(instruction->text);
	return 0;
}

PRINTF_LIKE(2, 3) static int print_plain(void *instruction, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	append(instruction, format, args);
	va_end(args);
	return 0;
}

PRINTF_LIKE(3, 4)
static int print_styled(void *instruction, enum disassembler_style style, const char *format, ...)
{
	va_list args;

	(void)style;
	va_start(args, format);
	append(instruction, format, args);
	va_end(args);
	return 0;
}

static void note_target(bfd_vma address, struct disassemble_info *info)
{
	struct printed *instruction = info->stream;

	instruction->has_target = !strpbrk(instruction->text, "*#"); /* not where an operand lies */
	instruction->target = address;
}

static bool is_one_of(const struct printed *instruction, const char *const *prefixes)
{
	const char *text = instruction->text;

	while (starts_with(text, "repz ") || starts_with(text, "bnd ") ||
	       starts_with(text, "rex.W ") || starts_with(text, "notrack "))
		text = strchr(text, ' ') + 1;
	for (; *prefixes; prefixes++) {
		if (starts_with(text, *prefixes))
			return true;
	}
	return false;
}

static uint64_t sweep(disassembler_ftype decode, struct disassemble_info *info)
{
	static const char *const ends[] = { "ret", "jmp",  "int3", "ud2", "(bad)",
					    "b\t", "br\t", "brk",  "udf", NULL };
	static const char *const conditionals[] = { "j", "loop", "b.", "cb", "tb", NULL };
	static const char *const calls[] = { "call", "bl", NULL };
	static const char *const padding[] = { "nop",	 "xchg   %ax,%ax",  "cs nop",
					       "data16", "lea    0x0(%esi", NULL };
	struct printed *instruction = info->stream;
	uint64_t offset = 0, furthest = 0;
	bool follows_call = false;

	for (uint32_t count = 0; count < MAX_INSTRUCTIONS && offset < info->buffer_length;
	     count++) {
		*instruction = (struct printed){ 0 };

		int size = decode(offset, info);
		/* Padding after a call means that the call does not return. */
		if (size <= 0 ||
		    (follows_call && offset > furthest && is_one_of(instruction, padding)))
			break;
		offset += (uint64_t)size;
		follows_call = is_one_of(instruction, calls);
		if (is_one_of(instruction, ends)) {
			if (offset > furthest)
				break;
		} else if (instruction->has_target && instruction->target < info->buffer_length &&
			   is_one_of(instruction, conditionals)) {
			furthest = max_u64(furthest, instruction->target);
		}
	}
	return offset;
}

uint64_t function_extent(const struct arch *arch, struct span code)
{
	struct printed instruction;
	struct disassemble_info info;

	if (!arch || (arch->elf_machine != EM_X86_64 && arch->elf_machine != EM_386 &&
		      arch->elf_machine != EM_AARCH64))
		return 0;
	init_disassemble_info(&info, &instruction, print_plain, print_styled);
	info.arch = arch->elf_machine == EM_AARCH64 ? bfd_arch_aarch64 : bfd_arch_i386;
	if (info.arch == bfd_arch_i386)
		info.mach = arch->word_size == 8 ? bfd_mach_x86_64 : bfd_mach_i386_i386;
	info.endian = info.endian_code = BFD_ENDIAN_LITTLE;
	info.buffer = (bfd_byte *)(uintptr_t)code.data; /* it is only read */
	info.buffer_length = code.size;
	info.print_address_func = note_target;

	disassembler_ftype decode = disassembler(info.arch, false, info.mach, NULL);
	if (!decode)
		return 0;
	disassemble_init_for_target(&info);

	uint64_t size = sweep(decode, &info);
	disassemble_free_target(&info);
	return size;
}
