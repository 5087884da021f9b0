#include "disasm/extent.h"

#include <elf.h>

#include "disasm/disassembler.h"

#define MAX_INSTRUCTIONS 8192
#define LONGEST_LOOP_TEST 256

static bool is_one_of(const struct disassembler *instruction, const char *const *prefixes)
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

static const char *const ends[] = { "ret", "jmp",  "int3", "ud2", "(bad)",
				    "b\t", "br\t", "brk",  "udf", NULL };
static const char *const jumps[] = { "j", "loop", "b\t", "b.", "cb", "tb", NULL };

/* Where a direct jump or branch leads; 0 for any other instruction, or if that is past `limit`. */
static uint64_t target_of(const struct disassembler *instruction, size_t limit)
{
	return instruction->address_position && instruction->address < limit &&
			       !strchr(instruction->text, '*') && is_one_of(instruction, jumps)
		       ? instruction->address
		       : 0;
}

/*
 * A jump that ends at `from` is no tail call if the code at
 * `to` leads back, as that of a loop does.
 */
static bool leads_back(struct disassembler *instruction, uint64_t from, uint64_t to, size_t limit)
{
	uint64_t offset = to;

	for (uint32_t count = 0, size;
	     count < LONGEST_LOOP_TEST && (size = disassemble(instruction, offset)); count++) {
		uint64_t target = target_of(instruction, limit);

		if (target >= from && target < to && !is_one_of(instruction, ends))
			return true;
		if (is_one_of(instruction, ends))
			break;
		offset += size;
	}
	return false;
}

/* No tail call goes just past a lone return. Wine's stubs of system calls have such a jump. */
static bool skips_return(struct disassembler *instruction, uint64_t from, uint64_t to)
{
	return to == from + 1 && disassemble(instruction, from) &&
	       is_one_of(instruction, STRINGS("ret"));
}

static uint64_t sweep(struct disassembler *instruction, size_t limit)
{
	static const char *const calls[] = { "call", "bl", NULL };
	static const char *const padding[] = { "nop",	 "xchg   %ax,%ax",  "cs nop",
					       "data16", "lea    0x0(%esi", NULL };
	uint64_t offset = 0, furthest = 0;
	bool follows_call = false;

	for (uint32_t count = 0; count < MAX_INSTRUCTIONS && offset < limit; count++) {
		uint32_t size = disassemble(instruction, offset);

		/* Padding after a call means that the call does not return. */
		if (!size || (follows_call && offset > furthest && is_one_of(instruction, padding)))
			break;
		offset += size;
		follows_call = is_one_of(instruction, calls);

		uint64_t target = target_of(instruction, limit);
		bool is_end = is_one_of(instruction, ends);
		if (target > furthest && (!is_end || skips_return(instruction, offset, target) ||
					  leads_back(instruction, offset, target, limit)))
			furthest = target;
		if (is_end && offset > furthest)
			break;
	}
	return offset;
}

uint64_t function_extent(const struct arch *arch, struct span code)
{
	struct disassembler disassembler;

	if (!arch ||
	    (arch->elf_machine != EM_X86_64 && arch->elf_machine != EM_386 &&
	     arch->elf_machine != EM_AARCH64) ||
	    !disassembler_init(&disassembler, arch, code, 0, (struct disassembly_options){ 0 }))
		return 0;

	uint64_t size = sweep(&disassembler, code.size);
	disassembler_deinit(&disassembler);
	return size;
}
