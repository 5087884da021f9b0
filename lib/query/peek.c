#include "query/peek.h"

/* Functions that return false have run out of memory. */
struct peeker {
	struct peek *peek;
	const struct peek_request *request;
	bool *is_chosen;	  /* by function */
	struct peeked **by_place; /* NULL until a stack has it */
	struct table calls;
	place_stack frames;
};

static bool matches_frame(const struct pattern *pattern, const struct location *location,
			  uint32_t index)
{
	struct named_code code = named_frame(code_at_location(location), index);

	return pattern_matches(pattern, &code);
}

bool pattern_matches_any(const struct pattern *pattern, const struct profile *profile)
{
	vec_for_each(location, &profile->locations) {
		for (uint32_t i = 0; i < location->description->count; i++) {
			if (matches_frame(pattern, location, i))
				return true;
		}
	}
	return false;
}

/* Any of its symbols chooses a function, so each pair is tried once. */
static bool choose_at(struct peeker *self, const struct location *location, struct table *tried)
{
	for (uint32_t i = 0; i < location->description->count; i++) {
		uint32_t index = location->functions[i]->index;
		uint64_t key = hash_mix(hash_mix(index, (uintptr_t)location->module),
					(uintptr_t)location->description->frames[i].function);

		if (table_get(tried, key))
			continue;
		if (!table_put(tried, key, self))
			return false;
		vec_for_each(pattern, self->request->patterns)
			self->is_chosen[index] |= matches_frame(*pattern, location, i);
	}
	return true;
}

static bool choose_functions(struct peeker *self)
{
	CLEANUP(table_deinit) struct table tried = { 0 };

	if (self->request->function)
		return self->is_chosen[self->request->function->index] = true;
	vec_for_each(location, &self->request->places->profile->locations) {
		if (!choose_at(self, location, &tried))
			return false;
	}
	return true;
}

static bool add_call(struct peeker *self, call_list *calls, const struct place *other,
		     const struct stack *stack)
{
	uint64_t key = hash_mix((uintptr_t)calls, (uintptr_t)other);
	struct call_cost *call = table_get(&self->calls, key);

	if (!call) {
		call = arena_new(&self->peek->arena, struct call_cost);
		if (!call || !table_put(&self->calls, key, call) || !vec_push(calls, call))
			return false;
		call->place = other;
	}
	if (call->last_stack != stack)
		cost_add(&call->cost, stack->cost);
	call->last_stack = stack;
	return true;
}

static bool add_frame(struct peeker *self, const struct stack *stack, size_t index)
{
	const struct place *const *frames = self->frames.data, *place = frames[index];
	struct peeked **peeked = &self->by_place[place->index];

	if (!*peeked) {
		*peeked = arena_new(&self->peek->arena, struct peeked);
		if (!*peeked || !vec_push(&self->peek->functions, *peeked))
			return false;
		(*peeked)->place = place;
	}
	add_to_tally(&(*peeked)->tally, stack, index == stack->self_frame);
	if (index && frames[index - 1] != place &&
	    !add_call(self, &(*peeked)->callees, frames[index - 1], stack))
		return false;
	return index + 1 == self->frames.len || frames[index + 1] == place ||
	       add_call(self, &(*peeked)->callers, frames[index + 1], stack);
}

static bool add_stacks(struct peeker *self)
{
	const struct places *places = self->request->places;

	vec_for_each(stack, &places->profile->stacks) {
		if ((*stack)->origin->counter != self->request->counter)
			continue;
		if (!places_of_stack(places, *stack, &self->frames))
			return false;
		for (size_t i = 0; i < self->frames.len; i++) {
			if (self->is_chosen[self->frames.data[i]->function->index] &&
			    !add_frame(self, *stack, i))
				return false;
		}
	}
	return true;
}

static int compare_calls(const void *left, const void *right, void *weight)
{
	const struct call_cost *a = *(const struct call_cost *const *)left,
			       *b = *(const struct call_cost *const *)right;
	int order = compare_u64(cost_weight(b->cost, *(enum weight *)weight),
				cost_weight(a->cost, *(enum weight *)weight));

	return order ? order : compare_places(a->place, b->place);
}

static int compare_peeked(const void *left, const void *right, void *weight)
{
	const struct peeked *a = *(const struct peeked *const *)left,
			    *b = *(const struct peeked *const *)right;
	int order = compare_u64(cost_weight(b->tally.total, *(enum weight *)weight),
				cost_weight(a->tally.total, *(enum weight *)weight));

	return order ? order : compare_places(a->place, b->place);
}

struct error *peek_build(struct peek *peek, const struct peek_request *request)
{
	const struct places *places = request->places;
	struct peeker self = { .peek = peek,
			       .request = request,
			       .is_chosen =
				       calloc(places->profile->functions.len + 1, sizeof(bool)),
			       .by_place =
				       calloc((size_t)places->count + 1, sizeof(struct peeked *)) };
	enum weight weight = request->weight;
	bool allocated =
		self.is_chosen && self.by_place && choose_functions(&self) && add_stacks(&self);

	vec_sort_with(&peek->functions, compare_peeked, &weight);
	vec_for_each(peeked, &peek->functions) {
		vec_sort_with(&(*peeked)->callers, compare_calls, &weight);
		vec_sort_with(&(*peeked)->callees, compare_calls, &weight);
	}
	free(self.is_chosen);
	free(self.by_place);
	table_deinit(&self.calls);
	vec_free(&self.frames);
	return error_unless_allocated(allocated);
}

void peek_deinit(struct peek *peek)
{
	vec_for_each(peeked, &peek->functions) {
		vec_free(&(*peeked)->callers);
		vec_free(&(*peeked)->callees);
	}
	vec_free(&peek->functions);
	arena_deinit(&peek->arena);
}
