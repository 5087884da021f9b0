#include "profile/intake.h"

#include <inttypes.h>

void intake_init(struct intake *intake, struct capture *capture, struct machine *machine,
		 const struct itrace *itrace, enum time_kind time_kind)
{
	*intake = (struct intake){
		.capture = capture,
		.machine = machine,
		.itrace = itrace,
		.makes_samples = time_kind != TIME_AS_RECORDED || itrace->use == ITRACE_REQUIRED,
		.off_cpu = { .kind = time_kind, .capture = capture, .machine = machine }
	};
}

void intake_deinit(struct intake *intake)
{
	off_cpu_deinit(&intake->off_cpu);
	tracer_destroy(intake->tracer);
	trace_data_deinit(&intake->trace);
}

/* perf adds a dummy counter to a trace, and on old kernels a tracepoint. */
static bool has_other_samples(const struct capture_info *info)
{
	vec_for_each(counter, &info->counters) {
		if ((*counter)->type != info->trace.counter_type && !(*counter)->is_dummy &&
		    !(*counter)->marks_switches)
			return true;
	}
	return false;
}

/* They are named as perf names them. */
static bool add_trace_counters(struct intake *intake, struct trace_counters *ret)
{
	const struct itrace *itrace = intake->itrace;
	struct counter like = { .is_traced = true, .has_time = intake->trace.setup.has_times };
	bool wants_branches = itrace->branches || itrace->calls || itrace->returns,
	     allocated = true;

	vec_for_each(counter, &capture_info(intake->capture)->counters) {
		if ((*counter)->type == intake->trace.setup.counter_type)
			like.excludes_kernel = (*counter)->excludes_kernel;
	}
	vec_for_each(buffer, &intake->trace.buffers)
		like.has_cpu |= buffer->cpu != ID_UNKNOWN;
	like.has_callchain = itrace->stacks && !itrace->is_quick;
	like.name = like.excludes_kernel ? "instructions:u" : "instructions";
	if (itrace->instructions)
		allocated = (ret->instructions = capture_add_counter(intake->capture, like));
	like.has_branches = true;
	like.name = like.excludes_kernel ? "branches:u" : "branches";
	if (allocated && wants_branches)
		allocated = (ret->branches = capture_add_counter(intake->capture, like));
	like.has_branches = like.has_callchain = false;
	like.name = "trace-gaps";
	return allocated &&
	       (!itrace->gaps || (ret->gaps = capture_add_counter(intake->capture, like)));
}

struct error *intake_consider_trace(struct intake *intake)
{
	const struct capture_info *info = capture_info(intake->capture);
	struct trace_counters counters = { 0 };

	if (intake->tracer || !info->trace.is_intel_pt || intake->itrace->use == ITRACE_NEVER ||
	    !capture_stored_files(intake->capture)->len ||
	    (intake->itrace->use == ITRACE_IF_ALONE && has_other_samples(info)) ||
	    (intake->itrace->use < ITRACE_IF_ANY && !DECODER_IS_BUILT))
		return NULL;

	struct error *err = capture_gather_trace(intake->capture, &intake->trace);
	if (err || !add_trace_counters(intake, &counters))
		return err ? err : error_no_memory();
	intake->tracer = tracer_create(&intake->trace, intake->machine, intake->itrace, counters);
	intake->makes_samples = true;
	return error_unless_allocated(intake->tracer);
}

static struct error *next_with_trace(struct intake *intake, struct batch *batch, struct event *ret)
{
	struct error *err =
		intake->has_upcoming ? NULL : capture_next(intake->capture, &intake->upcoming);

	if (!err)
		err = tracer_next(intake->tracer, &intake->upcoming, ret);
	if (err)
		return err;
	intake->has_upcoming = ret->kind != EVENT_END;
	if (intake->has_upcoming)
		return error_unless_allocated(batch_adopt(batch, &ret->sample.chain));
	*ret = intake->upcoming;
	return NULL;
}

struct error *intake_next_made(struct intake *intake, struct batch *batch)
{
	struct unwound *slot = &batch->samples[batch->count];
	struct event *event = &slot->event;
	struct error *err = NULL;

