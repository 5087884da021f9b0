/* Spends its time on a stack that makecontext() has started. */
#include <stdint.h>
#include <ucontext.h>

volatile uint64_t sink;

static __attribute__((noinline)) void spin(void)
{
	for (uint64_t i = 0; i < 100000000; i++)
		sink += i;
}

static void body(void)
{
	spin();
	sink++;
}

int main(void)
{
	static uint8_t stack[1 << 16];
	ucontext_t fiber, here;

	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) / 2 };
	fiber.uc_link = &here;
	makecontext(&fiber, body, 0);
	return swapcontext(&here, &fiber);
}
