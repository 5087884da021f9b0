/* Built twice, with different values of NAME, to give two programs of the same shape. */
#include <stdint.h>

#ifndef NAME
#define NAME ran
#endif

volatile uint64_t sink;

static __attribute__((noinline)) void NAME(void)
{
	for (uint64_t i = 0; i < 100000000; i++)
		sink += i;
}

int main(void)
{
	NAME();
	return 0;
}
