#include "base/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

#define PATIENCE 10 /* seconds */

/* Its death must leave no trace: no message, no core, and none of the program's handlers run. */
static _Noreturn void run_child(void (*work)(void *context), void *context, int verdict_fd)
{
	static const int fatal[] = { SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV };

	for (size_t i = 0; i < ARRAY_SIZE(fatal); i++)
		signal(fatal[i], SIG_DFL);
	prctl(PR_SET_DUMPABLE, 0);
	if (verdict_fd != STDERR_FILENO)
		close(STDERR_FILENO);
	alarm(PATIENCE);
	work(context);
	_exit(write(verdict_fd, "", 1) != 1);
}

static struct error *cannot_start(int errnum)
{
	return error_resource("cannot start a process", error_os(errnum, NULL));
}

struct error *run_trial(void (*work)(void *context), void *context, bool *survives_ret)
{
	size_t got = 0;
	int ends[2]; /* The exit status would be lost if the program ignores SIGCHLD. */
	char verdict;

	*survives_ret = false;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return cannot_start(errno);

	pid_t child = fork();
	if (child == 0)
		run_child(work, context, ends[1]);

	struct error *err = child < 0 ? cannot_start(errno) : NULL;
	close(ends[1]);
	if (!err)
		err = file_read(ends[0], &verdict, 1, &got);
	close(ends[0]);
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	*survives_ret = got;
	return err;
}
