#include "replay/pipeline.h"

#include "replay/dso_task.h"
#include "replay/foresight.h"
#include "replay/frame_pointers.h"
#include "replay/watchpoint.h"

/* Enough for the workers to stay busy while the reader scans a round. */
#define MAX_BATCHES 32
#define BATCHES_PER_THREAD 6

#define LARGE_CAPTURE (8 * MIB)

/* So many samples wait for memory together while their repeats are sought. */
#define FOLDING_STEP 32

struct pipeline {
	const struct pipeline_options *options;
	struct string_pool *strings;
	struct capture *capture;
	struct locator *locator;
	struct machine machine;
	struct event_source event_source;
	struct pool *pool;
	struct batch_context context;
	struct dso_task kernel_task;
	struct caching_task caching;
	struct stitcher *stitcher;
	struct table idle_threads; /* that are hidden */
	struct watchpoint watchpoint;
	struct repeats *repeats;   /* may be NULL */
	struct detailer *detailer; /* likewise */
	uint64_t sample_count;
	struct id_range times;
	uint64_t last_time; /* of all samples; 0 unless the capture states it, or the filter needs
			       it */
	struct shaper shaper;
	VEC(struct cost) unfiltered; /* by counter */

	/* A ring. Batches from `consumed` up to `submitted` are with the pool, or done. */
	struct batch *batches[MAX_BATCHES];
	uint64_t ring_size, submitted, consumed;
	struct batch *current; /* the one being handed out */

	struct event held_back; /* waits until no batch is left, unless it is EVENT_END */
	bool has_filter, has_read_all, is_finished;
};

/* Whether names or stacks leave the pipeline, or choose samples, before it has read all. */
static bool uses_names(const struct pipeline_options *options)
{
	return options->wants_frames || options->tail_calls || options->stitches ||
	       filter_names_leaves(&options->filter);
}

/* The capture is open. */
static struct error *start_reading(struct pipeline *pipeline)
{
	const struct pipeline_options *options = pipeline->options;
	struct error *err = machine_init(
		&pipeline->machine, pipeline_info(pipeline), pipeline->locator,
		(struct naming){ pipeline->strings, options->demangle, options->inlines,
				 options->lines,
				 options->declarations || filter_has_names(&options->filter),
				 options->tail_calls, pipeline->pool, options->locate.cache });

	if (!err && uses_names(options))
		err = foresee_at_start(pipeline->capture, &pipeline->machine);
	if (!err)
		err = detailer_create(&options->details, &options->filter, &pipeline->machine,
				      &pipeline->detailer);
	if (err)
		return err;
	event_source_init(&pipeline->event_source, pipeline->capture, &pipeline->machine,
			  &options->itrace, options->waits);
	pipeline->event_source.off_cpu.hidden = &pipeline->idle_threads;
	pipeline->has_filter = !filter_is_empty(&options->filter);
	pipeline->machine.registry.context.repairs = options->repairs;
	pipeline->context = (struct batch_context){
		.unknown_site = dso_site(pipeline->machine.registry.unknown, 0),
		.filter = &options->filter,
		.usage = options->usage,
		.max_frames = options->max_frames ? options->max_frames : SIZE_MAX,
		.big_endian = pipeline_info(pipeline)->big_endian,
		.wants_frames = options->wants_frames,
		.wants_branches = options->wants_branches,
		.describes_frames = options->wants_frames && (!options->wants_no_names ||
							      options->filter.stacks.patterns.len),
		.repairs = options->repairs,
		.scans = options->scans,
		.tail_calls = options->tail_calls && options->max_frames != 1,
		.stitcher = pipeline->stitcher,
	};
	pipeline->shaper = (struct shaper){ .filter = &options->filter.stacks,
					    .max_frames = pipeline->context.max_frames };
	return error_unless_allocated(pipeline->context.unknown_site);
}

