/* The reading side of the pipeline: applies records to the machine, and puts samples in a batch. */
#include "replay/foresight.h"
#include "replay/pipeline_state.h"

#define LARGE_CAPTURE (8 * MIB)

/* So many samples wait for memory together while their repeats are sought. */
#define FOLDING_STEP 32

/* The kernel is slow to list its symbols, so that runs beside the reading. */
static void start_on_kernel_names(struct pipeline *pipeline)
{
	pipeline->machine.is_in_use = true;
	dso_task_prepare_names(&pipeline->kernel_task, pipeline->pool,
			       pipeline->machine.registry.kernel);
}

static bool awaits_kernel(const struct pipeline *pipeline)
{
	return !pipeline->kernel_task.dso && !pipeline->options->wants_no_names;
}

static bool is_in_kernel(const struct pipeline *pipeline, const struct unwound *sample)
{
	const struct mapping *mapping =
		sample->event.sample.mode == MODE_KERNEL
			? space_find(sample->setting.kernel_space, sample->event.sample.ip)
			: NULL;

	return mapping && mapping->dso == pipeline->machine.registry.kernel;
}

/*
 * In a large capture the first sample is two rounds away, and
 * one in the kernel is all but certain.
 */
static bool expects_kernel_samples(const struct pipeline *pipeline, const struct event *event)
{
	const struct capture_info *info = pipeline_info(pipeline);

	return event->kind == EVENT_MAP && is_kernel_map(&event->map) &&
	       info->size > LARGE_CAPTURE && !info->counters.data[0]->excludes_kernel &&
	       !pipeline->has_filter;
}

/* It is there only to complete the stacks of the others, if there are any. */
static bool omits_watchpoint(const struct pipeline *pipeline)
{
	const struct pipeline_options *options = pipeline->options;
	bool has_others = false;

	vec_for_each(counter, &pipeline_info(pipeline)->counters)
		has_others |= !(*counter)->is_wine_watchpoint && !(*counter)->is_dummy;
	return replaces_samples(options->waits) ||
	       (has_others && !options->keeps_watchpoint && !options->filter.counters.len);
}

/* Counts it among all samples, and says whether the user has chosen it. */
static inline struct error *choose_sample(struct pipeline *pipeline, struct unwound *sample,
					  bool *is_chosen_ret)
{
	const struct pipeline_options *options = pipeline->options;
	size_t counter = sample->event.sample.counter->index;
	struct error *err =
		unlikely(pipeline->detailer)
			? detailer_weigh(pipeline->detailer, &sample->event, is_chosen_ret)
			: NULL;

	if (err || !*is_chosen_ret)
		return err;
	if (!vec_extend_zeroed(&pipeline->unfiltered, counter + 1))
		return error_no_memory();
	cost_add(&pipeline->unfiltered.data[counter],
		 (struct cost){ 1, sample->event.sample.period });
	if (unlikely(pipeline->has_filter)) {
		if (!filter_usage_note_sample(options->usage, &sample->event, sample->setting.comm))
			return error_no_memory();
		*is_chosen_ret = filter_accepts_event(
			&options->filter, &sample->event, sample->setting.comm,
			(struct id_range){ pipeline_start_time(pipeline), pipeline->last_time },
			options->usage);
	}
	return unlikely(pipeline->detailer) && *is_chosen_ret
		       ? detailer_describe(pipeline->detailer, sample, is_chosen_ret)
		       : NULL;
}

/* A wait comes when it ends, and so after samples that did not go on. */
static uint64_t first_time_of(const struct off_cpu *off_cpu, const struct event *first)
{
	if (off_cpu->first_sample_time)
		return off_cpu->first_sample_time;
	return is_wait(first->sample.state) && off_cpu->first_time ? off_cpu->first_time
								   : first->time;
}

static struct error *take_sample(struct pipeline *pipeline, struct batch *batch,
				 struct unwound *sample)
{
	bool is_chosen = true;

	sample->details = NULL;
	sample->setting.last_entry = NULL;
	if (unlikely(sample->event.sample.state == STATE_WAKING))
		return error_unless_allocated(batch_keep_next(batch));
	sample->ordinal = pipeline->sample_count++;
	if (unlikely(!sample->ordinal))
		pipeline->times.first =
			first_time_of(&pipeline->event_source.off_cpu, &sample->event);
	pipeline->times.last = sample->event.time;
	if (unlikely(sample->event.sample.counter->is_wine_watchpoint)) {
		if (!watchpoint_note(&pipeline->watchpoint, sample))
			return error_no_memory();
		if (omits_watchpoint(pipeline))
			return NULL;
	}

	struct error *err = choose_sample(pipeline, sample, &is_chosen);
	if (err || !is_chosen)
		return err;
	if (unlikely(awaits_kernel(pipeline)) && is_in_kernel(pipeline, sample))
		start_on_kernel_names(pipeline);
	if (unlikely(pipeline->watchpoint.hits.count) &&
	    !sample->event.sample.counter->is_wine_watchpoint &&
	    !watchpoint_attach(&pipeline->watchpoint, batch, sample))
		return error_no_memory();
	return error_unless_allocated(batch_keep_next(batch));
}

static void end_reading(struct pipeline *pipeline)
{
	pipeline->has_read_all = true;
	registry_end_capture(&pipeline->machine.registry);
}

static struct error *take_record(struct pipeline *pipeline, const struct event *event)
{
	struct record_observer *observer = pipeline->options->observer;
	struct error *err = NULL;

	watchpoint_follow(&pipeline->watchpoint, event);
	if (machine_needs_quiet(&pipeline->machine, event))
		pipeline->held_back = *event;
	else
		err = machine_apply(&pipeline->machine, event);
	if (!err && pipeline->detailer)
		err = error_unless_allocated(detailer_note(pipeline->detailer, event));
	return err || !observer ? err : observer->note(observer, event, pipeline->sample_count);
}

static struct error *read_event(struct pipeline *pipeline, struct batch *batch)
{
	struct machine *machine = &pipeline->machine;
	struct unwound *slot = &batch->samples[batch->count];
	uint64_t copied_before = machine->copied_bytes;

	if (unlikely(!batch->count && batch->held_bytes)) /* All were repeats, or refused. */
		batch_clear(batch);

	struct error *err = event_source_next(&pipeline->event_source, batch);
	if (!err && unlikely(slot->event.kind == EVENT_MAP))
		err = foresee_event(pipeline->capture, machine, &slot->event,
				    uses_names(pipeline->options));
	if (err)
		return err;
	if (likely(slot->event.kind == EVENT_SAMPLE))
		err = take_sample(pipeline, batch, slot);
	else if (slot->event.kind == EVENT_END)
		end_reading(pipeline);
	else
		err = take_record(pipeline, &slot->event);
	if (!err && awaits_kernel(pipeline) && expects_kernel_samples(pipeline, &slot->event) &&
	    pipeline->held_back.kind == EVENT_END)
		start_on_kernel_names(pipeline);
	batch->held_bytes += machine->copied_bytes - copied_before;

	return err;
}

struct error *pipeline_fill_batch(struct pipeline *pipeline, struct batch *batch)
{
	struct error *err = NULL;

	while (!err && can_read(pipeline) && !batch_is_full(batch)) {
		size_t first = batch->count;

		while (!err && can_read(pipeline) && !batch_is_full(batch) &&
		       batch->count - first < FOLDING_STEP)
			err = read_event(pipeline, batch);
		if (!err && pipeline->repeats && !repeats_fold(pipeline->repeats, batch, first))
			err = error_no_memory();
	}
	return err;
}
