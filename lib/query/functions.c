#include "query/functions.h"

static int by_identity(const void *left, const void *right)
{
	const struct function_cost *a = left, *b = right;

	return a->dso != b->dso ? compare_u64(a->dso->index, b->dso->index)
				: compare_u64((uintptr_t)a->name, (uintptr_t)b->name);
}

static int by_cost(const void *left, const void *right, void *context)
{
	const struct function_cost *a = left, *b = right;
	enum weight weight = *(enum weight *)context;
	int order = compare_u64(cost_weight(b->self, weight), cost_weight(a->self, weight));

	if (!order)
		order = compare_u64(cost_weight(b->own, weight), cost_weight(a->own, weight));
	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : compare_u64(a->dso->index, b->dso->index);
}

struct site_use {
	struct cost self;
	uint32_t shown; /* how many of its frames any stack has room for */
};

static bool is_first_of_name(const struct description *description, uint32_t index)
{
	uint32_t first = 0;

	while (description->frames[first].function != description->frames[index].function)
		first++;
	return first == index;
}

static void add_stack(struct site_use *uses, const struct counts *counts, const struct stack *stack)
{
	size_t room = counts->max_frames;

	cost_add(&uses[stack->site_ids[0]].self, stack->cost);
	for (uint32_t i = 0; i < stack->depth && room; i++) {
		uint32_t id = stack->site_ids[i];
		uint32_t shown =
			(uint32_t)min_u64(room, site_description(counts->sites.data[id])->count);

		uses[id].shown = (uint32_t)max_u64(uses[id].shown, shown);
		room -= shown;
	}
}

static bool add_site(function_list *list, const struct site *site, struct site_use use)
{
	const struct description *description = site_description(site);

	for (uint32_t i = 0; i < use.shown; i++) {
		const char *name = description->frames[i].function;
		struct function_cost function = { .dso = site->dso, .name = name };

		if (!i)
			function.self = use.self;
		if (is_first_of_name(description, i))
			function.own = use.self; /* once, also where it is inlined into itself */
		if (name && !vec_push(list, function))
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

struct error *list_functions(const struct counts *counts, uint32_t counter, enum weight weight,
			     function_list *list)
{
	struct site_use *uses = calloc(counts->sites.len + 1, sizeof(*uses));
	bool allocated = uses;

	vec_for_each(stack, &counts->stacks) {
		if (allocated && (*stack)->origin->counter == counter)
			add_stack(uses, counts, *stack);
	}
	for (size_t id = 0; allocated && id < counts->sites.len; id++)
		allocated = add_site(list, counts->sites.data[id], uses[id]);
	free(uses);
	merge_equal(list);
	if (list->len)
		qsort_r(list->data, list->len, sizeof(list->data[0]), by_cost, &weight);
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
