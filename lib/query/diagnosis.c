#include "query/diagnosis.h"

static bool is_named(const struct location *location)
{
	return location->description->frames[0].function;
}

/* `costs` is still by the index of the module. */
static void add_stack(struct module_cost *costs, const struct profile *profile,
		      const struct stack *stack)
{
	const struct location *leaf =
		stack_location(profile, stack, self_position(profile, stack).depth);
	struct module_cost *first = &costs[leaf->module->index], *last = first, *missing = NULL,
			   *generated = NULL;
	uint64_t samples = stack->cost.samples;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct location *location = stack_location(profile, stack, i);

		last = &costs[location->module->index];
		last->module = location->module;
		if (location->module->identity.kind == CODE_FILE && !location->module->has_file)
			missing = last;
		if (is_anonymous_code(location->module->identity.kind))
			generated = last;
		if (!is_named(location) && last->last_stack != stack) {
			last->unnamed_stacks += samples;
			last->last_stack = stack;
		}
	}
	if (stack->stop == STOP_MISSING_IMAGE && missing)
		last = missing; /* The frame pointer may have led on from there. */
	if (stack->stop == STOP_FRAMES_SKIPPED && generated)
		last = generated;
	first->samples += samples;
	last->stops[stack->stop] += samples;
	if (!is_named(leaf)) {
		first->unnamed += samples;
		first->ambiguous += leaf->description->frames[0].candidates ? samples : 0;
		first->cost += samples;
	}
	if (stack->stop == STOP_MISSING_IMAGE || stack->stop == STOP_NO_UNWIND_INFO) {
		last->cut += samples;
		last->cost += last != first || is_named(leaf) ? samples : 0;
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
