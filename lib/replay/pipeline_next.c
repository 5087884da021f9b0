/* The consuming side of the pipeline: keeps the ring of batches full, and hands them out. */
#include "replay/frame_pointers.h"
#include "replay/pipeline_state.h"

static struct error *submit_batch(struct pipeline *pipeline)
{
	const struct pipeline_options *options = pipeline->options;
	struct batch **batch = &pipeline->batches[pipeline->submitted % pipeline->ring_size];

	if (!*batch)
		*batch = batch_create(&pipeline->context);
	if (!*batch)
		return error_no_memory();

	struct error *err = pipeline_fill_batch(pipeline, *batch);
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
	pipeline_drop_resolvers(pipeline); /* They may hold rules that were withdrawn. */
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
	pipeline_drop_batches(pipeline);
	return dso_task_wait(&pipeline->kernel_task, pipeline->pool);
}
