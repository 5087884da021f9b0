#include "cli/option_table.h"

#include "cli/option_values.h"
#include "cli/report_layout.h"

#define EXPORT BIT(COMMAND_EXPORT)
#define INFO BIT(COMMAND_INFO)
#define DOCTOR BIT(COMMAND_DOCTOR)
#define ARCHIVE BIT(COMMAND_ARCHIVE)
#define SYMBOLIZE BIT(COMMAND_SYMBOLIZE)
#define TRACE BIT(COMMAND_TRACE)
#define PROFILERS (REPORT | BROWSE | SCRIPT | EXPORT | ANNOTATE | DIFF | DOCTOR)
#define CHOOSERS (PROFILERS | INFO | TRACE)
#define READERS (CHOOSERS | ARCHIVE)
#define SOURCE_READERS (BROWSE | EXPORT | ANNOTATE | ARCHIVE | SYMBOLIZE)
#define ALL (READERS | SYMBOLIZE)
#define LISTERS (EVLIST | BUILDID_LIST)

/* These commands take the option, so that one set of options serves all, but have no use for it. */
#define UNLISTED_SHIFT 16
#define UNLISTED(commands) ((commands) | (commands) << UNLISTED_SHIFT)
#define FOR_STACKS (PROFILERS | UNLISTED(INFO | TRACE | ARCHIVE))
#define FOR_UNWINDING (PROFILERS | ARCHIVE | UNLISTED(INFO | TRACE))
#define FOR_PROFILES (PROFILERS | UNLISTED(SCRIPT | DOCTOR))
#define FOR_NAMES (PROFILERS | TRACE | SYMBOLIZE | UNLISTED(INFO | ARCHIVE))

#define HELP_COLUMN 28
#define HELP_WIDTH 80

