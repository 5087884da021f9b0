#include "cli/perf_only.h"

#include "cli/option_table.h"

#define NO_TUI                                                                                     \
	"perfsym browse is the terminal browser, and export -o out.html makes a page to explore"
#define IN_ANNOTATE "a report shows no code; perfsym annotate does"
#define NO_SCRIPTS "perfsym runs no scripts or filters; pipe script --json to your program"
#define IN_TRACE "perfsym trace shows the calls, --branches and --instructions of a trace"
#define NO_GUESTS "the code of a guest is not named; record inside the guest"
#define NO_TYPES "perfsym does not follow data types; report --mem-mode names variables"
#define NO_BLOCKS "perfsym does not count cycles by block; report -b ranks the branches"
#define NO_TOPOLOGY "perfsym does not read the CPUs' topology; choose or sort by cpu"
#define IN_BRANCHES "report -b always shows both ends, and sorts by dso, symbol and srcline"

/* clang-format off */
static const struct refusal {
	uint32_t commands;
	const char *letters, *names; /* the names are parted by spaces */
	const char *reason;
} options[] = {
	{ REPORT | ANNOTATE, "", "tui gtk samples", NO_TUI },
	{ REPORT | SCRIPT | ANNOTATE | DIFF, "D", "dump-raw-trace dump-unsorted-raw-trace",
	  "perfsym dumps no raw records; script --show-task-events and its like show them, and report --stats counts them" },
	{ REPORT | SCRIPT, "I", "show-info", "perfsym does not read the CPUs' topology; --header and perfsym info show the rest" },
	{ REPORT, "", "socket-filter", NO_TOPOLOGY },
	{ REPORT, "M", "disassembler-style source no-source asm-raw percent-type", IN_ANNOTATE },
	{ REPORT, "T", "threads pretty", "the totals of perf record -s are not read; --sort tid -n counts the samples of each thread" },
	{ REPORT, "", "branch-history", "branches do not become frames; -b ranks them" },
	{ REPORT, "", "total-cycles", NO_BLOCKS },
	{ REPORT, "", "disable-order", "records are always put in order, as names depend on it; leave it out" },
	{ REPORT, "", "raw-trace", "the key trace is the kernel's own text; sort by the fields, which evlist --trace-fields lists" },
	{ REPORT, "", "show-ref-call-graph", "each event shows its own stacks; choose the one that has them with -e" },
	{ REPORT | ANNOTATE, "", "ignore-vmlinux", "a vmlinux is used only if it is the recorded kernel; --vmlinux and --kallsyms name other files" },
	{ REPORT | ANNOTATE, "", "prefix prefix-strip", "sources are found by the end of their path; give --source-dir DIR or --path-map OLD=NEW" },
	{ REPORT | SCRIPT, "", "stitch-lbr", "stitched branches would be a guess; record with --call-graph dwarf, and give --stitch" },
	{ SCRIPT, "sgl", "script gen-script list dlfilter dlarg list-dlfilters", NO_SCRIPTS },
	{ SCRIPT, "", "call-trace call-ret-trace insn-trace xed graph-function max-blocks addr-range", IN_TRACE },
	{ SCRIPT, "", "guest-code guestkallsyms guestmodules guestmount guestvmlinux", NO_GUESTS },
	{ SCRIPT, "L", "Latency", "the flags of a tracepoint are not shown; -F +misc shows the mode of each sample" },
	{ SCRIPT, "", "debug-mode", "order and losses are always checked; perfsym info counts the lost samples" },
	{ SCRIPT, "", "per-event-dump", "script writes to one place; run it with -e EVENT for each" },
	{ SCRIPT, "", "show-kernel-path", "the kernel keeps its recorded name; -v lists the file that was used" },
	{ SCRIPT, "", "show-round-events", "records are shown in order of time, where rounds have no place; report --stats counts them" },
	{ SCRIPT, "", "no-merge-callchains", "a deferred callchain always joins its sample; leave it out" },
	{ ANNOTATE, "", "data-type code-with-type insn-stat type-stat", NO_TYPES },
	{ ANNOTATE, "", "asm-raw", "the bytes of instructions are not shown here; script -F +insn has those of each sample" },
	{ ANNOTATE, "", "group", "annotate shows one event; choose it with -e" },
	{ DIFF, "F", "formula", "the table has the old and the new cost, and docs/commands.md the method" },
	{ DIFF, "", "order", "there are only two sides, and the largest change comes first; leave it out" },
	{ DIFF, "", "cycles-hist stream", NO_BLOCKS },
	{ BUILDID_LIST, "m", "kernel-maps", "that describes the running kernel, and no capture; -k gives the recorded one" },
}, keys[] = {
	{ 0, "", "socket", NO_TOPOLOGY },
	{ 0, "", "type typeoff typecln", NO_TYPES },
	{ 0, "", "symoff symbol_iaddr", "sort by addr; perfsym annotate has the cost of each instruction" },
	{ 0, "", "symbol_size dso_size", "a profile keeps no sizes; sort by symbol or dso" },
	{ 0, "", "cgroup_id", "namespaces are not followed; sort by cgroup" },
	{ 0, "", "overhead_guest_sys overhead_guest_us", "all code of guests is one row; sort by dso" },
	{ 0, "", "weight weight1 weight2 weight3 ins_lat retire_lat p_stage_cyc",
	  "sort by local_weight, local_ins_lat or local_retire_lat; --weight weight sums the first" },
	{ 0, "", "cache memory dtlb", "sort by mem, op or tlb" },
	{ 0, "", "transaction simd ipc_null", "perfsym does not read that part of a sample" },
	{ 0, "", "dso_from dso_to symbol_from symbol_to srcline_from srcline_to addr_from addr_to mispredict abort in_tx "
		 "ipc_lbr callchain_branch_predicted callchain_branch_abort callchain_branch_cycles", IN_BRANCHES },
}, fields[] = {
	{ 0, "", "flags callindent synth ipc brstackinsn brstackinsnlen brstackdisasm", IN_TRACE },
	{ 0, "", "brstackoff brcntr", "brstack and brstacksym show the branches, and --json their addresses in each file" },
	{ 0, "", "disasm srccode", "insn and srcline say where a sample is; perfsym annotate shows the code" },
	{ 0, "", "machine_pid vcpu", NO_GUESTS },
	{ 0, "", "metric", "perfsym computes no metrics; period has each event's count" },
	{ 0, "", "bpf-output", "perfsym does not know what a BPF program has written" },
	{ 0, "", "retire_lat", "report --sort local_retire_lat has it" },
};
/* clang-format on */

