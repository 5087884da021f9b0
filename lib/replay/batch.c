#include "replay/batch.h"

#include "capture/sample.h"
#include "profile/builder.h"
#include "profile/system_code.h"

#define MAX_HELD_BYTES MIB
#define PREFETCH_DISTANCE ((size_t)3)
#define PREFETCH_STACK KIB
#define RECENT_REFERENCES 4

/* That of the function which asked for a wait; the leaf if there is none. */
static struct site *site_of_asker(struct resolver *resolver, const struct frame *frames,
				  size_t depth)
{
	for (size_t i = 0; i < depth && resolver_describe(resolver, frames[i].site); i++) {
		const struct description *description = site_description(frames[i].site);

		if (!is_system_image(&frames[i].site->dso->identity) &&
		    !is_system_function(description->frames[description->count - 1].function))
			return frames[i].site;
	}
	return frames->site;
}

/* The filter goes by the frame that has the self cost. */
static bool accepts_leaf(const struct batch_context *context, struct resolver *resolver,
			 enum thread_state state, const struct frame *frames, size_t depth)
{
	struct site *site = is_wait(state) ? site_of_asker(resolver, frames, depth) : frames->site;

	if (state == STATE_WAKING)
		return true;
	if (filter_names_leaves(context->filter) && !resolver_describe(resolver, site))
		return false;
	return filter_accepts_leaf(context->filter, code_at_site(site), context->usage);
}

static bool note_guess(struct batch *batch, const struct stack_outcome *outcome)
{
	bool has_failed = outcome->stop == STOP_NO_UNWIND_INFO &&
			  vec_last(&batch->frames)->site == outcome->last_guess;

	return vec_push(&batch->guesses,
			(struct guess){ outcome->last_guess->dso, batch->accepted, has_failed });
}

/* Leaves the depth 0 if the filter refuses the sample. */
static bool unwind_sample(struct batch *batch, const struct stack_builder *builder,
			  struct unwound *sample)
{
	const struct batch_context *context = batch->context;
	size_t first = context->wants_frames ? batch->frames.len : 0;
	struct stack_outcome outcome;

	batch->frames.len = first;
	if (!build_stack(builder, &sample->event, &sample->setting, &outcome))
		return false;
	sample->stop = (uint8_t)outcome.stop;
	sample->repairs = outcome.repairs;

	const struct frame *frames = &batch->frames.data[first];
	if (unlikely(context->filter->dsos.len || filter_names_leaves(context->filter)) &&
	    !accepts_leaf(context, builder->resolver, sample->event.sample.state, frames,
			  batch->frames.len - first))
		batch->frames.len = first;
	sample->depth = (uint32_t)(batch->frames.len - first);
	if (!vec_reserve(&batch->site_ids, sample->depth) ||
	    (unlikely(outcome.last_guess) && sample->depth && !note_guess(batch, &outcome)))
		return false;
	batch->accepted += sample->depth > 0;
	for (uint32_t i = 0; i < sample->depth; i++)
		batch->site_ids.data[batch->site_ids.len + i] = frames[i].site_id;
	batch->site_ids.len += sample->depth;
	sample->branch_count = 0;
	if (unlikely(context->wants_branches) && sample->depth &&
	    !add_branch_ends(builder, &sample->event, &sample->setting, &sample->branch_count))
		return false;
	for (size_t i = first; context->describes_frames && i < batch->frames.len; i++)
		resolver_describe(builder->resolver, batch->frames.data[i].site);
	return true;
}

/* Drops the refused samples. The vectors have stopped moving, so the rest can point into them. */
static void attach_frames(struct batch *batch)
{
	size_t next = 0, next_frame = 0, kept = 0;

	for (size_t i = 0; i < batch->count; i++) {
		struct unwound *sample = &batch->samples[kept];

		if (!batch->samples[i].depth)
			continue;
		if (kept++ != i)
			*sample = batch->samples[i];
		sample->frames =
			batch->context->wants_frames ? &batch->frames.data[next_frame] : NULL;
		sample->site_ids = &batch->site_ids.data[next];
		sample->stack_hash = hash_locations(sample->site_ids, sample->depth);
		next += sample->depth;
		next_frame += sample->depth + 2U * sample->branch_count;
	}
	batch->count = kept;
}