static struct error *start_workers(struct pipeline *pipeline)
{
	pipeline->pool = pool_create(pipeline->options->threads);
	if (!pipeline->pool)
		return error_no_memory();

	uint32_t threads = pool_size(pipeline->pool);
	pipeline->ring_size =
		threads == 1 ? 1 : min_u64(MAX_BATCHES, (uint64_t)BATCHES_PER_THREAD * threads);
	return NULL;
}

static void drop_resolvers(struct pipeline *pipeline)
{
	for (size_t i = 0; i < POOL_MAX_THREADS; i++) {
		resolver_destroy(pipeline->context.resolvers[i]);
		pipeline->context.resolvers[i] = NULL;
		free(pipeline->context.tail_caches[i]);
		pipeline->context.tail_caches[i] = NULL;
	}
}

/* None may be with the pool. */
static void drop_batches(struct pipeline *pipeline)
{
	for (size_t i = 0; i < MAX_BATCHES; i++) {
		batch_destroy(pipeline->batches[i]);
		pipeline->batches[i] = NULL;
	}
	drop_resolvers(pipeline);
}

/* One without a capture, that shares all that outlasts captures. */
static struct pipeline sibling_of(const struct pipeline *pipeline,
				  const struct pipeline_options *options)
{
	return (struct pipeline){ .options = options,
				  .strings = pipeline->strings,
				  .locator = pipeline->locator,
				  .pool = pipeline->pool,
				  .ring_size = pipeline->ring_size };
}

static void stop_reading(struct pipeline *pipeline)
{
	for (uint64_t i = pipeline->consumed; i < pipeline->submitted; i++)
		pool_wait(pipeline->pool, &pipeline->batches[i % pipeline->ring_size]->task);
	if (pipeline->kernel_task.dso)
		error_free(dso_task_wait(&pipeline->kernel_task, pipeline->pool));
	if (pipeline->caching.registry)
		pool_wait(pipeline->pool, &pipeline->caching.task);
	drop_batches(pipeline);
	shaper_deinit(&pipeline->shaper);
	vec_free(&pipeline->unfiltered);
	table_deinit(&pipeline->idle_threads);
	watchpoint_deinit(&pipeline->watchpoint);
	detailer_destroy(pipeline->detailer);
	event_source_deinit(&pipeline->event_source);
	machine_deinit(&pipeline->machine);
	capture_close(pipeline->capture);
}

static void end_capture(struct pipeline *pipeline)
{
	stop_reading(pipeline);
	if (pipeline->locator)
		locator_end_recording(pipeline->locator);
	if (pipeline->stitcher)
		stitcher_deinit(pipeline->stitcher);
	free(pipeline->stitcher);
	*pipeline = sibling_of(pipeline, pipeline->options);
}

/* Unwinds all samples once, whatever the user has chosen. */
static struct error *learn_seams(struct pipeline *pipeline)
{
	struct pipeline_options options = { .repairs = pipeline->options->repairs,
					    .scans = pipeline->options->scans,
					    .demangle = pipeline->options->demangle,
					    .inlines = pipeline->options->inlines,
					    .lines = pipeline->options->lines,
					    .declarations =
						    pipeline->options->declarations ||
						    filter_has_names(&pipeline->options->filter),
					    .tail_calls = pipeline->options->tail_calls,
					    .wants_frames = true,
					    .wants_no_names = true };
	struct pipeline *first = malloc(sizeof(*first));
	struct unwound_list samples = { 0 };

	if (!first)
		return error_no_memory();
	*first = sibling_of(pipeline, &options);

	struct error *err = capture_open_again(pipeline->capture, &first->capture);
	if (!err)
		err = start_reading(first);
	first->context.tail_calls = false; /* Their frames have no place on the stack. */
	while (!err && !(err = pipeline_next(first, &samples)) && samples.len) {
		for (size_t i = 0; !err && i < samples.len; i++)
			err = error_unless_allocated(
				stitcher_learn(pipeline->stitcher, samples.data[i].event.tid,
					       samples.data[i].frames, samples.data[i].depth,
					       samples.data[i].stop == STOP_COMPLETE));
	}
	stop_reading(first);
	free(first);
	stitcher_finish(pipeline->stitcher);
	return err;
}

