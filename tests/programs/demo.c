/*
 * The program behind testdata/: a toy that renders, sorts and checksums. It uses no C library, so
 * its captures hold only this project's code and unwind fully on any machine. x86-64 only.
 */
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define APART __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#define PIXELS 2048
#define SIGNAL_USR1 10
#define FLAG_RESTORER 0x04000000

static uint32_t pixels[PIXELS];
static volatile uint32_t result;

INLINE int64_t system_call(int64_t number, int64_t a, int64_t b, int64_t c, int64_t d)
{
	register int64_t r10 __asm__("r10") = d;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10)
			 : "rcx", "r11", "memory");
	return number;
}

INLINE uint32_t mix(uint32_t value)
{
	value ^= value >> 15;
	return value * 0x2c1b3c6dU;
}

INLINE uint32_t noise(uint32_t seed)
{
	for (int i = 0; i < 24; i++)
		seed = mix(seed + 1);
	return seed;
}

static APART void shade_row(uint32_t *row, size_t width, uint32_t seed)
{
	for (size_t x = 0; x < width; x++)
		row[x] = noise(seed + (uint32_t)x);
}

/* Its stack pointer moves by an amount that only the running program knows. */
static APART void render(size_t width, uint32_t seed)
{
	uint32_t *row = __builtin_alloca(width * sizeof(*row));

	for (size_t start = 0; start < PIXELS; start += width) {
		shade_row(row, width, seed + (uint32_t)start);
		for (size_t x = 0; x < width; x++)
			pixels[start + x] = row[x];
	}
}

static APART size_t partition(uint32_t *items, size_t count)
{
	uint32_t pivot = items[count - 1];
	size_t below = 0;

	for (size_t i = 0; i < count; i++) {
		uint32_t item = items[i];

		if (item <= pivot) {
			items[i] = items[below];
			items[below++] = item;
		}
	}
	return below - 1;
}

static APART void sort(uint32_t *items, size_t count)
{
	if (count < 2)
		return;

	size_t middle = partition(items, count);
	sort(items, middle);
	sort(items + middle + 1, count - middle - 1);
	KEEP(items);
}

static APART uint32_t checksum(const uint32_t *items, size_t count)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < 8 * count; i++)
		sum = mix(sum + items[i % count]);
	return sum;
}

/* It realigns the stack, which takes a DWARF expression to undo. */
static APART void verify(size_t spare)
{
	_Alignas(64) uint32_t sums[16];

	KEEP(__builtin_alloca(spare));
	sums[0] = checksum(pixels, PIXELS);
	KEEP(sums);
	result = sums[0];
}

static APART void on_signal(int number)
{
	result = checksum(pixels, PIXELS / 2) + (uint32_t)number;
}

static APART void request_snapshot(void)
{
	system_call(SYS_kill, system_call(SYS_getpid, 0, 0, 0, 0), SIGNAL_USR1, 0, 0);
}

void return_from_signal(void);
void run(void);

APART void run(void)
{
	struct {
		void (*handler)(int number);
		uint64_t flags;
		void (*restorer)(void);
		uint64_t mask;
	} action = { on_signal, FLAG_RESTORER, return_from_signal, 0 };

	system_call(SYS_rt_sigaction, SIGNAL_USR1, (int64_t)&action, 0, sizeof(action.mask));
	for (uint32_t frame = 0; frame < 3000; frame++) {
		render(32U << (frame % 2), frame);
		sort(pixels, PIXELS);
		verify(frame % 64 + 1);
		request_snapshot();
	}
	system_call(SYS_exit, 0, 0, 0, 0);
}

/* In the signal frame, the kernel has saved rbp at sp+120, rsp at sp+160 and rip at sp+168. */
__asm__(".text\n"
	".globl _start\n"
	".type _start, @function\n"
	"_start:\n"
	".cfi_startproc\n"
	".cfi_undefined rip\n"
	"xor %ebp, %ebp\n"
	"call run\n"
	".cfi_endproc\n"
	".size _start, . - _start\n"
	".cfi_startproc simple\n"
	".cfi_signal_frame\n"
	".cfi_escape 0x0f, 4, 0x77, 0xa0, 0x01, 0x06\n"
	".cfi_escape 0x10, 6, 3, 0x77, 0xf8, 0x00\n"
	".cfi_escape 0x10, 16, 3, 0x77, 0xa8, 0x01\n"
	"nop\n"
	".type return_from_signal, @function\n"
	"return_from_signal:\n"
	"mov $15, %eax\n"
	"syscall\n"
	".cfi_endproc\n"
	".size return_from_signal, . - return_from_signal\n");
