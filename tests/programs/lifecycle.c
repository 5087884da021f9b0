/*
 * Does to its address space and its threads what a profiler must follow.
 *
 * usage: lifecycle PLUGIN...   runs `work` of each plugin in turn, at the same address; forks; and
 *                              ends its main thread before the other.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static APART void spin(void)
{
	for (uint32_t i = 0; i < 100000000; i++)
		__asm__ volatile("");
}

static APART void in_child(void)
{
	spin();
	_exit(0);
}

static APART void ask_the_time(void)
{
	struct timespec now;

	for (uint32_t i = 0; i < 2000000; i++)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

static APART void *outlive_main(void *main_thread)
{
	pthread_join(*(pthread_t *)main_thread, NULL);
	prctl(PR_SET_NAME, "survivor");
	spin();
	ask_the_time();
	return NULL;
}

int main(int argc, char **argv)
{
	static pthread_t main_thread, other;

	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		void (*work)(void) = plugin ? (void (*)(void))dlsym(plugin, "work") : NULL;

		if (!work)
			return 1;
		printf("%p\n", (void *)work);
		work();
		dlclose(plugin);
	}
	fflush(stdout);
	if (fork() == 0)
		in_child();
	wait(NULL);
	main_thread = pthread_self();
	pthread_create(&other, NULL, outlive_main, &main_thread);
	pthread_exit(NULL);
}
