#include "signals.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "job.h"

#define LONGEST_LINE 4352 /* of /proc/self/maps */
#define SPARE_STACK_SIZE (64 * KIB)
#define USUAL_STACK_USE MIB

static const char *_Atomic leftover;
static uintptr_t stack_start;

void signals_set_leftover(const char *path)
{
	leftover = path;
}

static void remove_leftover(void)
{
	const char *path = leftover;

	if (path)
		unlink(path);
}

/* The handler was reset, so the signal then takes its usual course. */
static void on_interrupt(int number, siginfo_t *info, void *context)
{
	(void)info, (void)context;
	remove_leftover();
	raise(number);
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

/* Captures and binaries are mapped, and this is how the kernel says that a page is gone. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	static atomic_flag is_ending = ATOMIC_FLAG_INIT;
	static char line[LONGEST_LINE];

	(void)number, (void)context;
	while (atomic_flag_test_and_set(&is_ending))
		pause();
	remove_leftover();

	const char *path = find_mapped_file((uintptr_t)info->si_addr, line);
	say("perfsym: ");
	say(path ? path : "a file");
	say(": it shrank, or its disk failed, while it was being read\n");
	_exit(STATUS_NO_RESULT);
}

/*
 * libdw crashes on some failed allocations, and under ulimit -v the stack may be unable to grow.
 * Any other crash takes its usual course.
 */
static void on_crash(int number, siginfo_t *info, void *context)
{
	bool is_stack_refused =
		number == SIGSEGV && stack_start - (uintptr_t)info->si_addr < USUAL_STACK_USE;
	bool ran_out = errno == ENOMEM || is_stack_refused;

	(void)context;
	remove_leftover();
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
	handle(SIGINT, on_interrupt, SA_RESETHAND);
	handle(SIGTERM, on_interrupt, SA_RESETHAND);
	handle(SIGHUP, on_interrupt, SA_RESETHAND);
	handle(SIGBUS, on_bus_error, 0);
	handle(SIGSEGV, on_crash, SA_RESETHAND | SA_ONSTACK);
	handle(SIGABRT, on_crash, SA_RESETHAND);
	atexit(remove_leftover); /* libdw and libiberty exit when memory runs out. */
}
