#include "signals.h"

#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "job.h"

#define LONGEST_LINE 4352 /* of /proc/self/maps */

static const char *_Atomic leftover;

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
static void on_interrupt(int number)
{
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

void signals_init(void)
{
	static const int interrupts[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction old;

	/* Then they are errors of write(). */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
		  NULL);
	for (size_t i = 0; i < ARRAY_SIZE(interrupts); i++) {
		if (sigaction(interrupts[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(interrupts[i],
				  &(struct sigaction){ .sa_handler = on_interrupt,
						       .sa_flags = (int)SA_RESETHAND },
				  NULL);
	}
	atexit(remove_leftover); /* libdw and libiberty exit when memory runs out. */
}
