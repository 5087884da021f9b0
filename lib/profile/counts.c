#include "profile/counts.h"

struct stack_key {
	const struct unwound *sample;
	const struct origin *origin;
};

void counts_deinit(struct counts *counts)
{
	vec_free(&counts->stacks);
	vec_free(&counts->sites);
	vec_free(&counts->totals);
	table_deinit(&counts->stack_table);
	table_deinit(&counts->origin_table);
	arena_deinit(&counts->arena);
}

static bool is_same_origin(const void *item, const void *key)
{
	const struct origin *a = item, *b = key;

	return a->comm == b->comm && a->pid == b->pid && a->tid == b->tid && a->cpu == b->cpu &&
	       a->counter == b->counter;
}

/* `last` is the previous result, which usually fits again. NULL if memory ran out. */
static const struct origin *origin_of(struct counts *counts, const struct unwound *sample,
				      const struct origin *last)
{
	const struct event *event = &sample->event;
	struct origin wanted = {
		.comm = counts->keys & BIT(KEY_COMM) ? sample->setting.comm : NULL,
		.pid = counts->keys & BIT(KEY_PID) ? event->pid : 0,
		.tid = counts->keys & BIT(KEY_TID) ? event->tid : 0,
		.cpu = counts->keys & BIT(KEY_CPU) ? event->cpu : 0,
		.counter = event->sample.counter->index,
	};

	if (last && is_same_origin(last, &wanted))
		return last;

	uint64_t hash = hash_bytes(&wanted, sizeof(wanted), 0);
	struct origin *origin = table_find(&counts->origin_table, hash, is_same_origin, &wanted);
	if (origin)
		return origin;
	origin = arena_copy(&counts->arena, &wanted, sizeof(wanted));
	return origin && table_insert(&counts->origin_table, hash, origin) ? origin : NULL;
}

static bool is_same_stack(const void *item, const void *key)
{
	const struct stack *stack = item;
	const struct stack_key *wanted = key;
	const struct unwound *sample = wanted->sample;

	return stack->origin == wanted->origin && stack->depth == sample->depth &&
	       stack->stop == sample->stop &&
	       memcmp(stack->site_ids, sample->site_ids, sample->depth * sizeof(uint32_t)) == 0;
}

static bool remember_sites(struct counts *counts, const struct unwound *sample)
{
	for (uint32_t i = 0; i < sample->depth; i++) {
		uint32_t id = sample->site_ids[i];

		if (!vec_extend_zeroed(&counts->sites, (size_t)id + 1))
			return false;
		if (unlikely(!counts->sites.data[id]))
			counts->sites.data[id] = sample->frames[i].site;
	}
	return true;
}

static struct stack *stack_of(struct counts *counts, const struct unwound *sample,
			      const struct origin *origin)
{
	uint64_t hash = sample->stack_hash ^ hash_u64((uintptr_t)origin);
	struct stack *stack = table_find(&counts->stack_table, hash, is_same_stack,
					 &(struct stack_key){ sample, origin });

	if (stack)
		return stack;
	stack = arena_alloc(&counts->arena, sizeof(*stack) + sample->depth * sizeof(uint32_t));
	if (!stack || !remember_sites(counts, sample) || !vec_push(&counts->stacks, stack) ||
	    !table_insert(&counts->stack_table, hash, stack))
		return NULL;
	*stack = (struct stack){ .origin = origin, .depth = sample->depth, .stop = sample->stop };
	memcpy(stack->site_ids, sample->site_ids, sample->depth * sizeof(uint32_t));
	return stack;
}

struct error *counts_collect(struct counts *counts, struct pipeline *pipeline, uint64_t keys)
{
	const struct origin *origin = NULL;
	const struct unwound *sample;
	struct error *err;

	*counts = (struct counts){ .keys = keys };
	while (!(err = pipeline_next(pipeline, &sample)) && sample) {
		origin = origin_of(counts, sample, origin);

		struct stack *stack = origin ? stack_of(counts, sample, origin) : NULL;
		if (!stack)
			return error_no_memory();
		cost_add(&stack->cost, (struct cost){ 1, sample->event.sample.period });
	}
	if (err)
		return err;
	if (!vec_extend_zeroed(&counts->totals, pipeline_info(pipeline)->counters.len))
		return error_no_memory();
	vec_for_each(stack, &counts->stacks)
		cost_add(&counts->totals.data[(*stack)->origin->counter], (*stack)->cost);
	return pipeline_describe_sites(pipeline);
}

struct quality counts_quality(const struct counts *counts)
{
	struct quality quality = { 0 };

	vec_for_each(entry, &counts->stacks) {
		const struct stack *stack = *entry;

		quality.samples += stack->cost.samples;
		quality.stops[stack->stop] += stack->cost.samples;
		if (site_description(counts->sites.data[stack->site_ids[0]])->frames[0].function)
			quality.named += stack->cost.samples;
	}
	return quality;
}
