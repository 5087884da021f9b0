/* Runs generated code at a fixed address, writes no perf map, and prints its pid. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
	static const uint8_t count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
	void *code = mmap((void *)0x10000000, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);

	if (code == MAP_FAILED)
		return 1;
	((void (*)(uint64_t))memcpy(code, count_down, sizeof(count_down)))(300000000);
	printf("%d\n", getpid());
	return 0;
}
