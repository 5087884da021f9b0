/* What the user can do about each reason for a stack to end, where anything would cure it. */
#include <inttypes.h>

#include "doctor/doctor.h"

#define LARGEST_DUMP 65528
#define WATCHED_DUMP (16 * KIB)

uint64_t dump_size_of(const struct profile *profile)
{
	uint64_t size = 0;

	vec_for_each(counter, &profile->counters)
		size = max_u64(size, (*counter)->dump_size);
	return size;
}

const char *cure_for_unmapped(const struct profile *profile)
{
	return profile->lost
		       ? "Mapping records may be among those that were lost: raise perf record -m."
		       : "None. A few are usual while a program starts. More mean that an unwind table does not fit its code.";
}

static void advise_on_dump_size(struct text *cure, uint64_t size)
{
	if (size < LARGEST_DUMP)
		text_printf(cure,
			    "Record with --call-graph dwarf,%" PRIu64 "; the dumps have %" PRIu64
			    " bytes now.",
			    min_u64(4 * size, LARGEST_DUMP), size);
	else
		text_puts(
			cure,
			"No dump can be larger. Build with -fno-omit-frame-pointer, and record with -g.");
}

static const char *cure_for_generated_code(const struct stop_cost *cost)
{
	const struct module_cost *code = cost->commonest;

	if (code->whole_stacks >= 9 * code->stops[cost->reason])
		return "None: nearly all stacks through this code are whole, so only a few of its functions lack a frame pointer.";
	return code->module->identity.kind == CODE_JITTED
		       ? "Have the runtime keep frame pointers, or put unwind tables into its jitdump, if it can."
		       : "Have the runtime keep frame pointers, if it can: java -XX:+PreserveFramePointer, or MONO_DEBUG=disable_omit_fp.";
}

static const char *cure_for_skipping_chain(const struct module *module)
{
	return module->is_go
		       ? "--call-graph dwarf records the callers of functions without a frame. If the stacks pass through runtime.systemstack, only Go 1.21 or later shows its caller."
		       : "A chain lacks the caller of each function that has no frame. Record with --call-graph dwarf.";
}

static bool has_watchpoint(const struct profile *profile)
{
	vec_for_each(counter, &profile->counters) {
		if ((*counter)->is_wine_watchpoint)
			return true;
	}
	return false;
}

/* Under WoW64 a stack ends in 64-bit code all the same, so the sampled code decides. */
static bool is_mostly_32_bit(const struct diagnosis *diagnosis)
{
	uint64_t narrow = 0, wide = 0;

	vec_for_each(image, &diagnosis->images) {
		if (image->module->is_windows && image->module->word_size)
			*(image->module->word_size == 4 ? &narrow : &wide) += image->samples;
	}
	return narrow > wide;
}

static void advise_on_system_calls(struct text *cure, const struct stop_cost *cost,
				   const struct doctor *doctor)
{
	const char *name = cost->commonest->module->name;

	if (is_mostly_32_bit(&doctor->diagnosis))
		text_puts(
			cure,
			"None: Wine runs a system call on another stack, and no watchpoint can see the callers in a 32-bit program.");
	else if (has_watchpoint(doctor->profile) ||
		 (!starts_with(name, "ntdll.") && !equals(name, "win32u.dll")))
		text_puts(
			cure,
			"None: a watchpoint sees neither Unix calls, such as those of Vulkan and OpenGL, nor a call that began before the recording.");
	else
		text_printf(
			cure,
			"Wine runs a system call on another stack than its callers. A watchpoint samples those as each call begins, "
			"which adds about 25 microseconds to every call and a stack dump to the capture. "
			"If samples get lost, raise -m; on many cores that takes root or a higher ulimit -l. Record with:\n"
			"perf record -z -m 4M -c 1 -e cpu-clock/freq=999,name=cpu-clock/ -e mem:%#x:rw --call-graph dwarf,%" PRIu64,
			WINE_DISPATCHER_POINTER,
			max_u64(dump_size_of(doctor->profile), WATCHED_DUMP));
}

static bool may_scan(const struct stop_cost *cost, const struct doctor *doctor)
{
	const struct arch *arch = doctor->profile->machine.arch;

	return (cost->reason == STOP_NO_UNWIND_INFO || cost->reason == STOP_BAD_UNWIND_INFO) &&
	       !doctor->scans && arch && !arch_has_link(arch);
}