/* clang-format off */
const struct option_spec option_specs[] = {
	{ OPTION_HEADING, (ALL & ~(INFO | DOCTOR)) | LISTERS, 0, "Output", NULL, NULL },
	{ OPTION_SORT, REPORT, 's', "sort", "KEYS",
	  "what tells rows apart (default: comm,dso,symbol; +KEY adds to that): a field of a "
	  "tracepoint, or" },
	{ OPTION_COLUMNS, REPORT, 'F', "fields", "COLUMNS",
	  "the columns, which also order the rows: keys, and overhead, overhead_children, overhead_sys, "
	  "overhead_us, sample and period" },
	{ OPTION_PEEK, REPORT, 0, "peek", "RE",
	  "show each matching function between its callers and its callees" },
	{ OPTION_CHILDREN, REPORT | BROWSE | DIFF, 0, "children", NULL, "order the rows by total cost" },
	{ OPTION_NO_CHILDREN, REPORT | DIFF | UNLISTED(BROWSE), 0, "no-children", NULL, "show self cost only" },
	{ OPTION_GRAPH, REPORT, 'g', "call-graph", "[FORM]",
	  "add a call tree: caller (from the callers down; the default), callee (from the sampled "
	  "functions up) or none; with fractal, flat, folded, count, period or a least percentage" },
	{ OPTION_INVERTED, REPORT, 'G', "inverted", NULL, NULL },
	{ OPTION_HIERARCHY, REPORT, 'H', "hierarchy", NULL, "an outline, with a level for each key" },
	{ OPTION_GROUP, REPORT, 0, "group", NULL, "one table for several events" },
	{ OPTION_GROUP_ORDER, REPORT, 0, "group-sort-idx", "N", "the same, ordered by event N, from 0" },
	{ OPTION_PARENT, REPORT, 'p', "parent", "RE", "add the key parent: the innermost matching function" },
	{ OPTION_EXCLUDE_OTHER, REPORT, 'x', "exclude-other", NULL, "only samples that have a parent" },
	{ OPTION_MEMORY, REPORT, 0, "mem-mode", NULL, "the keys and the weight for memory accesses" },
	{ OPTION_TIME_QUANTUM, REPORT, 0, "time-quantum", "TIME", "the step of the key time (default: 100ms)" },
	{ OPTION_PERCENT_LIMIT, REPORT, 0, "percent-limit", "PERCENT",
	  "leave out what costs less (default: 0.5 on a terminal and in trees, else 0)" },
	{ OPTION_SYMBOL_FILTER, REPORT, 0, "symbol-filter", "TEXT", "only rows whose function has TEXT in its name" },
	{ OPTION_SHOW_COUNTS, REPORT | ANNOTATE, 'n', "show-nr-samples", NULL, "show sample counts" },
	{ OPTION_SHOW_PERIODS, REPORT | ANNOTATE, 0, "show-total-period", NULL, "show sums of periods" },
	{ OPTION_SHOW_MODES, REPORT, 0, "show-cpu-utilization", NULL, "part self cost into kernel and user" },
	{ OPTION_FULL_NAMES, REPORT | DIFF, 0, "full-names", NULL, "do not shorten names to fit" },
	{ OPTION_FULL_PATHS, REPORT | SCRIPT, 0, "full-source-path", NULL, "do not shorten source paths" },
	{ OPTION_WIDTHS, REPORT, 'w', "column-widths", "WIDTHS", "of the columns, in their order" },
	{ OPTION_SEPARATOR, REPORT | DIFF, 't', "field-separator", "TEXT", "write perf's columns, parted by TEXT" },
	{ OPTION_RANK_BRANCHES, REPORT, 'b', "branch-stack", NULL, "rank the recorded branches instead" },
	{ OPTION_BROWSER, REPORT | UNLISTED(BROWSE), 0, "tui", NULL, "run perfsym browse instead" },
	{ OPTION_STATISTICS, REPORT, 0, "stats", NULL, "count the records instead" },
	{ OPTION_TASKS, REPORT, 0, "tasks", NULL, "list the threads instead" },
	{ OPTION_MAPS, REPORT, 0, "mmaps", NULL, "list them with their mappings" },
	{ OPTION_FIELDS, SCRIPT, 'F', "fields", "FIELDS", "a list, or +FIELD and -FIELD, of:" },
	{ OPTION_HIDE_CALLCHAINS, SCRIPT, 'G', "hide-call-graph", NULL, "show no callers" },
	{ OPTION_LAST_FRAMES, SCRIPT, 0, "stop-bt", "NAMES", "show no callers of these functions" },
	{ OPTION_NANOSECONDS, REPORT | SCRIPT, 0, "ns", NULL, "show times to the nanosecond" },
	{ OPTION_TIME_SINCE_FIRST, SCRIPT, 0, "reltime", NULL, "times count from the first line" },
	{ OPTION_TIME_SINCE_LAST, SCRIPT, 0, "deltatime", NULL, "times count from the line before" },
	{ OPTION_SHOW_TASKS, SCRIPT, 0, "show-task-events", NULL, "also show forks, names and exits" },
	{ OPTION_SHOW_MAPS, SCRIPT, 0, "show-mmap-events", NULL, "mappings" },
	{ OPTION_SHOW_SWITCHES, SCRIPT, 0, "show-switch-events", NULL, "context switches" },
	{ OPTION_SHOW_LOSSES, SCRIPT, 0, "show-lost-events", NULL, "lost records" },
	{ OPTION_SHOW_NAMESPACES, SCRIPT, 0, "show-namespace-events", NULL, "namespaces" },
	{ OPTION_SHOW_CGROUPS, SCRIPT, 0, "show-cgroup-events", NULL, "cgroups" },
	{ OPTION_SHOW_BPF, SCRIPT, 0, "show-bpf-events", NULL, "BPF programs" },
	{ OPTION_SHOW_POKES, SCRIPT, 0, "show-text-poke-events", NULL, "changes to the kernel's code" },
	{ OPTION_HEADER, REPORT | SCRIPT, 0, "header", NULL, "start with the capture's header" },
	{ OPTION_HEADER_ONLY, REPORT | SCRIPT, 0, "header-only", NULL, "show only that" },
	{ OPTION_SHOW_FREQUENCY, EVLIST, 'F', "freq", NULL, "show the frequency or the period" },
	{ OPTION_GROUP, EVLIST, 'g', "group", NULL, "show the groups" },
	{ OPTION_SHOW_FIELDS, EVLIST, 0, "trace-fields", NULL, "show the fields of tracepoints" },
	{ OPTION_VERBOSE, EVLIST, 'v', "verbose", NULL, "show all attributes" },
	{ OPTION_ONLY_SAMPLED, BUILDID_LIST, 'H', "with-hits", NULL, "only images that have samples" },
	{ OPTION_ONLY_KERNEL, BUILDID_LIST, 'k', "kernel", NULL, "only the id of the recorded kernel" },
	{ OPTION_INPUT, LISTERS, 'i', "input", "FILE", "the capture" },
	{ OPTION_FORMAT, EXPORT, 0, "format", "FORMAT",
	  "folded, svg, html, pprof, firefox, speedscope or perf (default: by OUT's extension)" },
	{ OPTION_OUTPUT, EXPORT, 'o', "output", "OUT", "write to OUT, not to standard output" },
	{ OPTION_WITH_SOURCES, EXPORT, 0, "sources", NULL, "put source text into the HTML page" },
	{ OPTION_NO_COMPRESS, EXPORT, 0, "no-compress", NULL, "write no compressed records" },
	{ OPTION_SYMBOL, ANNOTATE, 's', "symbol", "NAME",
	  "this function, or the one with NAME in its name (default: the hottest few)" },
	{ OPTION_ASSEMBLY, ANNOTATE, 0, "asm", NULL, "show the instructions too" },
	{ OPTION_SYNTAX, BROWSE | ANNOTATE, 'M', "disassembler-style", "STYLE", "for x86: att or intel" },
	{ OPTION_SYNTAX, ANNOTATE, 0, "syntax", "STYLE", NULL },
	{ OPTION_FOLD_NOTHING, ANNOTATE, 0, "all", NULL, "do not fold cold stretches" },
	{ OPTION_NO_SOURCE, ANNOTATE, 0, "no-source", NULL, "show only the instructions" },
	{ OPTION_SOURCE, ANNOTATE, 0, "source", NULL, NULL },
	{ OPTION_RANK_LINES, ANNOTATE, 'l', "print-line", NULL, "start with the hottest lines" },
	{ OPTION_PERCENT_LIMIT, ANNOTATE, 0, "percent-limit", "PERCENT", "all functions that cost this much" },
	{ OPTION_PERCENT_TYPE, ANNOTATE, 0, "percent-type", "TYPE",
	  "local (of the function) or global (of all), then -period or -hits" },
	{ OPTION_OLD, DIFF, 0, "old", "FILE", "a run of the old side (repeatable)" },
	{ OPTION_NEW, DIFF, 0, "new", "FILE", "a run of the new side (repeatable)" },
	{ OPTION_SORT, DIFF, 's', "sort", "KEYS", "what tells rows apart (default: dso,symbol):" },
	{ OPTION_GRAPH, DIFF, 'g', "call-graph", "[FORM]",
	  "add a tree of what has changed: caller (from the callers down; the default) or callee" },
	{ OPTION_ONLY_OLD, DIFF, 'b', "baseline-only", NULL, "leave out functions that OLD lacks" },
	{ OPTION_COMPUTE, DIFF, 0, "compute", "WHAT",
	  "delta or delta-abs, which compare shares, or ratio" },
	{ OPTION_SHOW_PERIODS, DIFF, 'p', "period", NULL, "with -t: show the periods too" },
	{ OPTION_NORMALIZE, DIFF, 0, "normalize", NULL, "scale OLD to the total of NEW" },
	{ OPTION_FAIL_OVER, DIFF, 0, "fail-over", "PERCENT",
	  "exit with status 4 if a function, or the total, grew by more than this much of the old "
	  "total" },
	{ OPTION_FAIL_ON, DIFF, 0, "fail-on", "WHAT",
	  "look only at that: total, or the functions that match an expression (repeatable)" },
	{ OPTION_PERCENT_LIMIT, DIFF, 0, "percent-limit", "PERCENT",
	  "leave out smaller changes (default: 0.1 in text)" },
	{ OPTION_OUTPUT, DIFF, 'o', "output", "OUT", "write to OUT: a flame graph if it ends in .svg, and a page for .html" },
	{ OPTION_OUTPUT, ARCHIVE, 'o', "output", "OUT", "write to OUT, not to FILE.tar.zst" },
	{ OPTION_OVERWRITE, EXPORT | DIFF | ARCHIVE, 0, "overwrite", NULL,
	  "replace OUT even if it is a recording, an input, write-protected, or a fuller bundle" },
	{ OPTION_WITH_SOURCES, ARCHIVE, 0, "sources", NULL, "also pack the source files" },
	{ OPTION_KEEP_DUMPS, ARCHIVE, 0, "keep-dumps", NULL,
	  "keep the stack dumps, which are raw memory and may hold secrets" },
	{ OPTION_DROP_DUMPS, ARCHIVE, 0, "drop-dumps", NULL,
	  "keep only their callchains (the default), even if missing files cut them" },
	{ OPTION_TRACE_BRANCHES, TRACE, 0, "branches", NULL, "show every branch that was taken" },
	{ OPTION_TRACE_INSTRUCTIONS, TRACE, 0, "instructions", NULL, "show every instruction" },
	{ OPTION_SHOW_SOURCE, SYMBOLIZE, 0, "source", NULL, "show the text of each line" },

	{ OPTION_HEADING, ALL, 0, "Finding files", NULL, NULL },
	{ OPTION_INPUT, READERS, 'i', "input", "FILE", "the capture" },
	{ OPTION_SYMFS, ALL, 0, "symfs", "DIR",
	  "look for binaries under DIR instead of / (also --sysroot)" },
	{ OPTION_SYMFS, ALL, 0, "sysroot", "DIR", NULL },
	{ OPTION_DEBUG_DIR, ALL, 0, "debug-dir", "DIR",
	  "also use the binaries, debug files and JIT maps anywhere under DIR (repeatable)" },
	{ OPTION_BUILDID_DIR, ALL, 0, "buildid-dir", "DIR", "perf's cache (default: ~/.debug)" },
	{ OPTION_ARCHIVE, ALL, 0, "archive", "TARBALL", "what perf archive wrote (repeatable)" },
	{ OPTION_PATH_MAP, ALL, 0, "path-map", "OLD=NEW",
	  "what was under OLD is under NEW here (repeatable)" },
	{ OPTION_SOURCE_DIR, ALL | UNLISTED(ALL & ~SOURCE_READERS), 0, "source-dir", "DIR",
	  "look for sources under DIR" },
	{ OPTION_NO_DEBUGINFOD, ALL, 0, "no-debuginfod", NULL, "do not ask DEBUGINFOD_URLS" },
	{ OPTION_NO_CACHE, ALL, 0, "no-cache", NULL, "neither read nor write ~/.cache/perfsym" },
	{ OPTION_SYMBOL_SERVER, ALL, 0, "symbol-server", "URL",
	  "look for PDBs and PE files on this server, or in this folder (repeatable)" },
	{ OPTION_PE_IMAGE, READERS, 0, "pe-image", "FILE@BASE",
	  "this EXE or DLL was loaded at BASE, in hexadecimal (repeatable)" },
	{ OPTION_PERF_MAP, READERS, 0, "perf-map", "PID=FILE", "this perf map is that process's (repeatable)" },
	{ OPTION_VMLINUX, READERS, 'k', "vmlinux", "FILE", "the recorded kernel, with symbols" },
	{ OPTION_KALLSYMS, READERS, 0, "kallsyms", "FILE", "the recorded kernel's /proc/kallsyms" },

	{ OPTION_HEADING, CHOOSERS, 0, "Choosing samples", NULL, NULL },
	{ OPTION_EVENT, CHOOSERS, 'e', "event", "NAMES", "of these events" },
	{ OPTION_COMMS, CHOOSERS, 'c', "comms", "NAMES", "of threads with these names" },
	{ OPTION_PID, CHOOSERS, 0, "pid", "IDS", "of these processes" },
	{ OPTION_TID, CHOOSERS, 0, "tid", "IDS", "of these threads" },
	{ OPTION_CPU, CHOOSERS, 'C', "cpu", "IDS", "on these CPUs, such as 0,4-7" },
	{ OPTION_DSOS, CHOOSERS, 'd', "dsos", "NAMES", "in these images, by path or name" },
	{ OPTION_SYMBOLS, CHOOSERS, 'S', "symbols", "NAMES", "in these functions" },
	{ OPTION_TIME, CHOOSERS, 0, "time", "RANGES",
	  "from START,STOP in seconds, from +START,+STOP after the first sample, or from a share such "
	  "as 0%-10%" },
	{ OPTION_NAMED_ONLY, REPORT, 'U', "hide-unresolved", NULL, "whose own address has a name" },
	{ OPTION_PARALLELISM, REPORT, 0, "parallelism", "COUNTS", "taken while so many threads ran" },
	{ OPTION_SWITCH_ON, REPORT | SCRIPT, 0, "switch-on", "EVENT", "after a sample of this event" },
	{ OPTION_SWITCH_OFF, REPORT | SCRIPT, 0, "switch-off", "EVENT", "until a sample of this one" },
	{ OPTION_KEEP_SWITCHES, REPORT | SCRIPT, 0, "show-on-off-events", NULL, "and those samples too" },

	{ OPTION_HEADING, PROFILERS, 0, "Choosing and shaping stacks (RE is sought in the names of functions and images)", NULL, NULL },
	{ OPTION_FOCUS, PROFILERS, 0, "focus", "RE", "only samples that have a matching frame" },
	{ OPTION_IGNORE, PROFILERS, 0, "ignore", "RE", "no sample that has a matching frame" },
	{ OPTION_HIDE, PROFILERS, 0, "hide", "RE", "matching frames go; their cost falls to their caller" },
	{ OPTION_SHOW, PROFILERS, 0, "show", "RE", "only matching frames stay" },
	{ OPTION_SHOW_FROM, PROFILERS, 0, "show-from", "RE", "stacks start at their outermost matching frame" },
	{ OPTION_PRUNE_FROM, PROFILERS, 0, "prune-from", "RE",
	  "what the outermost matching frame calls goes, and the cost is its own" },
	{ OPTION_PRUNE_FROM, REPORT, 0, "ignore-callees", "RE", NULL },
	{ OPTION_PERCENTAGE, FOR_PROFILES, 0, "percentage", "WHOLE",
	  "relative (of the chosen samples; the default) or absolute (of all)" },

	{ OPTION_HEADING, PROFILERS | TRACE | SYMBOLIZE | ARCHIVE, 0, "Frames and weight", NULL, NULL },
	{ OPTION_INLINE, FOR_NAMES, 0, "inline", NULL, NULL },
	{ OPTION_NO_INLINE, FOR_NAMES, 0, "no-inline", NULL, "no frames for inlined functions" },
	{ OPTION_NO_REPAIR, FOR_UNWINDING, 0, "no-repair", NULL, "leave what frame pointers give as it is" },
	{ OPTION_STITCH, FOR_UNWINDING, 0, "stitch", NULL,
	  "complete stacks that outgrew their dump, from other samples" },
	{ OPTION_SCAN, FOR_UNWINDING, 0, "scan", NULL,
	  "where unwinding stops, search the dump for return addresses" },
	{ OPTION_TAIL_CALLS, FOR_UNWINDING, 0, "tail-calls", NULL,
	  "put back functions that left by a jump, where debug information proves them" },
	{ OPTION_ITRACE, FOR_STACKS, 0, "itrace", "[=LETTERS]",
	  "make samples of an Intel PT trace: i (instructions, with a period such as 100us or 1i), "
	  "b (branches), c (calls), r (returns), e (gaps), g (stacks), q (quick, without code)" },
	{ OPTION_NO_ITRACE, FOR_STACKS, 0, "no-itrace", NULL, "never decode a trace" },
	{ OPTION_DEMANGLE, FOR_NAMES, 0, "demangle", NULL, NULL },
	{ OPTION_NO_DEMANGLE, FOR_NAMES, 0, "no-demangle", NULL, "show C++ and Rust names as stored" },
	{ OPTION_MERGE_TEMPLATES, FOR_PROFILES, 0, "merge-templates", NULL,
	  "count the instances of a template as one function" },
	{ OPTION_UNNAMED, FOR_PROFILES, 0, "unnamed", "UNIT",
	  "what tells code without a name apart: function, image or address" },
	{ OPTION_MAX_STACK, FOR_UNWINDING, 0, "max-stack", "N", "keep the innermost N frames" },
	{ OPTION_WEIGHT, FOR_STACKS, 0, "weight", "WHAT",
	  "period (the default), samples, a field of a tracepoint, or the weight of a memory access" },
	{ OPTION_LATENCY, REPORT, 0, "latency", NULL, "divide each period among the threads that ran then" },
	{ OPTION_OFF_CPU, PROFILERS, 0, "off-cpu", NULL, "weigh stacks by the time that their threads then waited" },
	{ OPTION_WALL, PROFILERS, 0, "wall", NULL, "that and CPU time together" },
	{ OPTION_HIDE_IDLE, PROFILERS, 0, "hide-idle", NULL,
	  "with either: leave out threads that slept through nine tenths of their time" },

	{ OPTION_HEADING, ALL | LISTERS, 0, "General", NULL, NULL },
	{ OPTION_JSON, ALL & ~(BROWSE | EXPORT | ARCHIVE), 0, "json", NULL, "write JSON" },
	{ OPTION_JOBS, ALL, 'j', "jobs", "N", "use N threads (default: one per core)" },
	{ OPTION_NO_PAGER, ALL | LISTERS, 0, "no-pager", NULL, "do not start $PAGER on a terminal" },
	{ OPTION_COLOR, REPORT | ANNOTATE, 0, "stdio-color", "[WHEN]", "always, never or auto" },
	{ OPTION_QUIET, ALL | LISTERS, 'q', "quiet", NULL, "no progress, and no warnings but about damage" },
	{ OPTION_VERBOSE, ALL, 'v', "verbose", NULL, "list each file that was tried" },
	{ OPTION_HELP, ALL | LISTERS, 'h', "help", NULL, "show this help" },
	{ OPTION_VALUES_OF, ALL | LISTERS, 0, "values-of", "OPTION", NULL }, /* for completion */

	/* perf's, for what perfsym does anyway, or for how perf goes about it. */
	{ OPTION_IGNORED, READERS | LISTERS, 'f', "force", NULL, NULL },
	{ OPTION_IGNORED, BUILDID_LIST, 'v', "verbose", NULL, NULL },
	{ OPTION_IGNORED, REPORT | ANNOTATE, 0, "stdio", NULL, NULL },
	{ OPTION_IGNORED, ANNOTATE, 0, "stdio2", NULL, NULL },
	{ OPTION_IGNORED, ANNOTATE, 'P', "full-paths", NULL, NULL },
	{ OPTION_IGNORED, ANNOTATE, 0, "skip-missing", NULL, NULL },
	{ OPTION_IGNORED, ANNOTATE, 0, "no-asm-raw", NULL, NULL },
	{ OPTION_IGNORED, REPORT | ANNOTATE, 0, "skip-empty", NULL, NULL },
	{ OPTION_IGNORED, REPORT | ANNOTATE | DIFF, 'm', "modules", NULL, NULL },
	{ OPTION_IGNORED, REPORT | SCRIPT | ANNOTATE, 0, "demangle-kernel", NULL, NULL },
	{ OPTION_IGNORED, REPORT | SCRIPT | ANNOTATE, 0, "addr2line", "PATH", NULL },
	{ OPTION_IGNORED, REPORT, 0, "addr2line-style", "STYLE", NULL },
	{ OPTION_IGNORED, REPORT | ANNOTATE, 0, "objdump", "PATH", NULL },
	{ OPTION_IGNORED, REPORT | SCRIPT, 0, "unwind-style", "STYLE", NULL },
	{ OPTION_IGNORED, SCRIPT, 'a', "all-cpus", NULL, NULL },
	{ OPTION_IGNORED, SCRIPT, 0, "merge-callchains", NULL, NULL },
};
/* clang-format on */

