#include <sanitizer/lsan_interface.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "format/image.h"
#include "fuzz.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Those that share a function differ in their seeds. */
static const struct target {
	const char *name;
	void (*run)(struct span input);
} targets[] = {
	{ "capture", fuzz_capture }, { "bundle", fuzz_capture }, { "cfi", fuzz_cfi },
	{ "sframe", fuzz_sframe }, { "exidx", fuzz_exidx }, { "pdata", fuzz_binary },
	{ "codeview", fuzz_binary }, { "names", fuzz_name }, { "jit", fuzz_jit },
	{ "kallsyms", fuzz_kallsyms }, { "elf", fuzz_elf }, { "dwarf", fuzz_dwarf }, { "go", fuzz_go }, { "zip", fuzz_zip }, { "pprof", fuzz_profile }, { "answers", fuzz_answers }, { "breakpad", fuzz_breakpad },
}, *chosen;

int file_of(struct span bytes)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	if (fd < 0 || file_write(fd, bytes.data, bytes.size) || lseek(fd, 0, SEEK_SET))
		abort();
	return fd;
}

void *copy_of(struct span bytes)
{
	void *copy = malloc(bytes.size);

	if (!copy)
		abort();
	return memcpy(copy, bytes.data, bytes.size);
}

void touch(struct span bytes)
{
	const volatile uint8_t *data = bytes.data;

	if (bytes.size)
		(void)data[0], (void)data[bytes.size - 1];
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's prototype */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	(void)argc, (void)argv;
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++) {
		if (!compare_strings(targets[i].name, getenv("PERFSYM_FUZZ_TARGET")))
			chosen = &targets[i];
	}
	if (!chosen) {
		fputs("PERFSYM_FUZZ_TARGET names no target\n", stderr);
		exit(2);
	}
	image_library_init();
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	chosen->run((struct span){ data, size });
	return 0;
}

/* It leaks the pieces of a format that it cannot parse. */
const char *__lsan_default_suppressions(void) /* NOLINT: the sanitizer's name */
{
	return "leak:libtraceevent";
}