/* NULL for the reasons that have one cure whatever the capture. */
static const char *cure_by_evidence(const struct stop_cost *cost, const struct profile *profile)
{
	const struct module *module = cost->commonest->module;
	bool has_dumps = dump_size_of(profile);

	switch (cost->reason) {
	case STOP_NO_UNWIND_INFO:
		if (module->is_windows && module->word_size == 4)
			return "32-bit Windows code has its tables in the PDB, so supply that if there is one.";
		return is_anonymous_code(module->identity.kind) ? cure_for_generated_code(cost)
								: NO_TABLE_CURE;
	case STOP_FRAMES_SKIPPED:
		if (!has_dumps)
			return cure_for_skipping_chain(module);
		if (is_anonymous_code(module->identity.kind))
			return cure_for_generated_code(cost);
		return module->is_windows
			       ? "Before Wine 9, a callback hides the system call that made it. For code without tables, --scan may find the other frames."
			       : NO_TABLE_CURE;
	case STOP_STACK_SWITCH:
		return has_dumps
			       ? "A dump holds only one stack. Go keeps frame pointers across most switches, so record with -g."
			       : "None: the runtime has left the goroutine.";
	case STOP_UNMAPPED_ADDRESS:
		return cure_for_unmapped(profile);
	default:
		return NULL;
	}
}

bool advise_on_stop(struct advice *advice, const struct stop_cost *cost,
		    const struct doctor *doctor)
{
	static const char *const cures[STOP_REASON_COUNT] = {
		[STOP_STACK_UNREADABLE] =
			"None: the kernel cannot copy the stack during exec or exit, stops at a page of it that was never touched, and sees only one stack where a signal handler has its own.",
		[STOP_MISSING_IMAGE] = "Supply the files, with --debug-dir DIR or --symfs DIR.",
		[STOP_BAD_UNWIND_INFO] = "Correct the .cfi directives of its assembly.",
		[STOP_MISSING_REGISTER] =
			"Record without --user-regs, so that all registers are sampled.",
		[STOP_GUEST] = GUEST_CURE,
		[STOP_UNKNOWN_FIELDS] =
			"Record without --user-regs, so that only the general registers are sampled.",
		[STOP_UNSUPPORTED_ARCH] = "Build with -fno-omit-frame-pointer, and record with -g.",
		[STOP_CHAIN_END] =
			"A chain ends in the first library without frame pointers. Record with --call-graph dwarf.",
		[STOP_CHAIN_GARBAGE] =
			"Code without frame pointers keeps other values in that register. Record with --call-graph dwarf.",
		[STOP_URETPROBE] =
			"None: the kernel has taken the return address off the stack. Remove the return probe, or record with -g.",
		[STOP_LBR_END] =
			"The CPU remembers 8 to 32 calls. For deeper stacks, record with --call-graph dwarf.",
		[STOP_TRACE_START] =
			"Trace the program from its start, and see to the gaps that the warnings list.",
		[STOP_CHAIN_LIMIT] = "Raise sysctl kernel.perf_event_max_stack before recording.",
		[STOP_MAX_STACK] = "Raise --max-stack, or leave it out.",
		[STOP_NOT_RECORDED] = "Record with --call-graph dwarf.",
	};

	const char *cure =
		cures[cost->reason] ? cures[cost->reason] : cure_by_evidence(cost, doctor->profile);

	advice_clear(advice);
	if (cost->reason == STOP_DUMP_EXHAUSTED)
		advise_on_dump_size(&advice->cure, dump_size_of(doctor->profile));
	else if (cost->reason == STOP_WINDOWS_SYSCALL)
		advise_on_system_calls(&advice->cure, cost, doctor);
	else if (cure)
		text_puts(&advice->cure, cure);
	if (may_scan(cost, doctor))
		text_puts(&advice->cure,
			  " For this capture, --scan searches the dumps for the callers.");
	if (cost->reason == STOP_DUMP_EXHAUSTED && doctor->diagnosis.stitchable &&
	    !doctor->stitches)
		text_puts(&advice->cure,
			  " For this capture, --stitch may complete many from other samples.");
	return advice_is_whole(advice);
}
