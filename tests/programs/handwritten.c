/* Calls each routine of handwritten.S so briefly that all its instructions get samples. */
#include <stdint.h>

typedef void routine(uint64_t count);

routine counts_in_rbp, dispatches, realigns, returns_by_jump, jumps_on, calls_back, callback;

volatile uint64_t sink;

void callback(uint64_t count)
{
	while (count--)
		sink++;
}

static __attribute__((noinline)) void drive(uint64_t count)
{
	counts_in_rbp(count);
	dispatches(count);
	realigns(count);
	returns_by_jump(count);
	jumps_on(count);
	calls_back(count);
	sink++;
}

int main(void)
{
	for (uint64_t i = 0; i < 4000000; i++)
		drive(1 + i % 8);
	return 0;
}
