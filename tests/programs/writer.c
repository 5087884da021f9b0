/* Two threads that spin, two callers that write known amounts, and two arrays that are touched. */
#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

#define KEEP __attribute__((noinline))
#define PAGE 4096

_Alignas(PAGE) char table[256 * PAGE], other[128 * PAGE];
volatile long sink;

KEEP void spin(long rounds)
{
	for (long i = 0; i < rounds * 1000000; i++)
		sink += i;
}

KEEP void small(int fd)
{
	sink += write(fd, table, 10);
	spin(3);
	sink++;
}

KEEP void large(int fd)
{
	sink += write(fd, table, 1000);
	spin(6);
	sink++;
}

static void *work(void *unused)
{
	prctl(PR_SET_NAME, "worker");
	spin(90);
	sink++;
	return unused;
}

int main(void)
{
	int fd = open("/dev/null", O_WRONLY);
	pthread_t thread;

	for (size_t i = 0; i < sizeof(table); i += PAGE)
		table[i] = other[i / 2] = 1;
	pthread_create(&thread, NULL, work, NULL);
	for (int i = 0; i < 10; i++) {
		small(fd);
		large(fd);
	}
	pthread_join(thread, NULL);
	prctl(PR_SET_NAME, "renamed");
	spin(15);
	return 0;
}
