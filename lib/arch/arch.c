#include "arch/arch.h"

static const struct arch *const architectures[] = {
	&arch_x86_64, &arch_i386, &arch_aarch64, &arch_arm, &arch_ppc64, &arch_s390x, &arch_riscv64,
};

const struct arch *arch_from_uname(const char *machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		for (const char *const *prefix = architectures[i]->uname_prefixes; *prefix;
		     prefix++) {
			if (starts_with(machine, *prefix))
				return architectures[i];
		}
	}
	return NULL;
}

const struct arch *arch_from_elf(uint16_t machine, uint8_t word_size)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (architectures[i]->elf_machine == machine &&
		    architectures[i]->word_size == word_size)
			return architectures[i];
	}
	return NULL;
}

const struct arch *arch_from_register_mask(uint64_t mask)
{
	const struct arch *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (architectures[i]->default_register_mask != mask)
			continue;
		if (found)
			return NULL;
		found = architectures[i];
	}
	return found;
}

const struct arch *arch_from_library_path(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		for (const char *const *hint = architectures[i]->path_hints; *hint; hint++) {
			if (strstr(path, *hint))
				return architectures[i];
		}
	}
	return NULL;
}

uint64_t arch_unwinding_mask(const struct arch *arch)
{
	uint64_t mask = 0;

	for (uint32_t bit = 0; bit < arch->sampled_registers.count; bit++)
		mask |= arch->sampled_registers.numbers[bit] == REGISTER_UNUSED ? 0 : BIT(bit);
	return mask & arch->default_register_mask;
}

/* Jumps start with j or b; arm has cbz and tbz as well. */
bool is_jump_instruction(const char *text)
{
	bool is_call = starts_with(text, "call") || starts_with(text, "bl ") ||
		       starts_with(text, "brasl") || starts_with(text, "jal");

	return !is_call && *text && strchr("jbct", text[0]);
}
