#include "profile/builder.h"

bool profile_builder_init(struct profile_builder *builder, struct string_pool *strings,
			  uint32_t kept, size_t max_frames)
{
	*builder = (struct profile_builder){ .profile = malloc(sizeof(struct profile)) };
	if (builder->profile)
		*builder->profile = (struct profile){ .kept = kept,
						      .max_frames = max_frames,
						      .strings = strings };
	return builder->profile;
}

static void drop_tables(struct profile_builder *builder)
{
	table_deinit(&builder->stacks);
	table_deinit(&builder->origins);
	table_deinit(&builder->modules);
	table_deinit(&builder->locations);
}

void profile_builder_deinit(struct profile_builder *builder)
{
	drop_tables(builder);
	profile_destroy(builder->profile);
	builder->profile = NULL;
}

struct error *profile_builder_add_module(struct profile_builder *builder, struct module module,
					 const struct module **ret)
{
	struct profile *profile = builder->profile;

	module.index = (uint32_t)profile->modules.len;
	module.identity.parent = NULL;
	module.is_system = is_system_image(&module.identity);

	struct module *copy = arena_copy(&profile->arena, &module, sizeof(module));
	if (!copy || !vec_push(&profile->modules, copy))
		return error_no_memory();
	*ret = copy;
	return module.lookup ? lookup_retain(module.lookup, profile->kept & KEEP_SOURCES) : NULL;
}

bool profile_builder_add_counter(struct profile_builder *builder, const struct counter *counter,
				 struct cost unfiltered)
{
	struct profile *profile = builder->profile;
	struct counter *copy = arena_copy(&profile->arena, counter, sizeof(*counter));

	if (!copy)
		return false;
	copy->index = (uint32_t)profile->counters.len;
	copy->name = intern(profile->strings, counter->name);
	return copy->name && vec_push(&profile->counters, copy) &&
	       vec_push(&profile->unfiltered_totals, unfiltered);
}

static bool is_same_origin(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct origin));
}

void profile_builder_join_counter(struct profile_builder *builder, uint32_t index, const char *name,
				  struct cost unfiltered)
{
	struct counter *own_copy =
		(struct counter *)(uintptr_t)builder->profile->counters.data[index];

	own_copy->name = name;
	own_copy->is_joined = true;
	cost_add(&builder->profile->unfiltered_totals.data[index], unfiltered);
}

const struct origin *profile_builder_origin(struct profile_builder *builder, struct origin origin)
{
	uint64_t hash = hash_bytes(&origin, sizeof(origin), 0);
	struct origin *found = table_find(&builder->origins, hash, is_same_origin, &origin);

	if (found)
		return found;
	found = arena_copy(&builder->profile->arena, &origin, sizeof(origin));
	return found && table_insert(&builder->origins, hash, found) ? found : NULL;
}

static bool is_same_stack(const void *item, const void *sought)
{
	const struct stack *stack = item;
	const struct stack_key *key = sought;

	return stack->origin == key->origin && stack->depth == key->depth &&
	       stack->stop == key->stop && stack->repairs == key->repairs &&
	       stack->state == key->state && stack->waker == key->waker &&
	       !memcmp(stack->locations, key->locations, key->depth * sizeof(uint32_t));
}

struct stack *profile_builder_stack(struct profile_builder *builder, const struct stack_key *key)
{
	struct stack *stack = table_find(&builder->stacks, key->hash, is_same_stack, key);
	size_t size = key->depth * sizeof(uint32_t);

	if (stack)
		return stack;
	stack = arena_alloc(&builder->profile->arena, sizeof(*stack) + size);
	if (!stack || !vec_push(&builder->profile->stacks, stack) ||
	    !table_insert(&builder->stacks, key->hash, stack))
		return NULL;
	*stack = (struct stack){ .origin = key->origin,
				 .waker = key->waker,
				 .state = key->state,
				 .depth = key->depth,
				 .stop = key->stop,
				 .repairs = key->repairs };
	memcpy(stack->locations, key->locations, size);
	return stack;
}

/* Inline frames count towards the limit too, but they are known only now. */
static void mark_deep_stacks(struct profile *profile)
{
	vec_for_each(stack, &profile->stacks) {
		size_t shown = 0;

		for (uint32_t depth = 0; depth < (*stack)->depth; depth++)
			shown += stack_location(profile, *stack, depth)->description->count;
		if (shown > profile->max_frames)
			(*stack)->stop = STOP_MAX_STACK;
	}
}

struct error *profile_finish(struct profile_builder *builder, struct function_options options,
			     struct profile **ret)
{
	struct profile *profile = builder->profile;

	drop_tables(builder);
	if (!vec_extend_zeroed(&profile->totals, profile->counters.len) ||
	    !missing_files_sort(&profile->missing) || !identify_functions(profile, options))
		return error_no_memory();
	vec_for_each(stack, &profile->stacks)
		cost_add(&profile->totals.data[(*stack)->origin->counter], (*stack)->cost);
	if (profile->max_frames != SIZE_MAX)
		mark_deep_stacks(profile);
	*ret = profile;
	builder->profile = NULL;
	return NULL;
}
