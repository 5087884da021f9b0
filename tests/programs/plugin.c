/* Built twice, with different values of NAME, to give two libraries of the same shape. */
#include <stdint.h>

#ifndef NAME
#define NAME first
#endif

void work(void);

static __attribute__((noinline)) void NAME(void)
{
	for (uint32_t i = 0; i < 100000000; i++)
		__asm__ volatile("");
}

void work(void)
{
	NAME();
	__asm__ volatile("");
}
