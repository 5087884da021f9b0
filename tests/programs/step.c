/* Runs a program one instruction at a time, and prints the thread and the address of each. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_THREADS 16
#define STATUS_NOT_ALLOWED 77 /* the only failure for which a test may be skipped */

/* An instruction is printed once it has run: a signal may come first. */
static struct thread {
	pid_t tid;
	uint64_t next;
} threads[MAX_THREADS];

static size_t index_of(pid_t tid)
{
	size_t i = 0;

	while (i + 1 < MAX_THREADS && threads[i].tid && threads[i].tid != tid)
		i++;
	threads[i].tid = tid;
	return i;
}

static void follow(pid_t tid, int status)
{
	size_t index = index_of(tid);
	struct thread *thread = &threads[index];
	struct user_regs_struct registers = { 0 };
	int stop = WIFSTOPPED(status) ? WSTOPSIG(status) : SIGTRAP;
	intptr_t passed_on = stop == SIGTRAP || stop == SIGSTOP ? 0 : stop;

	ptrace(PTRACE_GETREGS, tid, NULL, &registers);
	if (status >> 16 != PTRACE_EVENT_CLONE) {
		/* One with a rep prefix stops after each round. */
		if (!passed_on && thread->next && thread->next != registers.rip)
			printf("%zu %" PRIx64 "\n", index, thread->next);
		thread->next = passed_on ? 0 : registers.rip;
	}
	ptrace(PTRACE_SINGLESTEP, tid, NULL, (void *)passed_on);
}

int main(int argc, char **argv)
{
	pid_t tid = argc > 1 ? fork() : -1;
	int status;

	if (!tid) {
		if (ptrace(PTRACE_TRACEME, 0, NULL, NULL))
			return STATUS_NOT_ALLOWED;
		execv(argv[1], argv + 1);
		return 1;
	}
	if (tid < 0 || waitpid(tid, &status, 0) < 0)
		return 1;
	if (WIFEXITED(status))
		return WEXITSTATUS(status);
	if (ptrace(PTRACE_SETOPTIONS, tid, NULL, PTRACE_O_TRACECLONE | PTRACE_O_EXITKILL))
		return 1;
	do {
		follow(tid, status);
	} while ((tid = waitpid(-1, &status, __WALL)) > 0);
	return 0;
}