/* Whether a thread is idle shows only at its end. */
static struct error *find_idle_threads(struct pipeline *pipeline)
{
	struct pipeline_options options = { .waits.kind = TIME_OFF_CPU,
					    .max_frames = 1,
					    .wants_no_names = true };
	struct pipeline *first = malloc(sizeof(*first));
	struct unwound_list samples = { 0 };

	if (!first)
		return error_no_memory();
	*first = sibling_of(pipeline, &options);

	struct error *err = capture_open_again(pipeline->capture, &first->capture);
	if (!err)
		err = start_reading(first);
	while (!err && !(err = pipeline_next(first, &samples)) && samples.len)
		;
	if (!err && first->event_source.off_cpu.counters.measured)
		err = error_new(
			ERROR_FORMAT,
			"%s: --hide-idle needs switch records, and not the waits of perf record --off-cpu",
			pipeline_info(pipeline)->path);
	pipeline->idle_threads = first->event_source.off_cpu.idle;
	first->event_source.off_cpu.idle = (struct table){ 0 };
	stop_reading(first);
	free(first);
	return err;
}

static struct error *start(struct pipeline *pipeline)
{
	struct error *err = NULL;
	const struct capture_info *info = pipeline_info(pipeline);

	if (info->layout == LAYOUT_PPROF && !pipeline->options->takes_pprof)
		return error_new(
			ERROR_FORMAT,
			"%s: it is a pprof profile, which has stacks and their costs but nothing else: give it to report, diff, or export as folded, svg, html or pprof",
			info->path);
	if (pipeline->options->stitches && info->layout != LAYOUT_PPROF) {
		pipeline->stitcher = calloc(1, sizeof(*pipeline->stitcher));
		err = pipeline->stitcher ? learn_seams(pipeline) : error_no_memory();
	}
	if (!err && pipeline->options->filter.hides_idle && info->layout != LAYOUT_PPROF)
		err = find_idle_threads(pipeline);
	pipeline->last_time = info->last_sample_time;
	if (!err && !pipeline->last_time && pipeline->options->filter.time_shares.len &&
	    info->layout != LAYOUT_PPROF)
		err = foresee_last_time(pipeline->capture, &pipeline->last_time);
	return err ? err : start_reading(pipeline);
}

static struct error *open_capture(struct pipeline *pipeline, const char *path)
{
	const struct pipeline_options *options = pipeline->options;

	return capture_open(path,
			    !options->needs_stored_files && !uses_names(options) &&
				    !options->filter.hides_idle &&
				    !options->filter.time_shares.len &&
				    options->itrace.use <= ITRACE_IF_ALONE,
			    &pipeline->capture);
}

struct error *pipeline_open(const char *path, const struct pipeline_options *options,
			    struct pipeline **ret)
{
	struct pipeline *pipeline = calloc(1, sizeof(*pipeline));
	struct string_pool *strings = malloc(sizeof(*strings));

	if (!pipeline || !strings) {
		free(pipeline);
		free(strings);
		return error_no_memory();
	}
	pipeline->options = options;
	pipeline->strings = strings;
	string_pool_init(strings);

	struct error *err = open_capture(pipeline, path);
	if (!err)
		err = locator_create(&options->locate, &pipeline->locator);
	if (!err)
		err = start_workers(pipeline);
	if (!err)
		err = start(pipeline);
	if (err)
		pipeline_close(pipeline);
	else
		*ret = pipeline;
	return err;
}

struct error *pipeline_switch(struct pipeline *pipeline, const char *path)
{
	end_capture(pipeline);

	struct error *err = open_capture(pipeline, path);
	return err ? err : start(pipeline);
}

