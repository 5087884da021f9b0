#include "query/wait_causes.h"

/* `known` has the indices of the causes, plus one. */
static bool add_cause(wait_cause_list *list, struct table *known, const struct wait_cause *cause)
{
	uint64_t key = hash_bytes(cause->callers, sizeof(cause->callers), (uintptr_t)cause->waker);
	uintptr_t number = (uintptr_t)table_get(known, key);

	if (!number)
		return vec_push(list, *cause) && table_put(known, key, (void *)list->len);
	list->data[number - 1].weight =
		add_saturating(list->data[number - 1].weight, cause->weight);
	return true;
}

static bool add_stack(struct wait_causes *causes, struct table *known, const struct stack *stack,
		      const place_stack *frames, uint64_t weight)
{
	struct wait_cause path = { .weight = weight };

	for (size_t i = stack->self_frame + 1, depth = 0; i < frames->len && depth < CAUSE_DEPTH;
	     i++) {
		if (!frames->data[i]->is_system)
			path.callers[depth++] = frames->data[i];
	}
	return (!path.callers[0] || add_cause(&causes->paths, known, &path)) &&
	       (!stack->waker ||
		add_cause(&causes->wakers, known,
			  &(struct wait_cause){ .waker = stack->waker->role, .weight = weight }));
}

static int by_weight(const void *left, const void *right)
{
	const struct wait_cause *a = left, *b = right;
	int order = compare_u64(b->weight, a->weight);

	for (size_t i = 0; !order && (a->callers[i] || b->callers[i]); i++)
		order = a->callers[i] && b->callers[i]
				? compare_places(a->callers[i], b->callers[i])
				: compare_u64(!b->callers[i], !a->callers[i]);
	return order ? order : compare_strings(a->waker, b->waker);
}

bool wait_causes_find(struct wait_causes *causes, const struct cause_request *request)
{
	CLEANUP(table_deinit) struct table known = { 0 };
	place_stack frames = { 0 };
	bool allocated = true;

	vec_for_each(entry, &request->rows->profile->stacks) {
		const struct stack *stack = *entry;

		if (allocated && (!request->row->origin || stack->origin == request->row->origin) &&
		    self_place(request->rows, stack) == request->row->place)
			allocated = places_of_stack(request->functions, stack, &frames) &&
				    add_stack(causes, &known, stack, &frames,
					      cost_weight(stack->cost, request->weight));
	}
	vec_free(&frames);
	vec_sort(&causes->paths, by_weight);
	vec_sort(&causes->wakers, by_weight);
	return allocated;
}

void wait_causes_deinit(struct wait_causes *causes)
{
	vec_free(&causes->paths);
	vec_free(&causes->wakers);
}