const size_t option_spec_count = ARRAY_SIZE(option_specs);

_Static_assert(ARRAY_SIZE(option_specs) < MAX_OPTIONS, "raise MAX_OPTIONS");

static void put_option(struct writer *out, const struct option_spec *spec)
{
	const char *value = spec->value ? spec->value : "";
	const char *gap = *value && !starts_with(value, "[=") ? " " : "";
	CLEANUP(text_deinit) struct text help = { 0 };
	size_t column = strlen("  -x, --") + strlen(spec->name) + strlen(gap) + strlen(value);

	if (spec->letter)
		put_format(out, "  -%c, ", spec->letter);
	else
		put(out, "      ");
	put_format(out, "--%s%s%s", spec->name, gap, value);
	if (column + 2 > HELP_COLUMN) {
		put_char(out, '\n');
		column = 0;
	}
	put_repeated(out, ' ', HELP_COLUMN - column);
	text_puts(&help, spec->help);
	if (spec->id == OPTION_SORT || spec->id == OPTION_FIELDS) {
		text_putc(&help, ' ');
		(spec->id == OPTION_SORT ? append_key_names : append_field_names)(&help);
	}
	if (text_string(&help))
		put_paragraph(out, &(struct style){ .width = HELP_WIDTH }, HELP_COLUMN, help.data);
	else
		writer_fail(out);
}