/* Each sample waits for memory in several places. Started early, those waits overlap. */
static ALWAYS_INLINE void prefetch_after(const struct batch *batch, struct resolver *resolver,
					 size_t index)
{
	prefetch(batch->samples, (index + 2 * PREFETCH_DISTANCE) * sizeof(struct unwound),
		 sizeof(struct unwound));
	if (index + PREFETCH_DISTANCE >= batch->count)
		return;

	const struct unwound *ahead = &batch->samples[index + PREFETCH_DISTANCE];
	const struct sample *sample = &ahead->event.sample;
	sample_prefetch(sample, PREFETCH_STACK);
	resolver_prefetch(resolver,
			  sample->mode == MODE_USER ? ahead->setting.user_space
						    : ahead->setting.kernel_space,
			  sample->ip);
}

static struct error *unwind_samples(struct batch *batch, struct resolver *resolver,
				    struct tail_cache *tail_cache)
{
	struct stack_builder builder = {
		.resolver = resolver,
		.max_frames = batch->context->max_frames,
		.big_endian = batch->context->big_endian,
		.repairs = batch->context->repairs,
		.scans = batch->context->scans,
		.stitcher = batch->context->stitcher,
		.tail_cache = tail_cache,
		.frames = &batch->frames,
	};

	for (size_t i = 0; i < batch->count; i++) {
		prefetch_after(batch, resolver, i);
		if (!unwind_sample(batch, &builder, &batch->samples[i]))
			return error_no_memory();
	}
	attach_frames(batch);
	return resolver_take_error(resolver);
}

static void unwind_batch(struct task *task, uint32_t thread)
{
	struct batch *batch = container_of(task, struct batch, task);
	struct resolver **resolver = &batch->context->resolvers[thread];
	struct tail_cache **tail_cache = &batch->context->tail_caches[thread];

	if (!*resolver)
		*resolver = resolver_create(batch->context->unknown_site);
	if (batch->context->tail_calls && !*tail_cache)
		*tail_cache = calloc(1, sizeof(**tail_cache));
	batch->error = *resolver && (*tail_cache || !batch->context->tail_calls)
			       ? unwind_samples(batch, *resolver, *tail_cache)
			       : error_no_memory();
}

struct batch *batch_create(struct batch_context *context)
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
	vec_free(&batch->guesses);
	vec_free(&batch->chunks);
	vec_free(&batch->spaces);
	free(batch);
}

/* Adds `item` unless it was just added, and says if it did. The room for it was reserved. */
static inline bool add_if_new(pointer_list *list, void *item)
{
	if (!item)
		return false;
	for (size_t i = list->len; i && list->len - i < RECENT_REFERENCES; i--) {
		if (list->data[i - 1] == item)
			return false;
	}
	list->data[list->len++] = item;
	return true;
}

bool batch_keep_next(struct batch *batch)
{
	const struct unwound *sample = &batch->samples[batch->count];
	struct sample_references held = references_of(&sample->event, &sample->setting);

	if (!vec_reserve(&batch->chunks, ARRAY_SIZE(held.chunks)) ||
	    !vec_reserve(&batch->spaces, ARRAY_SIZE(held.spaces)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(held.chunks); i++) {
		if (add_if_new(&batch->chunks, held.chunks[i]))
			chunk_pin(held.chunks[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(held.spaces); i++) {
		if (add_if_new(&batch->spaces, held.spaces[i]))
			space_get(held.spaces[i]);
	}
	batch->held_bytes += sample->event.record.bytes.size;
	batch->count++;
	prefetch(sample, 2 * PREFETCH_DISTANCE * sizeof(*sample), sizeof(*sample));
	return true;
}

bool batch_adopt(struct batch *batch, struct span *bytes)
{
	if (!bytes->size)
		return true;
	batch->held_bytes += bytes->size;
	bytes->data = arena_copy(&batch->adopted, bytes->data, bytes->size);
	return bytes->data;
}

bool batch_is_full(const struct batch *batch)
{
	return batch->count == BATCH_CAPACITY ||
	       (batch->count && batch->held_bytes >= MAX_HELD_BYTES);
}

void batch_clear(struct batch *batch)
{
	vec_for_each(chunk, &batch->chunks)
		chunk_unpin(*chunk);
	vec_for_each(space, &batch->spaces)
		space_put(*space);
	batch->count = batch->frames.len = batch->site_ids.len = batch->chunks.len =
		batch->spaces.len = 0;
	batch->guesses.len = batch->accepted = 0;
	batch->held_bytes = 0;
	arena_deinit(&batch->adopted);
}
