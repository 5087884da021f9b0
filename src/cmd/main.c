#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <unistd.h>

#include "cli/signals.h"
#include "cmd/job.h"

static const struct command {
	const char *name, *operands, *summary;
	struct error *(*run)(struct job *job);
} commands[] = {
	[COMMAND_REPORT] = { "report", "[FILE...]",
			     "The hottest functions, self and total; call trees with -g",
			     run_report },
	[COMMAND_BROWSE] = { "browse", "[FILE...]", "Explore all that in the terminal",
			     run_browse },
	[COMMAND_SCRIPT] = { "script", "[FILE]", "Every sample, in the text form of perf script",
			     run_script },
	[COMMAND_EXPORT] = { "export", "[FILE...]", "The stacks in a format for other tools",
			     run_export },
	[COMMAND_ANNOTATE] = { "annotate", "[FILE] [FUNCTION]",
			       "The cost of each source line and instruction", run_annotate },
	[COMMAND_DIFF] = { "diff", "[[OLD] NEW]", "What got slower and faster", run_diff },
	[COMMAND_INFO] = { "info", "[FILE]",
			   "The machine, command line, events, records and build ids", run_info },
	[COMMAND_DOCTOR] = { "doctor", "[FILE]", "What is unnamed or cut short, why, and the cure",
			     run_doctor },
	[COMMAND_ARCHIVE] = { "archive", "[FILE]", "One file that reports the same on any machine",
			      run_archive },
	[COMMAND_SYMBOLIZE] = { "symbolize", "IMAGE [ADDRESS...]",
				"The functions and lines at hexadecimal addresses", run_symbolize },
	[COMMAND_TRACE] = { "trace", "[FILE]",
			    "The calls, branches or instructions of an Intel PT trace", run_trace },
	[COMMAND_EVLIST] = { "evlist", "[FILE]",
			     "The events that were recorded, as perf lists them", run_evlist },
	[COMMAND_BUILDID_LIST] = { "buildid-list", "[FILE]", "The build ids, as perf lists them",
				   run_buildid_list },
};

static void write_overview(struct writer *out)
{
	put(out, "Usage: perfsym COMMAND [OPTION...] [FILE]\n\n"
		 "Unwinds and symbolizes what perf record captured.\n\n"
		 "Commands:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		put_format(out, "  %-14s%s\n", commands[i].name, commands[i].summary);
	put(out, "\nFILE is a capture or a bundle: perf.data unless given; - is standard input.\n"
		 "report, browse, export and diff also take pprof profiles.\n"
		 "'perfsym COMMAND --help' lists a command's options.\n"
		 "'perfsym --version' tells the version.\n");
}

static struct error *write_command_help(struct job *job, enum command_id id)
{
	const struct command *command = &commands[id];
	struct error *err = destination_open(&job->destination, NULL, false);

	if (err)
		return err;
	if (job->options.completed) {
		write_option_values(&job->destination.writer, id, job->options.completed);
		return NULL;
	}
	put_format(&job->destination.writer, "Usage: perfsym %s [OPTION...] %s\n\n%s.\n",
		   command->name, command->operands, command->summary);
	write_option_help(&job->destination.writer, id);
	return NULL;
}

static enum exit_status run_command(enum command_id id, int argc, char **argv)
{
	struct job job = { 0 };
	struct error *err = options_parse(&job.options, id, argc, argv);

	if (!err)
		err = job.options.wants_help ? write_command_help(&job, id)
					     : commands[id].run(&job);
	return job_finish(&job, commands[id].name, err);
}

#ifdef STATIC_EXECUTABLE
#define LIMITS_OF_BUILD                                                                            \
	"It is static: it cannot download, and may disassemble only its own architecture.\n"
#else
#define LIMITS_OF_BUILD ""
#endif

static enum exit_status run_without_command(const char *word)
{
	bool wants_version = equals(word, "--version") || equals(word, "version");
	bool is_asked_for = wants_version || equals(word, "--help") || equals(word, "-h") ||
			    equals(word, "help");
	struct writer out;

	writer_init(&out, is_asked_for ? STDOUT_FILENO : STDERR_FILENO);
	if (wants_version) {
		put(&out, PACKAGE_STRING "\n" LIMITS_OF_BUILD);
	} else if (is_asked_for || !*word) {
		write_overview(&out);
	} else {
		put(&out, "perfsym: there is no command '");
		put_safe(&out, word);
		put(&out, equals(word, "record") ? "'; perf record makes the captures\n" : "'\n");
		put(&out, "Try 'perfsym --help'.\n");
	}

	struct error *err = writer_finish(&out);
	enum exit_status status = err ? STATUS_NO_RESULT : STATUS_DONE;
	if (err && err->errnum != EPIPE)
		print_message("standard output: ", err->message);
	error_free(err);
	return is_asked_for ? status : STATUS_USAGE;
}

/*
 * Memory that goes back to the kernel interrupts every thread,
 * and faults when it is needed again.
 */
static void keep_freed_memory(void)
{
#ifdef M_MMAP_THRESHOLD
	mallopt(M_MMAP_THRESHOLD, (int)(4 * MIB));
	mallopt(M_TRIM_THRESHOLD, (int)(32 * MIB));
	mallopt(M_TOP_PAD, (int)MIB);
#endif
}

/*
 * The next file to be opened would take the number of a closed one, and get what was meant for it.
 * What stands in is open the wrong way, so that using it still fails.
 */
static void hold_closed_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
	}
}

int main(int argc, char **argv)
{
	char help_option[] = "--help";

	hold_closed_descriptors();
	keep_freed_memory();
	setlocale(LC_CTYPE, "");
	signals_init();
	if (argc == 3 && equals(argv[1], "help")) {
		argv[1] = argv[2];
		argv[2] = help_option;
	}
	for (enum command_id id = 0; argc > 1 && id < ARRAY_SIZE(commands); id++) {
		if (equals(argv[1], commands[id].name))
			return (int)run_command(id, argc - 1, argv + 1);
	}
	return (int)run_without_command(argc > 1 ? argv[1] : "");
}
