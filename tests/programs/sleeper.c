/* Spins, then sleeps in two places, and prints the nanoseconds that each has taken. */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>

#define APART __attribute__((noinline))
#define MILLISECOND INT64_C(1000000)

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

/* It goes by CPU time, so that it runs as long on a busy machine. */
static APART int64_t spin(void)
{
	int64_t start = now();

	for (clock_t end = clock() + 30 * CLOCKS_PER_SEC / 1000; clock() < end;)
		continue;
	return now() - start;
}

static APART int64_t nap(void)
{
	int64_t start = now();

	nanosleep(&(struct timespec){ 0, 20 * MILLISECOND }, NULL);
	return now() - start;
}

static APART int64_t doze(void)
{
	int64_t start = now();

	nanosleep(&(struct timespec){ 0, 50 * MILLISECOND }, NULL);
	return now() - start;
}

int main(void)
{
	int64_t spun = 0, napped = 0, dozed = 0;

	for (int round = 0; round < 8; round++) {
		spun += spin();
		napped += nap();
		dozed += doze();
	}
	printf("{\"spin\": %" PRId64 ", \"nap\": %" PRId64 ", \"doze\": %" PRId64 "}\n", spun,
	       napped, dozed);
	return 0;
}
