/* The Windows program in testdata/. It uses no library, so its files hold only this code. */
#include <stdint.h>

#define APART __attribute__((noinline))

uint32_t start(void);

static inline __attribute__((always_inline)) uint32_t stir(uint32_t value)
{
	__asm__ volatile("imul %0, %0" : "+r"(value));
	return value + 1;
}

static APART uint32_t grind(uint32_t value)
{
	for (uint32_t i = 0; i < 100000; i++)
		value = stir(value);
	return value;
}

__declspec(dllexport) APART uint32_t work(uint32_t rounds)
{
	uint32_t sum = 0;

	while (rounds--)
		sum += grind(sum);
	return sum;
}

uint32_t start(void)
{
	volatile uint32_t result = work(3000);

	return result & 0;
}