static bool has_word(const char *words, const char *word, size_t length)
{
	for (; *words; words += strspn(words, " ")) {
		size_t own_length = strcspn(words, " ");

		if (own_length == length && !memcmp(words, word, length))
			return true;
		words += own_length;
	}
	return false;
}

struct error *refuse_perf_option(enum command_id command, char letter, const char *word)
{
	size_t length = letter ? 0 : strcspn(word, "=");

	for (const struct refusal *refusal = options; refusal < options + ARRAY_SIZE(options);
	     refusal++) {
		if (!(refusal->commands & BIT(command)))
			continue;
		if (letter && strchr(refusal->letters, letter))
			return error_new(ERROR_ARGUMENT, "-%c: %s", letter, refusal->reason);
		if (length > 2 && has_word(refusal->names, word + 2, length - 2))
			return error_new(ERROR_ARGUMENT, "%.*s: %s", (int)length, word,
					 refusal->reason);
	}
	return NULL;
}

static struct error *refuse_word(const struct refusal *refusals, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (has_word(refusals[i].names, name, strlen(name)))
			return error_new(ERROR_ARGUMENT, "%s: %s", name, refusals[i].reason);
	}
	return NULL;
}

struct error *refuse_perf_key(const char *name)
{
	return refuse_word(keys, ARRAY_SIZE(keys), name);
}

struct error *refuse_perf_field(const char *name)
{
	return refuse_word(fields, ARRAY_SIZE(fields), name);
}