void pipeline_close(struct pipeline *pipeline)
{
	if (!pipeline)
		return;
	end_capture(pipeline);
	pool_destroy(pipeline->pool);
	locator_destroy(pipeline->locator);
	string_pool_deinit(pipeline->strings);
	free(pipeline->strings);
	free(pipeline);
}

struct error *pipeline_review(const struct pipeline *pipeline, struct findings *findings)
{
	return event_source_review(&pipeline->event_source, findings);
}

uint64_t pipeline_recording_end(const struct pipeline *pipeline)
{
	return locator_recording_end(pipeline->locator);
}

struct capture *pipeline_capture(const struct pipeline *pipeline)
{
	return pipeline->capture;
}

const struct capture_info *pipeline_info(const struct pipeline *pipeline)
{
	return capture_info(pipeline->capture);
}

const struct filter *pipeline_filter(const struct pipeline *pipeline)
{
	return &pipeline->options->filter;
}

const struct pipeline_options *pipeline_options_of(const struct pipeline *pipeline)
{
	return pipeline->options;
}

struct id_range pipeline_sample_times(const struct pipeline *pipeline)
{
	return pipeline->times;
}

uint64_t pipeline_start_time(const struct pipeline *pipeline)
{
	uint64_t stated = pipeline_info(pipeline)->first_sample_time;

	return stated ? stated : pipeline->times.first;
}

struct idleness pipeline_idleness(const struct pipeline *pipeline)
{
	return pipeline->event_source.off_cpu.idleness;
}

void pipeline_fold_repeats(struct pipeline *pipeline, struct repeats *repeats)
{
	pipeline->repeats = repeats;
}

size_t pipeline_max_frames(const struct pipeline *pipeline)
{
	return pipeline->context.max_frames;
}

bool pipeline_is_finished(const struct pipeline *pipeline)
{
	return pipeline->is_finished;
}

const struct machine *pipeline_machine(const struct pipeline *pipeline)
{
	return &pipeline->machine;
}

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

static bool can_read(const struct pipeline *pipeline)
{
	return !pipeline->has_read_all && pipeline->held_back.kind == EVENT_END;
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

static struct error *fill_batch(struct pipeline *pipeline, struct batch *batch)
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

static struct error *submit_batch(struct pipeline *pipeline)
{
	const struct pipeline_options *options = pipeline->options;
	struct batch **batch = &pipeline->batches[pipeline->submitted % pipeline->ring_size];

	if (!*batch)
		*batch = batch_create(&pipeline->context);
	if (!*batch)
		return error_no_memory();

	struct error *err = fill_batch(pipeline, *batch);
	if (err)
		return err;
	pool_submit(pipeline->pool, &(*batch)->task);
	pipeline->submitted++;
	if (options->progress)
		options->progress(options->progress_context, capture_position(pipeline->capture),
				  pipeline_info(pipeline)->size);
	return NULL;
}

/* No batch may be left. */
static struct error *apply_held_back(struct pipeline *pipeline)
{
	struct error *err = dso_task_wait(&pipeline->kernel_task, pipeline->pool);

	if (!err)
		err = machine_apply(&pipeline->machine, &pipeline->held_back);
	pipeline->held_back.kind = EVENT_END;
	drop_resolvers(pipeline); /* They may hold rules that were withdrawn. */
	return err;
}

/* Reads ahead as far as the ring allows, and makes the oldest batch the current one, if any. */
static struct error *advance(struct pipeline *pipeline)
{
	/*
	 * The first batch goes alone: what its consumer sees of a
	 * pipe must not depend on the ring.
	 */
	uint64_t ahead = pipeline->consumed ? pipeline->ring_size : 1;
	struct error *err = NULL;

	if (pipeline->held_back.kind != EVENT_END && pipeline->consumed == pipeline->submitted)
		err = apply_held_back(pipeline);

	while (!err && can_read(pipeline) && pipeline->submitted - pipeline->consumed < ahead)
		err = submit_batch(pipeline);
	if (err || pipeline->consumed == pipeline->submitted)
		return err;

	struct batch *batch = pipeline->batches[pipeline->consumed++ % pipeline->ring_size];
	pool_wait(pipeline->pool, &batch->task);
	pipeline->current = batch;
	err = batch->error;
	batch->error = NULL;
	if (!err)
		judge_frame_pointers(batch);
	return err;
}

static void note_hidden_callers(const struct batch *batch)
{
	const struct space *last = NULL;

	for (const struct unwound *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		if (sample->stop != STOP_MISSING_IMAGE || sample->setting.user_space == last)
			continue;
		last = sample->setting.user_space;
		space_for_each(mapping, last)
			mapping->dso->may_hold_callers = true;
	}
}

/* Without frames, samples go into a profile, and that is filtered afterwards. */
static bool has_patterns(const struct pipeline *pipeline)
{
	return pipeline->options->wants_frames && pipeline->options->filter.stacks.patterns.len;
}

static struct error *shape(struct pipeline *pipeline, const struct unwound *sample,
			   bool *is_chosen_ret)
{
	struct shaper *shaper = &pipeline->shaper;

	shaper_start(shaper);
	for (uint32_t depth = 0; depth < sample->depth; depth++) {
		if (!shaper_add(shaper, code_at_site(sample->frames[depth].site)))
			return error_no_memory();
	}
	*is_chosen_ret = shaper_finish(shaper);
	pipeline->options->usage->patterns |= shaper->matched;
	return NULL;
}

static struct error *keep_chosen(struct pipeline *pipeline, struct batch *batch)
{
	size_t kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		bool is_chosen = false;
		struct error *err = shape(pipeline, &batch->samples[i], &is_chosen);

		if (err)
			return err;
		if (is_chosen)
			batch->samples[kept++] = batch->samples[i];
	}
	batch->count = kept;
	return NULL;
}

