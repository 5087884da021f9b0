#include "cli/signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "cli/exit_status.h"

#define LONGEST_LINE 4352 /* of /proc/self/maps */
#define SPARE_STACK_SIZE (64 * KIB)
#define USUAL_STACK_USE MIB
#define MEMORY_TO_SPARE (32 * MIB)

static const char *_Atomic leftover;
static const struct terminal_reset *_Atomic terminal;
static atomic_bool awaits_recorder;
static uintptr_t stack_start;

int signals_create_leftover(char *path)
{
	leftover = path; /* first, as a signal may come the moment that it exists */

	int fd = mkostemp(path, O_CLOEXEC);
	if (fd < 0)
		leftover = NULL;
	return fd;
}

void signals_forget_leftover(void)
{
	leftover = NULL;
}

void signals_await_recorder(bool is_awaited)
{
	awaits_recorder = is_awaited;
}

void signals_guard_terminal(const struct terminal_reset *reset)
{
	terminal = reset;
}

static void clean_up(void)
{
	const struct terminal_reset *reset = atomic_exchange(&terminal, NULL);
	const char *path = leftover;

	if (path)
		unlink(path);
	if (reset && write(STDOUT_FILENO, reset->codes, strlen(reset->codes)) >= 0)
		tcsetattr(STDOUT_FILENO, TCSANOW, &reset->modes);
}

static uintptr_t take_address(const char **text)
{
	uintptr_t address = 0;

	for (; **text > '-'; ++*text)
		address = address << 4 |
			  (uintptr_t)(**text >= 'a' ? **text - 'a' + 10 : **text - '0');
	*text += **text != '\0';
	return address;
}

/* The file that is mapped at `address`, inside `line`; or NULL. Only calls what a handler may. */
static const char *find_mapped_file(uintptr_t address, char line[static LONGEST_LINE])
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);

	for (size_t length = 0; fd >= 0 && read(fd, line + length, 1) == 1;) {
		const char *next = line;

		if (line[length] != '\n') {
			line[length] = (char)((uint8_t)line[length] < ' ' ? '?' : line[length]);
			length += length + 1 < LONGEST_LINE;
			continue;
		}
		line[length] = '\0';
		length = 0;
		if (take_address(&next) <= address && address < take_address(&next))
			return strchr(next, '/');
	}
	return NULL;
}

static void say(const char *text)
{
	if (write(STDERR_FILENO, text, strlen(text)) < 0)
		return; /* There is nobody else to tell. */
}

static void on_interrupt(int number, siginfo_t *info, void *context)
{
	int interrupted_errno = errno;

	(void)info, (void)context;
	if (number == SIGINT && atomic_exchange(&awaits_recorder, false)) {
		if (isatty(STDERR_FILENO))
			say("\nperfsym: reading the rest of the recording; Ctrl-C again quits\n");
		errno = interrupted_errno;
		return;
	}
	clean_up();
	signal(number, SIG_DFL);
	raise(number);
}

/* Captures and binaries are mapped, and this is how the kernel says that a page is gone. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;
	static char line[LONGEST_LINE];

	(void)number, (void)context;
	while (atomic_flag_test_and_set(&is_ending))
		pause();
	clean_up();

	const char *path = find_mapped_file((uintptr_t)info->si_addr, line);
	say("perfsym: ");
	say(path ? path : "a file");
	say(": it shrank, or its disk failed, while it was being read\n");
	_exit(STATUS_NO_RESULT);
}

static bool is_memory_exhausted(void)
{
	return mmap(NULL, MEMORY_TO_SPARE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		    0) == MAP_FAILED;
}

/*
 * libdw crashes on some failed allocations, and under ulimit -v the stack may be unable to grow.
 * Any other crash takes its usual course.
 */
static void on_crash(int number, siginfo_t *info, void *context)
{
	bool is_stack_refused =
		number == SIGSEGV && stack_start - (uintptr_t)info->si_addr < USUAL_STACK_USE;
	bool ran_out = is_stack_refused || is_memory_exhausted();

	(void)context;
	clean_up();
	if (!ran_out) {
		raise(number);
		return;
	}
	say("perfsym: out of memory\n");
	_exit(STATUS_NO_RESULT);
}

/* Unless the shell has it ignored, or a sanitizer wants it. */
static void handle(int number, void (*handler)(int, siginfo_t *, void *), uint32_t flags)
{
	struct sigaction old,
		new = { .sa_sigaction = handler, .sa_flags = (int)(SA_SIGINFO | flags) };

	if (sigaction(number, NULL, &old) == 0 && (old.sa_handler == SIG_DFL || number == SIGBUS))
		sigaction(number, &new, NULL);
}

void signals_init(void)
{
	static uint8_t spare_stack[SPARE_STACK_SIZE];
	stack_t old;

	stack_start = (uintptr_t)__builtin_frame_address(0);
	if (sigaltstack(NULL, &old) == 0 && (old.ss_flags & SS_DISABLE))
		sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) },
			    NULL);
	/* Then they are errors of write(). */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	handle(SIGINT, on_interrupt, SA_RESTART);
	handle(SIGTERM, on_interrupt, SA_RESTART);
	handle(SIGQUIT, on_interrupt, SA_RESTART);
	handle(SIGHUP, on_interrupt, SA_RESTART);
	handle(SIGBUS, on_bus_error, 0);
	handle(SIGSEGV, on_crash, SA_RESETHAND | SA_ONSTACK);
	handle(SIGABRT, on_crash, SA_RESETHAND);
	atexit(clean_up); /* libdw and libiberty exit when memory runs out. */
}
