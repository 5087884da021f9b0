/* Waits in known ways, and prints how long and how often. With an argument it deadlocks instead. */
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define MILLISECOND INT64_C(1000000)
#define ROUNDS 12

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t is_held, is_done;
static int64_t locked_out, napped;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static APART void hold_lock(void)
{
	pthread_mutex_lock(&lock);
	sem_post(&is_held);
	usleep(40000);
	pthread_mutex_unlock(&lock);
	sem_wait(&is_done);
}

static APART void want_lock(void)
{
	int64_t start = now();

	pthread_mutex_lock(&lock);
	locked_out += now() - start;
	pthread_mutex_unlock(&lock);
}

static APART void nap(void)
{
	int64_t start = now();

	nanosleep(&(struct timespec){ 0, 20 * MILLISECOND }, NULL);
	napped += now() - start;
}

static void *holder(void *unused)
{
	for (int round = 0; round < ROUNDS; round++)
		hold_lock();
	return unused;
}

static void *idler(void *unused)
{
	pause();
	return unused;
}

static void *deadlocker(void *unused)
{
	want_lock();
	return unused;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	(void)argv;
	if (argc > 1) {
		pthread_mutex_lock(&lock);
		pthread_create(&thread, NULL, deadlocker, NULL);
		pthread_join(thread, NULL);
	}
	sem_init(&is_held, 0, 0);
	sem_init(&is_done, 0, 0);
	pthread_create(&thread, NULL, idler, NULL);
	pthread_create(&thread, NULL, holder, NULL);
	for (int round = 0; round < ROUNDS; round++) {
		sem_wait(&is_held);
		want_lock();
		nap();
		sem_post(&is_done);
	}
	pthread_join(thread, NULL);
	printf("{\"want_lock\": %" PRId64 ", \"nap\": %" PRId64 "}\n", locked_out, napped);
	return 0;
}