	for (bool is_kept = false; !err && !is_kept;) {
		err = intake->tracer ? next_with_trace(intake, batch, event)
				     : capture_next(intake->capture, event);
		is_kept = err || event->kind != EVENT_SAMPLE ||
			  intake->itrace->use != ITRACE_REQUIRED ||
			  event->sample.counter->is_traced;
		if (!err && event->kind == EVENT_SAMPLE)
			err = machine_place_sample(intake->machine, event, &slot->setting);
		else if (!err && event->kind == EVENT_TRACE_SETUP && !intake->off_cpu.kind)
			err = intake_consider_trace(intake);
		if (!err && intake->off_cpu.kind)
			err = off_cpu_convert(&intake->off_cpu, slot, &is_kept);
	}
	return err;
}

static struct error *review_undecoded(const struct intake *intake, struct warnings *warnings)
{
	const struct capture_info *info = capture_info(intake->capture);
	bool is_required = intake->itrace->use == ITRACE_REQUIRED;

	if (!info->trace.name && is_required)
		return error_new(
			ERROR_FORMAT,
			"%s: it holds no Intel PT trace; perf record -e intel_pt//u makes one",
			info->path);
	if (!info->trace.name)
		return intake->itrace->use == ITRACE_IF_ANY
			       ? warnings_add(warnings, "%s: it holds no trace for --itrace",
					      info->path)
			       : NULL;
	if (!info->trace.is_intel_pt && is_required)
		return error_new(ERROR_FORMAT, "%s: its %s data is not decoded: only Intel PT is",
				 info->path, info->trace.name);
	if (!info->trace.is_intel_pt)
		return warnings_add(warnings, "%s: its %s data is not decoded", info->path,
				    info->trace.name);
	return intake->itrace->use == ITRACE_NEVER
		       ? NULL
		       : warnings_add(warnings,
				      "%s: its Intel PT trace was not decoded; --itrace does that",
				      info->path);
}

static struct error *review_trace(const struct intake *intake, struct warnings *warnings)
{
	const struct trace_gaps *gaps = tracer_gaps(intake->tracer);
	const struct trace_setup *setup = &intake->trace.setup;
	const char *path = capture_info(intake->capture)->path;
	struct error *err = NULL;

	for (enum trace_gap gap = 0; !err && gap < GAP_KIND_COUNT; gap++) {
		bool names_file = gap == GAP_MISSING_CODE && gaps->first_missing;

		if (gaps->counts[gap])
			err = warnings_add(warnings,
					   "%s: gaps in the trace where %s: %" PRIu64 "%s%s%s",
					   path, trace_gap_text(gap), gaps->counts[gap],
					   names_file ? ", the first in " : "",
					   names_file ? gaps->first_missing : "",
					   names_file ? " (--itrace=qi1i needs no code)" : "");
	}
	if (!err && !setup->has_times && intake->itrace->unit > PERIOD_INSTRUCTIONS)
		err = warnings_add(
			warnings,
			"%s: its trace has no times, so the period is one of instructions", path);
	if (!err && !(setup->has_times && setup->is_ordered) && intake->trace.buffers.len &&
	    intake->trace.buffers.data[0].cpu != ID_UNKNOWN)
		err = warnings_add(
			warnings,
			"%s: without times, the traces of its CPUs cannot be told apart by thread",
			path);
	return err;
}

struct error *intake_review(const struct intake *intake, struct warnings *warnings)
{
	const struct off_cpu *off_cpu = &intake->off_cpu;
	struct error *err = NULL;

	if (off_cpu->absences_without_stack > off_cpu->absences / 100)
		err = warnings_add(
			warnings,
			"%s: %" PRIu64 " of %" PRIu64
			" waits have no stack; -e context-switches/period=1/ records each, if the kernel may be sampled",
			capture_info(intake->capture)->path, off_cpu->absences_without_stack,
			off_cpu->absences);
	if (err)
		return err;
	return intake->tracer ? review_trace(intake, warnings) : review_undecoded(intake, warnings);
}
