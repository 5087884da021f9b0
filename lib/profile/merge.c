/*
 * Adds up the profiles of several captures. The sum has one module for each build of a path, and
 * one location for each address in it, as long as the captures agree on its frames.
 */
#include "profile/builder.h"

typedef VEC(uint32_t) index_list;

struct merger {
	struct profile_builder *builder;
	struct profile *sum;
	const struct profile *part;

	/* Each leads from an index in the part to the sum. */
	VEC(const struct module *) modules;
	index_list locations; /* plus one; 0 until a stack has needed it */
	index_list counters;
	struct table stacks; /* by address, and only for a timeline */

	index_list scratch;
};

static struct error *merge_module(struct merger *self, const struct module *module)
{
	uint64_t key = hash_mix(hash_mix((uintptr_t)module->identity.path + module->identity.kind,
					 (uintptr_t)module->only_symbol),
				module->build);
	const struct module *merged = table_get(&self->builder->modules, key);

	if (!merged) {
		struct module copy = *module;

		copy.capture += self->sum->capture_count;

		struct error *err = profile_builder_add_module(self->builder, copy, &merged);
		if (err || !table_put(&self->builder->modules, key, (void *)(uintptr_t)merged))
			return err ? err : error_no_memory();
	}
	return error_unless_allocated(vec_push(&self->modules, merged));
}

static uint64_t key_of(const struct location *location)
{
	uint64_t key =
		hash_mix((uintptr_t)location->module + location->is_inferred, location->offset);

	for (uint32_t i = 0; i < location->description->count; i++) {
		const struct source_frame *frame = &location->description->frames[i];

		key = hash_mix(hash_mix(key, (uintptr_t)frame->function),
			       (uintptr_t)frame->candidates);
		key = hash_mix(hash_mix(key, (uintptr_t)frame->file), frame->line);
	}
	return key;
}

/* Its index in the sum plus one, or 0 if memory ran out. */
static uint32_t merge_location(struct merger *self, struct location location)
{
	const struct description *description = location.description;

	location.module = self->modules.data[location.module->index];

	uint64_t key = key_of(&location);
	uintptr_t number = (uintptr_t)table_get(&self->builder->locations, key);
	if (number)
		return (uint32_t)number;
	location.description =
		arena_copy(&self->sum->arena, description, description_size(description->count));
	return location.description && vec_push(&self->sum->locations, location) &&
			       table_put(&self->builder->locations, key,
					 (void *)self->sum->locations.len)
		       ? (uint32_t)self->sum->locations.len
		       : 0;
}

static bool has_index(const index_list *indices, uint32_t sought)
{
	vec_for_each(index, indices) {
		if (*index == sought)
			return true;
	}
	return false;
}

/* Two counters of one capture stay apart, even under one name. */
static bool merge_counter(struct merger *self, const struct counter *counter)
{
	const counter_list *counters = &self->sum->counters;
	uint32_t index = 0;

	while (index < counters->len &&
	       (counters->data[index]->name != counter->name || has_index(&self->counters, index)))
		index++;
	if (index == counters->len &&
	    !profile_builder_add_counter(self->builder, counter, (struct cost){ 0 }))
		return false;

	struct counter *own_copy = (struct counter *)(uintptr_t)counters->data[index];
	own_copy->has_callchain |= counter->has_callchain;
	cost_add(&self->sum->unfiltered_totals.data[index],
		 self->part->unfiltered_totals.data[counter->index]);
	return vec_push(&self->counters, index);
}

static bool merge_stack(struct merger *self, const struct stack *stack)
{
	struct origin origin = *stack->origin;

	self->scratch.len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		uint32_t *number = &self->locations.data[stack->locations[depth]];

		if (!*number)
			*number = merge_location(self, *stack_location(self->part, stack, depth));
		if (!*number || !vec_push(&self->scratch, *number - 1))
			return false;
	}
	origin.counter = self->counters.data[origin.counter];

	struct stack_key key = { .origin = profile_builder_origin(self->builder, origin),
				 .locations = self->scratch.data,
				 .depth = stack->depth,
				 .stop = stack->stop,
				 .repairs = stack->repairs,
				 .waker = stack->waker,
				 .state = stack->state };
	key.hash = stack_hash(hash_locations(key.locations, key.depth), key.origin);

	struct stack *merged = key.origin ? profile_builder_stack(self->builder, &key) : NULL;
	if (!merged)
		return false;
	cost_add(&merged->cost, stack->cost);
	merged->longest_wait = max_u64(merged->longest_wait, stack->longest_wait);
	return !self->part->timeline.len || table_put(&self->stacks, (uintptr_t)stack, merged);
}

static bool merge_samples(struct merger *self)
{
	const struct profile *part = self->part;

	vec_for_each(counter, &part->counters) {
		if (!merge_counter(self, *counter))
			return false;
	}
	if (!self->counters.len || !self->modules.len || !part->locations.len)
		return true;
	if (!vec_extend_zeroed(&self->locations, part->locations.len))
		return false;
	vec_for_each(stack, &part->stacks) {
		if (!merge_stack(self, *stack))
			return false;
	}
	vec_for_each(moment, &part->timeline) {
		struct moment merged = *moment;

		merged.stack = table_get(&self->stacks, (uintptr_t)moment->stack);
		if (!vec_push(&self->sum->timeline, merged))
			return false;
	}
	return true;
}

#define keep_if_equal(own, other) ((own) = (own) == (other) ? (own) : NULL)

static bool merge_facts(struct profile *sum, const struct profile *part)
{
	if (!sum->capture_count)
		sum->machine = part->machine;
	keep_if_equal(sum->machine.hostname, part->machine.hostname);
	keep_if_equal(sum->machine.arch_name, part->machine.arch_name);
	keep_if_equal(sum->machine.os_release, part->machine.os_release);
	keep_if_equal(sum->machine.arch, part->machine.arch);
	if (!sum->started_at || (part->started_at && part->started_at < sum->started_at))
		sum->started_at = part->started_at;
	sum->duration = add_saturating(sum->duration, part->duration);
	sum->idle.threads += part->idle.threads;
	sum->idle.waited = add_saturating(sum->idle.waited, part->idle.waited);
	sum->has_imports |= part->has_imports;
	sum->capture_count += part->capture_count;
	sum->lost = add_saturating(sum->lost, part->lost);
	return vec_append(&sum->missing, &part->missing);
}

struct error *profile_builder_merge(struct profile_builder *builder, const struct profile *part)
{
	struct merger self = { .builder = builder, .sum = builder->profile, .part = part };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < part->modules.len; i++)
		err = merge_module(&self, part->modules.data[i]);
	if (!err)
		err = error_unless_allocated(merge_samples(&self) && merge_facts(self.sum, part));
	vec_free(&self.modules);
	vec_free(&self.locations);
	vec_free(&self.counters);
	vec_free(&self.scratch);
	table_deinit(&self.stacks);
	return err;
}
