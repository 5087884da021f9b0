/* For each of doctor's findings: what is wrong, and what the user can do about it. */
#include <inttypes.h>

#include "doctor/doctor.h"

#define JITDUMP_CURE                                                                               \
	"Have the runtime write a jitdump (node --perf-prof, DOTNET_PerfMapEnabled=2, java with perf's JVMTI agent), and record with perf record -k mono."

static bool has_attempt(const struct lookup *lookup, enum verdict verdict)
{
	vec_for_each(attempt, &lookup->log.list) {
		if (attempt->verdict == verdict)
			return true;
	}
	return false;
}

static void advise_on_missing_file(struct advice *advice, const struct module *module)
{
	const struct lookup *lookup = module->lookup;

	if (has_attempt(lookup, VERDICT_DAMAGED))
		text_puts(&advice->problem, "Its file cannot be read.");
	else if (has_attempt(lookup, VERDICT_REFUSED))
		text_puts(&advice->problem,
			  "No file that was found is known to be the one that ran.");
	else
		text_puts(&advice->problem,
			  module->has_file
				  ? "Only its debug file was found, which lacks the unwind tables."
				  : "Its file was not found.");
	text_puts(
		&advice->cure,
		"Put the file that ran in a folder and pass --debug-dir DIR, or pass the recorded machine's root as --symfs DIR (--path-map OLD=NEW for a container).");
	if (module->build_id.size)
		return;
	if (lookup->needs_users_word)
		text_puts(&advice->cure,
			  " If you know that this file is the one, --symfs / trusts it.");
	text_puts(
		&advice->cure,
		" perf record --buildid-mmap records the build id of each file as it is mapped, also with -z and into a pipe.");
}

static bool is_system_path(const char *path)
{
	return (starts_with(path, "/usr/") && !starts_with(path, "/usr/local/")) ||
	       starts_with(path, "/lib") || starts_with(path, "/bin/") ||
	       starts_with(path, "/sbin/");
}

static void advise_on_stripped_file(struct advice *advice, const struct module *module)
{
	struct text package = { 0 };

	text_puts(&advice->problem,
		  has_attempt(module->lookup, VERDICT_DAMAGED)
			  ? "It is stripped, and its debug information cannot be read."
			  : "It is stripped, and no debug file was found.");
	if (module->pdb_path) {
		text_printf(
			&advice->cure,
			"Put the %s of this build beside it, or pass --debug-dir DIR with it, or --symbol-server URL.",
			source_base_name(module->pdb_path));
		return;
	}
	if (module->lookup->is_local && is_system_path(module->identity.path))
		find_debug_package(advice->shared_packages ? advice->shared_packages
							   : &advice->packages,
				   &module->build_id, &package);
	if (package.len && text_string(&package))
		text_printf(&advice->cure, "Install %s.", package.data);
	else if (module->is_windows && !module->build_id.size)
		text_puts(
			&advice->cure,
			"It names no PDB. Record a build with symbols, or with /DEBUG and its PDB.");
	else if (!module->build_id.size)
		text_puts(
			&advice->cure,
			"It has no build id. Pass --debug-dir DIR with the file that its .gnu_debuglink names, or record a build that is not stripped.");
	else
		text_printf(
			&advice->cure,
			"%s --debug-dir DIR with its debug file or an unstripped copy, or set DEBUGINFOD_URLS.",
			is_system_path(module->identity.path)
				? "Install its debug package, if its maker has one; distributions keep those in a repository of their own. Or pass"
				: "Pass");
	text_deinit(&package);
}

