#include "query/diagnosis.h"

static bool is_named(const struct site *site)
{
	return site_description(site)->frames[0].function;
}

/* `findings` is still by the index of the dso. */
static void add_stack(struct image_finding *findings, const struct counts *counts,
		      const struct stack *stack)
{
	const struct site *leaf = counts->sites.data[stack->site_ids[0]];
	struct image_finding *first = &findings[leaf->dso->index], *last = first, *missing = NULL;
	uint64_t samples = stack->cost.samples;

	for (uint32_t i = 0; i < stack->depth; i++) {
		const struct site *site = counts->sites.data[stack->site_ids[i]];

		last = &findings[site->dso->index];
		last->dso = site->dso;
		if (site->dso->identity.kind == CODE_FILE && !site->dso->lookup.code.image)
			missing = last;
		if (!is_named(site) && last->last_stack != stack) {
			last->unnamed_stacks += samples;
			last->last_stack = stack;
		}
	}
	if (stack->stop == STOP_MISSING_IMAGE && missing)
		last = missing; /* The frame pointer may have led on from there. */
	first->samples += samples;
	last->stops[stack->stop] += samples;
	if (!is_named(leaf)) {
		first->unnamed += samples;
		first->ambiguous += site_description(leaf)->frames[0].candidates ? samples : 0;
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
	const struct image_finding *a = left, *b = right;
	int order = !a->dso - !b->dso;

	if (order || !a->dso)
		return order;
	order = compare_u64(b->cost, a->cost);
	if (!order)
		order = compare_u64(b->unnamed_stacks, a->unnamed_stacks);
	if (!order)
		order = compare_u64(b->samples, a->samples);
	return order ? order : compare_u64(a->dso->index, b->dso->index);
}

static int compare_stops(const void *left, const void *right)
{
	const struct stop_finding *a = left, *b = right;

	return a->samples != b->samples ? compare_u64(b->samples, a->samples)
					: compare_u64(a->reason, b->reason);
}

static void rank_stops(struct diagnosis *diagnosis)
{
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++) {
		struct stop_finding stop = { reason, diagnosis->quality.stops[reason], NULL };

		vec_for_each(image, &diagnosis->images) {
			if (!stop.commonest || image->stops[reason] > stop.commonest->stops[reason])
				stop.commonest = image;
		}
		if (stop.samples)
			diagnosis->stops[diagnosis->stop_count++] = stop;
	}
	qsort(diagnosis->stops, diagnosis->stop_count, sizeof(diagnosis->stops[0]), compare_stops);
}

static bool count_stitchable(struct diagnosis *diagnosis, const struct counts *counts)
{
	bool *is_in_whole_stack = calloc(counts->sites.len + 1, sizeof(bool));

	if (!is_in_whole_stack)
		return false;
	vec_for_each(stack, &counts->stacks) {
		for (uint32_t i = 1; (*stack)->stop == STOP_COMPLETE && i < (*stack)->depth; i++)
			is_in_whole_stack[(*stack)->site_ids[i]] = true;
	}
	vec_for_each(stack, &counts->stacks) {
		if ((*stack)->stop == STOP_DUMP_EXHAUSTED &&
		    is_in_whole_stack[(*stack)->site_ids[(*stack)->depth - 1]])
			diagnosis->stitchable += (*stack)->cost.samples;
	}
	free(is_in_whole_stack);
	return true;
}

struct error *diagnose(struct diagnosis *diagnosis, const struct counts *counts,
		       const struct machine *machine)
{
	*diagnosis =
		(struct diagnosis){ .quality = counts_quality(counts), .repairs = counts->repairs };
	if (!vec_extend_zeroed(&diagnosis->images, machine->registry.dsos.len) ||
	    !count_stitchable(diagnosis, counts))
		return error_no_memory();
	vec_for_each(stack, &counts->stacks)
		add_stack(diagnosis->images.data, counts, *stack);
	vec_sort(&diagnosis->images, compare_images);
	while (diagnosis->images.len && !vec_last(&diagnosis->images)->dso)
		diagnosis->images.len--;
	rank_stops(diagnosis);
	return NULL;
}

void diagnosis_deinit(struct diagnosis *diagnosis)
{
	vec_free(&diagnosis->images);
}
