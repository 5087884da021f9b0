/*
 * A JIT compiler of one function, which keeps no frame pointer.
 *
 * usage: generator anonymous|memfd|unlinked map|dump FOLDER ROUNDS [FRAMED-ROUNDS]
 * The framed rounds run a second function, which has a frame pointer and no name.
 */
#define _GNU_SOURCE /* NOLINT: the C library's name */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define NAME "generated"

/* push %rbx; 1: dec %rdi; jnz 1b; pop %rbx; ret */
static const uint8_t count_down[] = { 0x53, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5b, 0xc3 };

/* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
static const uint8_t framed[] = {
	0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3
};

volatile uint64_t sink;

static void *allocate(const char *kind)
{
	int fd = -1;

	if (!strcmp(kind, "memfd"))
		fd = memfd_create("code", 0);
	if (!strcmp(kind, "unlinked"))
		fd = open(".", O_TMPFILE | O_RDWR, 0700);
	if (fd >= 0 && ftruncate(fd, PAGE) != 0)
		return MAP_FAILED;
	return mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
		    fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, 0);
}

static void put(FILE *file, size_t size, uint64_t value)
{
	fwrite(&value, size, 1, file);
}

static void write_jitdump(FILE *file, uint64_t address)
{
	const uint64_t pid = (uint64_t)getpid(), size = sizeof(count_down);
	const uint64_t header[] = { 0x4a695444, 1, 40, 62, 0, pid, 0, 0, 0, 0 };
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	for (size_t i = 0; i < sizeof(header) / sizeof(*header); i++)
		put(file, 4, header[i]);

	const uint64_t load[] = { (56 + sizeof(NAME) + size) << 32,
				  (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
				  pid << 32 | pid,
				  address,
				  address,
				  size,
				  0 };
	fwrite(load, sizeof(load), 1, file);
	fwrite(NAME, sizeof(NAME), 1, file);
	fwrite(count_down, size, 1, file);
}

static __attribute__((noinline)) void run(void *code)
{
	((void (*)(uint64_t))code)(10000000);
	sink++;
}

int main(int argc, char **argv)
{
	uint8_t *code = argc >= 5 ? allocate(argv[1]) : MAP_FAILED;
	char path[PAGE];

	if (code == MAP_FAILED)
		return 1;
	memcpy(code, count_down, sizeof(count_down));
	memcpy(code + PAGE / 2, framed, sizeof(framed));

	int is_dump = !strcmp(argv[2], "dump");
	snprintf(path, sizeof(path), is_dump ? "%s/jit-%d.dump" : "%s/perf-%d.map", argv[3],
		 getpid());

	FILE *file = fopen(path, "w+");
	if (!file || (is_dump && mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file),
				      0) == MAP_FAILED))
		return 1;
	if (is_dump)
		write_jitdump(file, (uintptr_t)code);
	else
		fprintf(file, "%" PRIxPTR " %zx " NAME "\n", (uintptr_t)code, sizeof(count_down));
	fclose(file);
	for (int64_t rounds = strtoll(argv[4], NULL, 10); rounds; rounds--)
		run(code);
	for (int64_t rounds = argc > 5 ? strtoll(argv[5], NULL, 10) : 0; rounds; rounds--)
		run(code + PAGE / 2);
	return 0;
}