static void advise_on_file(struct advice *advice, const struct module_cost *cost)
{
	const struct lookup *lookup = cost->module->lookup;
	const struct module *module = cost->module;

	if (!module->has_file || (module->is_debug_only && cost->cut))
		advise_on_missing_file(advice, cost->module);
	else if (module->is_ready_to_run)
		advice_set(
			advice,
			"It is .NET code that was compiled ahead of time (ReadyToRun). That has no symbols, and no perf map lists it.",
			"Record with DOTNET_ReadyToRun=0 and DOTNET_PerfMapEnabled=1, so that the runtime compiles and names it all.");
	else if (cost->unnamed_stacks && !module->has_all_symbols)
		advise_on_stripped_file(advice, cost->module);
	else if (has_attempt(lookup, VERDICT_LACKING))
		advice_set(
			advice,
			"Its debug information refers to files that were not found, so inline frames are missing.",
			"Pass --debug-dir DIR with the .dwo, .dwp or dwz files.");
	else if (cost->cut)
		advice_set(
			advice,
			"Some of its code has no unwind table, and its instructions do not show the caller.",
			NO_TABLE_CURE);
	else if (cost->unnamed_stacks)
		advice_set(advice, "Some of its code lies between its symbols.",
			   "Where that is assembly, give it .type and .size directives.");
}

static void advise_on_vdso(struct advice *advice, const struct module *module)
{
	if (module->has_file)
		advice_set(advice, "The vdso names only the functions that it exports.",
			   "Install the kernel's debug package, or set DEBUGINFOD_URLS.");
	else if (module->identity.range.start <= UINT32_MAX)
		advice_set(
			advice, "The 32-bit vdso of the recorded kernel was not found.",
			"Run perfsym archive on the recorded machine. Or there, save what perf's helper perf-read-vdso32 prints as vdso.so, and pass its folder as --debug-dir.");
	else
		advice_set(
			advice, "The vdso of the recorded kernel was not found.",
			module->build_id.size
				? "Run perf archive on the recorded machine, and put its tarball beside the capture."
				: "The capture lacks its build id. Record into a file, and run perfsym archive on that machine before it reboots.");
}

static void advise_on_unnamed(struct advice *advice, const struct module *module,
			      const struct profile *profile)
{
	bool has_file = module->has_file;

	switch (module->identity.kind) {
	case CODE_KERNEL:
	case CODE_MODULE:
		advice_set(
			advice,
			has_file ? "Its list of symbols does not cover all of its code."
				 : "No symbols of the recorded kernel were found.",
			"On the recorded machine, before it reboots, run: sudo cat /proc/kallsyms > kallsyms. Then pass --kallsyms kallsyms. --vmlinux FILE works too.");
		break;
	case CODE_VDSO:
		advise_on_vdso(advice, module);
		break;
	case CODE_ANONYMOUS:
	case CODE_JITTED:
		if (has_file)
			advice_set(
				advice,
				"Its perf map or jitdump does not list all of this generated code.",
				module->identity.kind == CODE_JITTED
					? ""
					: "A map that is written at exit lacks the code that was freed before. " JITDUMP_CURE);
		else
			advice_set(
				advice,
				"This is generated code, and no perf map or jitdump describes it.",
				"Have the runtime write one: node --perf-basic-prof, java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit, python -X perf, mono --jitmap, DOTNET_PerfMapEnabled=1. "
				"That of a container is found while it runs, by a user who may look into it. Otherwise pass it with --perf-map PID=FILE.");
		break;
	case CODE_FILE:
	case CODE_FILELESS:
		advice_set(
			advice, "Nothing is known to be mapped at these addresses.",
			dump_size_of(profile)
				? cure_for_unmapped(profile)
				: "In a recorded chain they are leftovers from code without frame pointers: record with --call-graph dwarf. Otherwise mapping records were lost: a larger perf record -m loses fewer.");
		break;
	}
}

void advice_clear(struct advice *advice)
{
	text_clear(&advice->problem);
	text_clear(&advice->cure);
}

bool advice_is_whole(struct advice *advice)
{
	return text_string(&advice->problem) && text_string(&advice->cure);
}

bool advise_on_image(struct advice *advice, const struct module_cost *cost,
		     const struct doctor *doctor)
{
	advice_clear(advice);
	if (cost->module->identity.kind == CODE_FILE)
		advise_on_file(advice, cost);
	else if (equals(cost->module->identity.path, GUEST_PATH))
		advice_set(
			advice,
			"This is code in a virtual machine, which a capture of the host does not describe.",
			GUEST_CURE);
	else if (cost->ambiguous)
		advice_set(
			advice,
			"Its perf map lists several functions at one address, and has no times to tell which of them was there.",
			JITDUMP_CURE);
	else if (cost->unnamed_stacks && cost->module->is_windows)
		advice_set(
			advice,
			"This is anonymous code in a process under Wine: generated, or of an EXE or DLL whose header the capture lacks.",
			"Record with perf record -d or --call-graph dwarf, which record the headers; or say where the image was, with --pe-image FILE@BASE.");
	else if (cost->unnamed_stacks)
		advise_on_unnamed(advice, cost->module, doctor->profile);
	return advice_is_whole(advice);
}

