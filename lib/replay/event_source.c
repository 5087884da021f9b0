#include "replay/event_source.h"

void event_source_init(struct event_source *source, struct capture *capture,
		       struct machine *machine, const struct itrace *itrace,
		       struct wait_options waits)
{
	*source = (struct event_source){
		.capture = capture,
		.machine = machine,
		.itrace = itrace,
		.makes_samples = waits.kind != TIME_AS_RECORDED || itrace->use == ITRACE_REQUIRED,
		.off_cpu = { .options = waits, .capture = capture, .machine = machine }
	};
}

void event_source_deinit(struct event_source *source)
{
	off_cpu_deinit(&source->off_cpu);
	tracer_destroy(source->tracer);
	trace_data_deinit(&source->trace);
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
static bool add_trace_counters(struct event_source *source, struct trace_counters *ret)
{
	const struct itrace *itrace = source->itrace;
	struct counter like = { .is_traced = true, .has_time = source->trace.setup.has_times };
	bool wants_branches = itrace->branches || itrace->calls || itrace->returns,
	     allocated = true;

	vec_for_each(counter, &capture_info(source->capture)->counters) {
		if ((*counter)->type == source->trace.setup.counter_type)
			like.excludes_kernel = (*counter)->excludes_kernel;
	}
	vec_for_each(buffer, &source->trace.buffers)
		like.has_cpu |= buffer->cpu != ID_UNKNOWN;
	like.has_callchain = itrace->stacks && !itrace->is_quick;
	like.name = like.excludes_kernel ? "instructions:u" : "instructions";
	if (itrace->instructions)
		allocated = (ret->instructions = capture_add_counter(source->capture, like));
	like.has_branches = true;
	like.name = like.excludes_kernel ? "branches:u" : "branches";
	if (allocated && wants_branches)
		allocated = (ret->branches = capture_add_counter(source->capture, like));
	like.has_branches = like.has_callchain = false;
	like.name = "trace-gaps";
	return allocated &&
	       (!itrace->gaps || (ret->gaps = capture_add_counter(source->capture, like)));
}

struct error *event_source_consider_trace(struct event_source *source)
{
	const struct capture_info *info = capture_info(source->capture);
	struct trace_counters counters = { 0 };

	if (source->tracer || !info->trace.is_intel_pt || source->itrace->use == ITRACE_NEVER ||
	    !capture_stored_files(source->capture)->len ||
	    (source->itrace->use == ITRACE_IF_ALONE && has_other_samples(info)) ||
	    (source->itrace->use < ITRACE_IF_ANY && !DECODER_IS_BUILT))
		return NULL;

	struct error *err = capture_gather_trace(source->capture, &source->trace);
	if (err || !add_trace_counters(source, &counters))
		return err ? err : error_no_memory();
	source->tracer = tracer_create(&source->trace, source->machine, source->itrace, counters);
	source->makes_samples = true;
	return error_unless_allocated(source->tracer);
}

static struct error *next_with_trace(struct event_source *source, struct batch *batch,
				     struct event *ret)
{
	struct error *err =
		source->has_upcoming ? NULL : capture_next(source->capture, &source->upcoming);

	if (!err)
		err = tracer_next(source->tracer, &source->upcoming, ret);
	if (err)
		return err;
	source->has_upcoming = ret->kind != EVENT_END;
	if (source->has_upcoming)
		return error_unless_allocated(batch_adopt(batch, &ret->sample.chain));
	*ret = source->upcoming;
	return NULL;
}

struct error *event_source_next_made(struct event_source *source, struct batch *batch)
{
	struct unwound *slot = &batch->samples[batch->count];
	struct event *event = &slot->event;
	struct error *err = NULL;

	for (bool is_kept = false;
	     !err && !is_kept && !off_cpu_take_rest(&source->off_cpu, slot);) {
		err = source->tracer ? next_with_trace(source, batch, event)
				     : capture_next(source->capture, event);
		is_kept = err || event->kind != EVENT_SAMPLE ||
			  source->itrace->use != ITRACE_REQUIRED ||
			  event->sample.counter->is_traced;
		if (!err && event->kind == EVENT_SAMPLE)
			err = machine_place_sample(source->machine, event, &slot->setting);
		else if (!err && event->kind == EVENT_TRACE_SETUP &&
			 !replaces_samples(source->off_cpu.options))
			err = event_source_consider_trace(source);
		if (!err && source->off_cpu.options.kind)
			err = off_cpu_convert(&source->off_cpu, slot, &is_kept);
	}
	return err;
}

static struct error *review_undecoded(const struct event_source *source, struct findings *findings)
{
	const struct capture_info *info = capture_info(source->capture);
	bool is_required = source->itrace->use == ITRACE_REQUIRED;

	if (!info->trace.name && is_required)
		return error_new(
			ERROR_FORMAT,
			"%s: it holds no Intel PT trace; perf record -e intel_pt//u makes one",
			info->path);
	if (!info->trace.name)
		return source->itrace->use == ITRACE_IF_ANY
			       ? findings_add(findings, (struct finding){ FINDING_NO_TRACE,
									  .subject = info->path })
			       : NULL;
	if (!info->trace.is_intel_pt && is_required)
		return error_new(ERROR_FORMAT, "%s: its %s data is not decoded: only Intel PT is",
				 info->path, info->trace.name);
	if (!info->trace.is_intel_pt)
		return findings_add(findings,
				    (struct finding){ FINDING_FOREIGN_TRACE, .subject = info->path,
						      .evidence = info->trace.name });
	return source->itrace->use == ITRACE_NEVER
		       ? NULL
		       : findings_add(findings, (struct finding){ FINDING_UNDECODED_TRACE,
								  .subject = info->path });
}

static struct error *review_trace(const struct event_source *source, struct findings *findings)
{
	const struct trace_gaps *gaps = tracer_gaps(source->tracer);
	const struct trace_setup *setup = &source->trace.setup;
	const char *path = capture_info(source->capture)->path;
	struct error *err = NULL;

	for (enum trace_gap gap = 0; !err && gap < GAP_KIND_COUNT; gap++) {
		if (gaps->counts[gap])
			err = findings_add(findings,
					   (struct finding){ FINDING_TRACE_GAPS, .subject = path,
							     .evidence = trace_gap_text(gap),
							     .other = gap == GAP_MISSING_CODE
									      ? gaps->first_missing
									      : NULL,
							     .count = gaps->counts[gap] });
	}
	if (!err && !setup->has_times && source->itrace->unit > PERIOD_INSTRUCTIONS)
		err = findings_add(findings,
				   (struct finding){ FINDING_UNTIMED_PERIOD, .subject = path });
	if (!err && !(setup->has_times && setup->is_ordered) && source->trace.buffers.len &&
	    source->trace.buffers.data[0].cpu != ID_UNKNOWN)
		err = findings_add(findings,
				   (struct finding){ FINDING_UNTIMED_THREADS, .subject = path });
	return err;
}

struct error *event_source_review(const struct event_source *source, struct findings *findings)
{
	struct error *err = off_cpu_review(&source->off_cpu, findings);

	if (err)
		return err;
	return source->tracer ? review_trace(source, findings) : review_undecoded(source, findings);
}
