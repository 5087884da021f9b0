#include "query/functions.h"

static int by_identity(const void *left, const void *right)
{
	const struct function_cost *a = left, *b = right;
	int order = compare_u64(a->module->index, b->module->index);

	return order ? order : compare_u64(a->function->index, b->function->index);
}

static int by_cost(const void *left, const void *right, void *context)
{
	const struct function_cost *a = left, *b = right;
	enum weight weight = *(enum weight *)context;
	int order = compare_u64(cost_weight(b->self, weight), cost_weight(a->self, weight));

	if (!order)
		order = compare_u64(cost_weight(b->own, weight), cost_weight(a->own, weight));
	if (!order)
		order = compare_functions(a->function, b->function);
	return order ? order : compare_u64(a->module->index, b->module->index);
}

struct location_use {
	struct cost self;
	uint32_t self_index; /* of the frame that has that */
	uint32_t shown;	     /* how many of its frames any stack has room for */
};

static bool is_first_of_function(const struct location *location, uint32_t index)
{
	uint32_t first = 0;

	while (location->functions[first] != location->functions[index])
		first++;
	return first == index;
}

static void add_stack(struct location_use *uses, const struct profile *profile,
		      const struct stack *stack)
{
	size_t room = profile->max_frames;
	struct frame_position self = self_position(profile, stack);

	cost_add(&uses[stack->locations[self.depth]].self, stack->cost);
	uses[stack->locations[self.depth]].self_index = self.index;
	for (uint32_t i = 0; i < stack->depth && room; i++) {
		struct location_use *use = &uses[stack->locations[i]];
		uint32_t shown = (uint32_t)min_u64(
			room, stack_location(profile, stack, i)->description->count);

		use->shown = (uint32_t)max_u64(use->shown, shown);
		room -= shown;
	}
}

static bool add_location(function_list *list, const struct location *location,
			 struct location_use use)
{
	for (uint32_t i = 0; location->module->lookup && i < use.shown; i++) {
		const struct declaration *declaration = &location->functions[i]->declaration;
		struct function_cost function = { .module = location->module,
						  .function = location->functions[i] };

		if (i == use.self_index)
			function.self = use.self;
		if (is_first_of_function(location, i))
			function.own = use.self; /* once, also where it is inlined into itself */
		if ((declaration->name || declaration->address) && !vec_push(list, function))
			return false;
	}
	return true;
}

static void merge_equal(function_list *list)
{
	size_t kept = 0;

	vec_sort(list, by_identity);
	vec_for_each(function, list) {
		if (kept && !by_identity(&list->data[kept - 1], function)) {
			cost_add(&list->data[kept - 1].self, function->self);
			cost_add(&list->data[kept - 1].own, function->own);
		} else {
			list->data[kept++] = *function;
		}
	}
	list->len = kept;
}

struct error *list_functions(const struct profile *profile, uint32_t counter, enum weight weight,
			     function_list *list)
{
	struct location_use *uses = calloc(profile->locations.len + 1, sizeof(*uses));
	bool allocated = uses;

	vec_for_each(stack, &profile->stacks) {
		if (allocated && (*stack)->origin->counter == counter)
			add_stack(uses, profile, *stack);
	}
	for (size_t i = 0; allocated && i < profile->locations.len; i++)
		allocated = add_location(list, &profile->locations.data[i], uses[i]);
	free(uses);
	merge_equal(list);
	vec_sort_with(list, by_cost, &weight);
	return error_unless_allocated(allocated);
}

void choose_hottest(function_list *functions, size_t most, struct cost total, enum weight weight)
{
	size_t count = 0;

	while (count < min_u64(most, functions->len) && functions->data[count].self.samples &&
	       (!count || cost_weight(functions->data[count].self, weight) >=
				  cost_weight(total, weight) / 100))
		count++;
	functions->len = count;
}
