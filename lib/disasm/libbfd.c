#include "disasm/libbfd.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STATUS_FINISHED 75 /* which libbfd does not exit with */

/* libbfd's state is global, so this is too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void ignore_message(const char *format, va_list args)
{
	(void)format, (void)args;
}

struct error *with_libbfd(libbfd_work_fn *work, void *context)
{
	static bool is_initialised;

	pthread_mutex_lock(&lock);
	if (!is_initialised)
		bfd_init();
	is_initialised = true;

	bfd_error_handler_type previous = bfd_set_error_handler(ignore_message);
	locale_t english = newlocale(LC_ALL_MASK, "C", 0), callers = uselocale(english);
	struct error *err = english ? work(context) : error_no_memory();
	uselocale(callers);
	if (english)
		freelocale(english);
	bfd_set_error_handler(previous);
	pthread_mutex_unlock(&lock);
	return err;
}

struct guarded_work {
	libbfd_work_fn *work;
	void *context;
	struct error *volatile result;
	volatile bool is_done;
};

static void end_child(int number)
{
	_exit(number);
}

/*
 * Before Linux 5.16, a core dump kills all that share the memory.
 * The handlers are the child's own.
 */
static void end_quietly_on_crashes(void)
{
	static const int crashes[] = { SIGSEGV, SIGBUS, SIGABRT, SIGFPE };
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++) {
		sigaction(crashes[i], &(struct sigaction){ .sa_handler = end_child }, NULL);
		sigaddset(&set, crashes[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &set, NULL);
}

static __attribute__((noreturn, noinline)) void work_in_child(struct guarded_work *guarded)
{
	/* Some of its messages pass by the handler. */
	int quiet = open("/dev/null", O_WRONLY | O_CLOEXEC);

	if (quiet < 0 || dup2(quiet, STDERR_FILENO) < 0)
		close(STDERR_FILENO);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	end_quietly_on_crashes();
	guarded->result = guarded->work(guarded->context);
	guarded->is_done = true;
	_exit(STATUS_FINISHED);
}

static __attribute__((noinline)) pid_t start_child(struct guarded_work *guarded)
{
	/* NOLINTBEGIN(*vfork*,*Vfork*,*unsafe-functions*): on Linux it may do what its thread could
	 */
	pid_t child = vfork();

	if (!child)
		work_in_child(guarded);
	/* NOLINTEND(*vfork*,*Vfork*,*unsafe-functions*) */
	return child;
}

/*
 * The child of vfork() works on this thread's behalf, in this memory, but it can end alone. It must
 * not run the handler of a signal.
 */
static struct error *run_guarded(void *context)
{
	struct guarded_work *guarded = context;
	sigset_t all, before;
	int status = 0;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);

	pid_t child = start_child(guarded);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
		;
	if (guarded->is_done)
		return guarded->result;
	/* There may be no child to be had. Under an emulator it has only a copy of the memory. */
	if (child < 0 || (WIFEXITED(status) && WEXITSTATUS(status) == STATUS_FINISHED))
		return guarded->work(guarded->context);
	return error_new(ERROR_FORMAT, "libbfd cannot make sense of it");
}

struct error *with_libbfd_guarded(libbfd_work_fn *work, void *context)
{
	return with_libbfd(run_guarded, &(struct guarded_work){ work, context, NULL, false });
}

/* Even a lack of memory is the file's fault here: libbfd believes any size that it states. */
struct error *libbfd_error(const char *what)
{
	return error_new(ERROR_FORMAT, "%s: %s", what, bfd_errmsg(bfd_get_error()));
}

static void *open_span(bfd *handle, void *file)
{
	(void)handle;
	return file;
}

static file_ptr read_span(bfd *handle, void *file, void *buffer, file_ptr size, file_ptr offset)
{
	struct cursor cursor = cursor_at(*(struct span *)file, (uint64_t)offset, false);
	size_t got = (size_t)min_u64((uint64_t)size, cursor.left);

	(void)handle;
	cursor_copy(&cursor, buffer, got);
	return (file_ptr)got;
}

static int stat_span(bfd *handle, void *file, struct stat *status)
{
	(void)handle;
	*status =
		(struct stat){ .st_mode = S_IFREG, .st_size = (off_t)((struct span *)file)->size };
	return 0;
}

struct error *libbfd_open(struct span *file, const char *target, bfd_format format, bfd **ret)
{
	*ret = bfd_openr_iovec("image", target, open_span, file, read_span, NULL, stat_span);
	if (*ret && bfd_check_format(*ret, format))
		return NULL;

	struct error *err = libbfd_error("libbfd cannot read it");
	if (*ret)
		bfd_close_all_done(*ret);
	*ret = NULL;
	return err;
}
