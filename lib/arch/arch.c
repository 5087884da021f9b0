#include "arch/arch.h"

#include <elf.h>

#define STRINGS(...)                                                                               \
	(const char *const[])                                                                      \
	{                                                                                          \
		__VA_ARGS__, NULL                                                                  \
	}

/* These are recognised, so that their recorded callchains are read, but not unwound. */
static const struct arch arch_aarch64 = {
	.name = "aarch64",
	.uname_prefixes = STRINGS("aarch64", "arm64"),
	.path_hints = STRINGS("/aarch64-linux-", "-aarch64.so"),
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.default_register_mask = 0x1ffffffff,
	.absolute32_relocation = R_AARCH64_ABS32,
	.absolute64_relocation = R_AARCH64_ABS64,
};

static const struct arch arch_arm = {
	.name = "arm",
	.uname_prefixes = STRINGS("armv"),
	.path_hints = STRINGS("/arm-linux-", "-armhf.so", "/ld-linux.so.3"),
	.elf_machine = EM_ARM,
	.word_size = 4,
	.default_register_mask = 0xffff,
};

static const struct arch arch_ppc64 = {
	.name = "ppc64",
	.uname_prefixes = STRINGS("ppc64"),
	.path_hints = STRINGS("/powerpc64", "/ld64.so.2"),
	.elf_machine = EM_PPC64,
	.word_size = 8,
	.default_register_mask = 0x1fffffffffff,
};

static const struct arch arch_s390x = {
	.name = "s390x",
	.uname_prefixes = STRINGS("s390x"),
	.path_hints = STRINGS("/s390x-linux-"),
	.elf_machine = EM_S390,
	.word_size = 8,
	.default_register_mask = 0x3ffffffff,
};

static const struct arch *const architectures[] = {
	&arch_x86_64, &arch_i386, &arch_aarch64, &arch_arm, &arch_ppc64, &arch_s390x,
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
