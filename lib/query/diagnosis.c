#include "query/diagnosis.h"

static bool is_named(const struct location *location)
{
	return location->description->frames[0].function;
}

static const struct location *self_location(const struct profile *profile,
					    const struct stack *stack)
{
	return stack_location(profile, stack, self_position(profile, stack).depth);
}

static bool lacks_its_code(const struct module *module)
{
	return (module->identity.kind == CODE_FILE || module->identity.kind == CODE_VDSO) &&
	       (!module->has_file || module->is_debug_only);
}

/* The frame pointer may have led on from the one that is to blame. */
static const struct module *ending_module(const struct profile *profile, const struct stack *stack)
{
	for (uint32_t i = stack->stop == STOP_MISSING_IMAGE || stack->stop == STOP_FRAMES_SKIPPED
				  ? stack->depth
				  : 0;
	     i--;) {
		const struct module *module = stack_location(profile, stack, i)->module;

		if (stack->stop == STOP_MISSING_IMAGE ? lacks_its_code(module)
						      : is_anonymous_code(module->identity.kind))
			return module;
	}
	return stack_location(profile, stack, stack->depth - 1)->module;
}

struct blame blame_for(const struct profile *profile, const struct stack *stack)
{
	const struct location *leaf = self_location(profile, stack);

	return (struct blame){ is_named(leaf) ? NULL : leaf->module,
			       stack->stop == STOP_MISSING_IMAGE ||
					       stack->stop == STOP_NO_UNWIND_INFO
				       ? ending_module(profile, stack)
				       : NULL };
}

/* `costs` is still by the index of the module. */
static void add_stack(struct module_cost *costs, const struct profile *profile,
		      const struct stack *stack)
{
	const struct location *leaf = self_location(profile, stack);
	struct module_cost *first = &costs[leaf->module->index],
			   *last = &costs[ending_module(profile, stack)->index];
	struct blame blame = blame_for(profile, stack);
	uint64_t samples = stack->cost.samples;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct location *location = stack_location(profile, stack, i);
		struct module_cost *own = &costs[location->module->index];

		own->module = location->module;
		if (!is_named(location) && own->last_unnamed != stack) {
			own->unnamed_stacks += samples;
			own->last_unnamed = stack;
		}
		if (stack->stop == STOP_COMPLETE && own->last_whole != stack) {
			own->whole_stacks += samples;
			own->last_whole = stack;
		}
	}
	first->samples += samples;
	last->stops[stack->stop] += samples;
	if (blame.unnamed) {
		first->unnamed += samples;
		first->ambiguous += leaf->description->frames[0].candidates ? samples : 0;
		first->cost += samples;
	}
	if (blame.cut) {
		last->cut += samples;
		last->cost += blame.cut != blame.unnamed ? samples : 0;
	}
}

/* Untouched images go last. */
static int compare_images(const void *left, const void *right)
{
	const struct module_cost *a = left, *b = right;
	int order = !a->module - !b->module;

	if (order || !a->module)
		return order;
	order = compare_u64(b->cost, a->cost);
	if (!order)
		order = compare_u64(b->unnamed_stacks, a->unnamed_stacks);
	if (!order)
		order = compare_u64(b->samples, a->samples);
	return order ? order : compare_u64(a->module->index, b->module->index);
}

static int compare_stops(const void *left, const void *right)
{
	const struct stop_cost *a = left, *b = right;

	return a->samples != b->samples ? compare_u64(b->samples, a->samples)
					: compare_u64(a->reason, b->reason);
}

static void rank_stops(struct diagnosis *diagnosis)
{
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++) {
		struct stop_cost stop = { reason, diagnosis->quality.stops[reason], NULL };

		vec_for_each(image, &diagnosis->images) {
			if (!stop.commonest || image->stops[reason] > stop.commonest->stops[reason])
				stop.commonest = image;
		}
		if (stop.samples)
			diagnosis->stops[diagnosis->stop_count++] = stop;
	}
	qsort(diagnosis->stops, diagnosis->stop_count, sizeof(diagnosis->stops[0]), compare_stops);
}

static bool count_stitchable(struct diagnosis *diagnosis, const struct profile *profile)
{
	bool *is_in_whole_stack = calloc(profile->locations.len + 1, sizeof(bool));

	if (!is_in_whole_stack)
		return false;
	vec_for_each(stack, profile_unwound_stacks(profile)) {
		for (uint32_t i = 1; (*stack)->stop == STOP_COMPLETE && i < (*stack)->depth; i++)
			is_in_whole_stack[(*stack)->locations[i]] = true;
	}
	vec_for_each(stack, profile_unwound_stacks(profile)) {
		if ((*stack)->stop == STOP_DUMP_EXHAUSTED &&
		    is_in_whole_stack[(*stack)->locations[(*stack)->depth - 1]])
			diagnosis->stitchable += (*stack)->cost.samples;
	}
	free(is_in_whole_stack);
	return true;
}

struct error *diagnose(struct diagnosis *diagnosis, const struct profile *profile)
{
	*diagnosis = (struct diagnosis){ .quality = profile_quality(profile) };
	if (!vec_extend_zeroed(&diagnosis->images, profile->modules.len) ||
	    !count_stitchable(diagnosis, profile))
		return error_no_memory();
	vec_for_each(stack, profile_unwound_stacks(profile))
		add_stack(diagnosis->images.data, profile, *stack);
	vec_sort(&diagnosis->images, compare_images);
	while (diagnosis->images.len && !vec_last(&diagnosis->images)->module)
		diagnosis->images.len--;
	rank_stops(diagnosis);
	return NULL;
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	vec_free(&diagnosis->images);
}