static bool is_sampled(const struct arch *arch, uint64_t mask, uint8_t number)
{
	for (uint32_t bit = 0; bit < arch->sampled_registers.count; bit++) {
		if (arch->sampled_registers.numbers[bit] == number)
			return mask & BIT(bit);
	}
	return true; /* It cannot be. */
}

/* Nearly all code needs these four. Few functions need any other, and then their stacks say so. */
static void name_missing_registers(struct text *names, const struct doctor *doctor, uint64_t mask)
{
	const struct arch *arch = doctor->profile->machine.arch;
	const struct {
		uint8_t number;
		const char *name;
	} essentials[] = {
		{ REGISTER_PC, "the program counter" },
		{ arch->sp, "the stack pointer" },
		{ arch->fp, "the frame pointer" },
		{ arch->link, "the link register" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(essentials); i++) {
		if (essentials[i].number != REGISTER_UNUSED &&
		    !is_sampled(arch, mask, essentials[i].number))
			text_printf(names, "%s%s", names->len ? ", " : "", essentials[i].name);
	}
	if (!names->len && (arch_unwinding_mask(arch) & ~mask) &&
	    doctor->diagnosis.quality.stops[STOP_MISSING_REGISTER])
		text_puts(names, "some general registers");
}

bool advise_on_registers(struct advice *advice, const struct doctor *doctor)
{
	struct text names = { 0 };

	advice_clear(advice);
	vec_for_each(counter, &doctor->profile->counters) {
		if (!doctor->profile->machine.arch || !(*counter)->dump_size || names.len)
			continue;
		name_missing_registers(&names, doctor, (*counter)->register_mask);
		if (!names.len || !text_string(&names))
			continue;
		text_printf(&advice->problem,
			    "The register mask of %s, %#" PRIx64
			    ", lacks what unwinding needs: %s.",
			    (*counter)->name, (*counter)->register_mask, names.data);
		text_printf(&advice->cure,
			    "Record without --user-regs, or set sample_regs_user to %#" PRIx64 ".",
			    arch_unwinding_mask(doctor->profile->machine.arch));
	}
	advice->problem.failed |= names.failed;
	text_deinit(&names);
	return advice_is_whole(advice);
}

static const struct {
	const char *name, *text;
} repairs[REPAIR_COUNT] = {
	[REPAIR_FROM_STACK] = { "from-stack",
				"the sampled function had no frame and no unwind table, so its caller was taken from the stack" },
	[REPAIR_FROM_LINK] = { "from-link-register",
			       "the chain lacked the caller, which the link register gave" },
	[REPAIR_INFERRED] = { "inferred",
			      "the chain lacked the caller, which the call before it named" },
	[REPAIR_NOT_INFERRED] = { "not-inferred",
				  "the chain still lacks the caller, as no direct call names it; --call-graph dwarf records it" },
	[REPAIR_STALE_LINK] = { "stale-link", "a stale or doubled entry was dropped" },
	[REPAIR_GARBAGE] = { "garbage-cut",
			     "entries that are no return addresses were cut off the chain" },
	[REPAIR_STITCHED] = { "stitched", "the outer frames are from other samples" },
	[REPAIR_SCANNED] = { "scanned", "some frames were found by searching the dump" },
	[REPAIR_WATCHPOINT] = { "watchpoint",
				"the callers of a system call are from the sample that was taken as it began" },
};

const char *repair_name(enum repair repair)
{
	return repairs[repair].name;
}

const char *repair_text(enum repair repair)
{
	return repairs[repair].text;
}

void advice_deinit(struct advice *advice)
{
	text_deinit(&advice->problem);
	text_deinit(&advice->cure);
	package_index_deinit(&advice->packages);
}
