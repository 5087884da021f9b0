#include "profile/batch.h"

#define MAX_HELD_BYTES MIB

static bool accepts_leaf(const struct batch_context *context, struct resolver *resolver,
			 struct site *site)
{
	if (context->filter->symbols.len && !resolver_describe(resolver, site))
		return false;
	return filter_accepts_leaf(context->filter, site);
}

static bool unwind_sample(struct batch *batch, const struct stack_builder *builder,
			  struct unwound *sample)
{
	size_t first = batch->frames.len;

	if (!build_stack(builder, &sample->event.sample, &sample->setting, &sample->stop))
		return false;
	if (!accepts_leaf(batch->context, builder->resolver, batch->frames.data[first].site))
		batch->frames.len = first;
	sample->depth = (uint32_t)(batch->frames.len - first);
	if (!vec_reserve(&batch->site_ids, sample->depth))
		return false;
	for (size_t i = first; i < batch->frames.len; i++) {
		struct site *site = batch->frames.data[i].site;

		batch->site_ids.data[i] = site->id;
		if (batch->context->describes_sites)
			resolver_describe(builder->resolver, site);
	}
	batch->site_ids.len = batch->frames.len;
	return true;
}

/* The vectors have stopped moving, so the samples can point into them. */
static void attach_frames(struct batch *batch)
{
	size_t next = 0;

	for (struct unwound *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		if (!sample->depth)
			continue;
		sample->frames = &batch->frames.data[next];
		sample->site_ids = &batch->site_ids.data[next];
		sample->stack_hash =
			hash_bytes(sample->site_ids, sample->depth * sizeof(uint32_t), 0);
		next += sample->depth;
	}
}

static void unwind_batch(struct task *task, uint32_t thread)
{
	struct batch *batch = container_of(task, struct batch, task);
	const struct batch_context *context = batch->context;
	struct stack_builder builder = {
		.resolver = &context->resolvers[thread],
		.max_frames = context->max_frames,
		.big_endian = context->big_endian,
		.frames = &batch->frames,
	};
	bool allocated = true;

	for (size_t i = 0; allocated && i < batch->count; i++)
		allocated = unwind_sample(batch, &builder, &batch->samples[i]);
	batch->error = builder.resolver->error ? builder.resolver->error
					       : error_unless_allocated(allocated);
	builder.resolver->error = NULL;
	if (!batch->error)
		attach_frames(batch);
}

struct batch *batch_create(const struct batch_context *context)
{
	struct batch *batch = calloc(1, sizeof(*batch));

	if (batch) {
		batch->task.run = unwind_batch;
		batch->context = context;
	}
	return batch;
}

void batch_destroy(struct batch *batch)
{
	if (!batch)
		return;
	batch_clear(batch);
	error_free(batch->error);
	vec_free(&batch->frames);
	vec_free(&batch->site_ids);
	free(batch);
}

void batch_keep_next(struct batch *batch)
{
	struct unwound *sample = &batch->samples[batch->count++];

	event_pin(&sample->event);
	space_get(sample->setting.user_space);
	space_get(sample->setting.kernel_space);
	space_get(sample->setting.space_before_exec);
	batch->held_bytes += sample->event.record.bytes.size;
}

bool batch_is_full(const struct batch *batch)
{
	return batch->count == BATCH_CAPACITY ||
	       (batch->count && batch->held_bytes >= MAX_HELD_BYTES);
}

void batch_clear(struct batch *batch)
{
	for (struct unwound *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		event_unpin(&sample->event);
		space_put(sample->setting.user_space);
		space_put(sample->setting.kernel_space);
		space_put(sample->setting.space_before_exec);
	}
	batch->count = batch->frames.len = batch->site_ids.len = 0;
	batch->held_bytes = 0;
}
