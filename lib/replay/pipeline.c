#include "replay/foresight.h"
#include "replay/pipeline_state.h"

/* Enough for the workers to stay busy while the reader scans a round. */
#define BATCHES_PER_THREAD 6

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

void pipeline_drop_resolvers(struct pipeline *pipeline)
{
	for (size_t i = 0; i < POOL_MAX_THREADS; i++) {
		resolver_destroy(pipeline->context.resolvers[i]);
		pipeline->context.resolvers[i] = NULL;
		free(pipeline->context.tail_caches[i]);
		pipeline->context.tail_caches[i] = NULL;
	}
}

void pipeline_drop_batches(struct pipeline *pipeline)
{
	for (size_t i = 0; i < MAX_BATCHES; i++) {
		batch_destroy(pipeline->batches[i]);
		pipeline->batches[i] = NULL;
	}
	pipeline_drop_resolvers(pipeline);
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
	pipeline_drop_batches(pipeline);
	shaper_deinit(&pipeline->shaper);
	vec_free(&pipeline->unfiltered);
	table_deinit(&pipeline->idle_threads);
	watchpoint_deinit(&pipeline->watchpoint);
	detailer_destroy(pipeline->detailer);
	event_source_deinit(&pipeline->event_source);
	machine_deinit(&pipeline->machine);
	capture_close(pipeline->capture);
}

struct error *pipeline_open_pass(const struct pipeline *pipeline,
				 const struct pipeline_options *options, struct pipeline **ret)
{
	struct pipeline *pass = *ret = malloc(sizeof(*pass));

	if (!pass)
		return error_no_memory();
	*pass = sibling_of(pipeline, options);

	struct error *err = capture_open_again(pipeline->capture, &pass->capture);
	return err ? err : start_reading(pass);
}

void pipeline_close_pass(struct pipeline **pass)
{
	if (*pass)
		stop_reading(*pass);
	free(*pass);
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

static struct error *start(struct pipeline *pipeline)
{
	const struct capture_info *info = pipeline_info(pipeline);

	if (info->layout == LAYOUT_PPROF && !pipeline->options->takes_pprof)
		return error_new(
			ERROR_FORMAT,
			"%s: it is a pprof profile, which has stacks and their costs but nothing else: give it to report, diff, or export as folded, svg, html or pprof",
			info->path);
	pipeline->last_time = info->last_sample_time;

	struct error *err =
		info->layout == LAYOUT_PPROF ? NULL : pipeline_make_first_passes(pipeline);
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

struct cost pipeline_unfiltered_cost(const struct pipeline *pipeline, const struct counter *counter)
{
	return counter->index < pipeline->unfiltered.len ? pipeline->unfiltered.data[counter->index]
							 : (struct cost){ 0 };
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