void write_option_help(struct writer *out, enum command_id command)
{
	for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
	     spec++) {
		if ((spec->commands & UNLISTED(BIT(command))) != BIT(command))
			continue;
		if (spec->id == OPTION_HEADING)
			put_format(out, "\n%s:\n", spec->name);
		else if (spec->help)
			put_option(out, spec);
	}
}

static void append_choices(struct text *out, const struct option_spec *spec)
{
	static const char *const choices[MAX_OPTIONS] = {
		[OPTION_GRAPH] =
			"caller callee none graph fractal flat folded percent count period",
		[OPTION_FORMAT] = "folded svg html pprof firefox speedscope perf",
		[OPTION_SYNTAX] = "att intel",
		[OPTION_PERCENT_TYPE] = "local-period local-hits global-period global-hits",
		[OPTION_COMPUTE] = "delta delta-abs ratio",
		[OPTION_PERCENTAGE] = "relative absolute",
		[OPTION_UNNAMED] = "function image address",
		[OPTION_WEIGHT] = "period samples weight",
		[OPTION_COLOR] = "always never auto",
	};

	if (spec->id == OPTION_COLUMNS)
		append_measure_names(out);
	if (spec->id == OPTION_SORT || spec->id == OPTION_COLUMNS)
		append_key_names(out);
	else if (spec->id == OPTION_FIELDS)
		append_field_names(out);
	else if (choices[spec->id])
		text_puts(out, choices[spec->id]);
}

void write_option_values(struct writer *out, enum command_id command, const char *option)
{
	CLEANUP(text_deinit) struct text words = { 0 };
	bool is_long = starts_with(option, "--");

	for (const struct option_spec *spec = option_specs; spec < option_specs + option_spec_count;
	     spec++) {
		if (spec->id != OPTION_HEADING && (spec->commands & BIT(command)) &&
		    option[0] == '-' && option[1] &&
		    (is_long ? equals(option + 2, spec->name)
			     : option[1] == spec->letter && !option[2]))
			append_choices(&words, spec);
	}
	if (!text_string(&words)) {
		writer_fail(out);
		return;
	}
	for (const char *word = words.data; *(word += strspn(word, ", "));
	     word += strcspn(word, ", "))
		put_format(out, "%.*s\n", (int)strcspn(word, ", "), word);
}
