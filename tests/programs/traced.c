/* Two threads with recursion, indirect calls, a signal and a longjmp: a program to single-step. */
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static volatile uint32_t sink;
static jmp_buf way_out;

static APART uint32_t fibonacci(uint32_t n)
{
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int by_value(const void *a, const void *b)
{
	return *(const uint8_t *)a - *(const uint8_t *)b;
}

static APART void leaf(void)
{
	sink++;
}

static void on_signal(int number)
{
	(void)number;
	leaf();
}

static APART void escape(void)
{
	longjmp(way_out, 1);
}

static APART void attempt(void)
{
	if (!setjmp(way_out))
		escape();
}

static void *second_thread(void *unused)
{
	uint8_t bytes[] = "the quick brown fox jumps over the lazy dog";

	qsort(bytes, sizeof(bytes), 1, by_value);
	sink = fibonacci(bytes[20] % 4 + 7);
	return unused;
}

int main(void)
{
	pthread_t thread;

	signal(SIGUSR1, on_signal);
	if (pthread_create(&thread, NULL, second_thread, NULL))
		return 1;
	sink = fibonacci(12);
	raise(SIGUSR1);
	attempt();
	leaf();
	return pthread_join(thread, NULL);
}
