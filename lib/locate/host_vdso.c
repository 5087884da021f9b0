/* The vdsos of this machine's kernel. */
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/lines.h"
#include "base/trial.h"
#include "format/elf/elf.h"
#include "locate/host.h"

#define ARCH_MAP_VDSO_32 0x2002
#define MAX_MAPS_SIZE (64 * MIB)
#define MAX_VDSO_SIZE MIB

/* The kernel maps the whole file, and the section headers are its last part. */
static void append_own(struct text *out)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (header && header->e_shoff)
		text_append(out, (const char *)header,
			    header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}

/* Writes the vdso of this process to `fd`; or with -1, unmaps it and its data. */
static void visit_vdso(int fd)
{
	CLEANUP(text_deinit) struct text maps = { 0 };

	error_free(file_read_path("/proc/self/maps", MAX_MAPS_SIZE, &maps));

	struct line_reader lines = lines_of(maps.data, text_string(&maps) ? maps.len : 0);
	for (char *line; (line = next_line(&lines));) {
		char *rest;
		uintptr_t start = (uintptr_t)strtoull(line, &rest, 16),
			  end = (uintptr_t)strtoull(rest + !!*rest, NULL, 16);

		if (fd < 0 && (ends_with(line, " [vdso]") || strstr(line, " [vvar")))
			munmap((void *)start, end - start);
		else if (ends_with(line, " [vdso]"))
			error_free(file_write(fd, (const void *)start, end - start));
	}
}

/* A process may swap its vdso for that of 32-bit ones, so a copy of this one does. */
static void fetch_narrow(void *fd)
{
	visit_vdso(-1);
#ifdef __x86_64__
	if (syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, 0) > 0)
		visit_vdso(*(const int *)fd);
#else
	(void)fd;
#endif
}

static struct error *append_narrow(struct text *out)
{
	CLEANUP(file_close_at_exit) int fd = memfd_create("vdso", MFD_CLOEXEC);
	bool has_survived = false;
	struct error *err = fd < 0 ? NULL : run_trial(fetch_narrow, &fd, &has_survived);

	return has_survived && lseek(fd, 0, SEEK_SET) == 0 ? file_read_text(fd, MAX_VDSO_SIZE, out)
							   : err;
}

struct error *host_vdso(uint8_t word_size, struct image **ret)
{
	CLEANUP(text_deinit) struct text bytes = { 0 };
	struct error *err = NULL;

	*ret = NULL;
	if (word_size == sizeof(void *))
		append_own(&bytes);
	else if (word_size == 4)
		err = append_narrow(&bytes);
	if (err || bytes.failed || !bytes.len)
		return err ? err : error_unless_allocated(!bytes.failed);

	struct text taken = bytes;
	bytes = (struct text){ 0 };
	return elf_image_from_memory(taken.data, taken.len, ret);
}