struct error *pipeline_shape(struct pipeline *pipeline, const struct unwound *sample,
			     const bool **kept_ret)
{
	bool is_chosen;

	*kept_ret = NULL;
	if (likely(!stack_filter_shapes(&pipeline->options->filter.stacks)))
		return NULL;

	struct error *err = shape(pipeline, sample, &is_chosen);
	*kept_ret = pipeline->shaper.kept.data;
	return err;
}

struct cost pipeline_unfiltered_cost(const struct pipeline *pipeline, const struct counter *counter)
{
	return counter->index < pipeline->unfiltered.len ? pipeline->unfiltered.data[counter->index]
							 : (struct cost){ 0 };
}

struct error *pipeline_next(struct pipeline *pipeline, struct unwound_list *ret)
{
	*ret = (struct unwound_list){ 0 };
	do {
		if (pipeline->current)
			batch_clear(pipeline->current);
		pipeline->current = NULL;

		struct error *err = advance(pipeline);
		if (!err && pipeline->current && has_patterns(pipeline))
			err = keep_chosen(pipeline, pipeline->current);
		if (err)
			return err;
	} while (pipeline->current && !pipeline->current->count);
	if (pipeline->current) {
		if (pipeline->options->notes_hidden_callers)
			note_hidden_callers(pipeline->current);
		*ret = (struct unwound_list){ pipeline->current->samples,
					      pipeline->current->count };
		return NULL;
	}
	pipeline->is_finished = true;
	drop_batches(pipeline);
	return dso_task_wait(&pipeline->kernel_task, pipeline->pool);
}

struct error *pipeline_describe_sites(struct pipeline *pipeline)
{
	return describe_all_sites(&pipeline->machine.registry, pipeline->pool);
}

void pipeline_start_caching(struct pipeline *pipeline)
{
	caching_task_start(&pipeline->caching, pipeline->pool, &pipeline->machine.registry);
}

struct pool *pipeline_pool(const struct pipeline *pipeline)
{
	return pipeline->pool;
}
