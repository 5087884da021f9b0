#include "query/selection.h"

#include "profile/builder.h"
#include "query/filtered_profile.h"
#include "query/waits.h"

typedef VEC(uint32_t) index_list;

/* Functions that return false or NULL have run out of memory. */
struct coarsener {
	struct profile_builder builder;
	struct table locations; /* their indices, plus one */
	index_list frames,
		starts; /* the coarse locations of all fine ones, and where those of each start */
	index_list scratch;
	struct table numbers; /* of stacks, plus one */
};

/* All that a pattern can see of a frame. */
static uint64_t key_of_frame(const struct location *location, uint32_t index)
{
	const struct source_frame *frame = &location->description->frames[index];
	uint64_t key = hash_mix((uintptr_t)location->module + frame->inlined,
				(uintptr_t)location->functions[index]);

	return hash_mix(
		hash_mix(hash_mix(key, (uintptr_t)frame->function), (uintptr_t)frame->declaration),
		(uintptr_t)frame->candidates);
}

static bool add_frame(struct coarsener *self, struct location location, uint32_t index)
{
	struct profile *coarse = self->builder.profile;
	uint64_t key = key_of_frame(&location, index);
	uintptr_t number = (uintptr_t)table_get(&self->locations, key);

	if (number)
		return vec_push(&self->frames, (uint32_t)number - 1);

	struct description *description =
		arena_copy(&coarse->arena, location.description, description_size(1));
	if (!description)
		return false;
	description->count = 1;
	description->frames[0] = location.description->frames[index];
	location.description = description;
	location.functions += index;
	return vec_push(&self->frames, (uint32_t)coarse->locations.len) &&
	       vec_push(&coarse->locations, location) &&
	       table_put(&self->locations, key, (void *)coarse->locations.len);
}

static bool add_locations(struct coarsener *self, const struct profile *whole)
{
	vec_for_each(location, &whole->locations) {
		if (!vec_push(&self->starts, (uint32_t)self->frames.len))
			return false;
		for (uint32_t i = 0; i < location->description->count; i++) {
			if (!add_frame(self, *location, i))
				return false;
		}
	}
	return vec_push(&self->starts, (uint32_t)self->frames.len);
}

static bool add_stack(struct coarsener *self, const struct stack *stack, uint32_t *index_ret)
{
	const stack_list *stacks = &self->builder.profile->stacks;

	self->scratch.len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const uint32_t *start = &self->starts.data[stack->locations[depth]];

		if (!vec_append(&self->scratch, &((index_list){ self->frames.data + start[0],
								start[1] - start[0], 0 })))
			return false;
	}

	struct stack_key key = { profile_builder_origin(
					 &self->builder,
					 (struct origin){ .counter = stack->origin->counter }),
				 self->scratch.data,
				 (uint32_t)self->scratch.len,
				 stack->stop,
				 stack->state,
				 .waker = stack->waker };
	key.hash = stack_hash(hash_locations(key.locations, key.depth), key.origin);

	struct stack *coarse = key.origin ? profile_builder_stack(&self->builder, &key) : NULL;
	if (!coarse || !table_put_if_new(&self->numbers, (uintptr_t)coarse, (void *)stacks->len))
		return false;
	coarse->starts_at_match = stack->starts_at_match;
	*index_ret = (uint32_t)(uintptr_t)table_get(&self->numbers, (uintptr_t)coarse) - 1;
	return true;
}

static bool coarsen(struct selector *selector)
{
	struct coarsener self = { .builder.profile = selector->coarse };
	const struct profile *whole = selector->whole;
	bool allocated = add_locations(&self, whole);

	for (size_t i = 0; allocated && i < whole->stacks.len; i++)
		allocated = add_stack(&self, whole->stacks.data[i], &selector->coarse_of_stack[i]);
	self.builder.profile = NULL;
	profile_builder_deinit(&self.builder);
	table_deinit(&self.locations);
	table_deinit(&self.numbers);
	vec_free(&self.frames);
	vec_free(&self.starts);
	vec_free(&self.scratch);
	return allocated;
}

static bool index_moments(struct selector *selector)
{
	CLEANUP(table_deinit) struct table numbers = { 0 };
	const struct profile *whole = selector->whole;

	for (size_t i = 0; i < whole->stacks.len; i++) {
		if (!table_put(&numbers, (uintptr_t)whole->stacks.data[i], (void *)(i + 1)))
			return false;
	}
	for (size_t i = 0; i < whole->timeline.len; i++)
		selector->stack_of_moment[i] =
			(uint32_t)(uintptr_t)table_get(&numbers,
						       (uintptr_t)whole->timeline.data[i].stack) -
			1;
	return true;
}

static struct profile *borrow(struct profile *base)
{
	struct profile *profile = profile_derive(base);

	if (profile)
		profile->borrows_base = true;
	return profile;
}

struct error *selector_init(struct selector *selector, struct profile *whole)
{
	*selector = (struct selector){ whole, borrow(whole),
				       calloc(whole->stacks.len + 1, sizeof(uint32_t)),
				       calloc(whole->timeline.len + 1, sizeof(uint32_t)),
				       profile_timeline_end(whole) };
	return error_unless_allocated(selector->coarse && selector->coarse_of_stack &&
				      selector->stack_of_moment && coarsen(selector) &&
				      index_moments(selector));
}

void selector_deinit(struct selector *selector)
{
	profile_destroy(selector->coarse);
	free(selector->coarse_of_stack);
	free(selector->stack_of_moment);
}

static bool has_origin(const struct selection *selection, const struct origin *origin)
{
	return origin->counter == selection->counter &&
	       (!selection->has_pid || origin->pid == selection->pid) &&
	       (!selection->has_tid || origin->tid == selection->tid);
}

/* As the filter by times does it, to which all that came before the first sample is at 0. */
static struct cost part_in(struct id_range times, const struct moment *moment, bool waits)
{
	if (!waits)
		return moment->time >= times.first && moment->time <= times.last
			       ? (struct cost){ 1, moment->period }
			       : (struct cost){ 0 };

	uint64_t part = subtract_saturating(
		times.first
			? min_u64(moment->period, subtract_saturating(moment->time, times.first))
			: moment->period,
		subtract_saturating(moment->time, times.last));
	return (struct cost){ part > 0, part };
}

/* `longest` may be NULL. */
static void weigh(const struct selector *selector, const struct selection *selection,
		  struct cost *costs, uint64_t *longest)
{
	const struct profile *whole = selector->whole;

	for (size_t i = 0; selection->has_times && i < whole->timeline.len; i++) {
		const struct moment *moment = &whole->timeline.data[i];
		uint32_t index = selector->stack_of_moment[i];

		if (moment->time < selection->times.first ||
		    subtract_saturating(moment->time, moment->period) > selection->times.last ||
		    !has_origin(selection, moment->stack->origin))
			continue;

		struct cost part = part_in(selection->times, moment, is_wait(moment->stack->state));
		cost_add(&costs[index], part);
		if (longest && is_wait(moment->stack->state))
			longest[index] = max_u64(longest[index], part.period);
	}
	for (size_t i = 0; !selection->has_times && i < whole->stacks.len; i++) {
		const struct stack *stack = whole->stacks.data[i];

		costs[i] = has_origin(selection, stack->origin) ? stack->cost : (struct cost){ 0 };
		if (longest)
			longest[i] = stack->longest_wait;
	}
}

void selector_weigh_stacks(const struct selector *selector, struct selection selection,
			   struct cost *costs)
{
	memset(costs, 0, selector->whole->stacks.len * sizeof(*costs));
	weigh(selector, &selection, costs, NULL);
}

static void spread(double *weights, size_t count, double first, double last, double weight)
{
	for (size_t i = (size_t)first; i < count && (double)i <= last; i++) {
		double start = (double)i < first ? first : (double)i,
		       end = (double)i + 1 > last ? last : (double)i + 1;

		weights[i] += last > first ? weight * (end - start) / (last - first) : weight;
	}
}

void selector_weigh_times(const struct selector *selector, struct selection selection,
			  enum weight weight, double *weights, size_t count)
{
	double scale = (double)count / (double)selector->end;

	vec_for_each(moment, &selector->whole->timeline) {
		if (has_origin(&selection, moment->stack->origin))
			spread(weights, count, (double)moment_start(moment) * scale,
			       (double)moment->time * scale,
			       weight == WEIGHT_PERIOD ? (double)moment->period : 1);
	}
}

/* By location. NULL if memory ran out. */
static bool *find_function(const struct profile *profile, const struct function *function)
{
	bool *has_it = calloc(profile->locations.len + 1, sizeof(*has_it));

	for (size_t i = 0; has_it && i < profile->locations.len; i++) {
		const struct location *location = &profile->locations.data[i];

		for (uint32_t j = 0; j < location->description->count; j++)
			has_it[i] |= location->functions[j] == function;
	}
	return has_it;
}

static bool has_any(const struct stack *stack, const bool *locations)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		if (locations[stack->locations[depth]])
			return true;
	}
	return false;
}

struct picker {
	struct cost *costs;    /* by the stack of the whole, */
	uint64_t *longest;     /* likewise */
	struct stack **copies; /* by the stack of the base */
	bool *locations;       /* that a stack must have one of; NULL if any will do */
};

static bool copy_stacks(const struct selector *selector, const struct picker *picker,
			struct profile *profile)
{
	const struct profile *base = profile->base;

	for (size_t i = 0; i < selector->whole->stacks.len; i++) {
		size_t index = base == selector->whole ? i : selector->coarse_of_stack[i];
		struct stack **copy = &picker->copies[index];

		if (!picker->costs[i].samples ||
		    (picker->locations && !has_any(base->stacks.data[index], picker->locations)))
			continue;
		if (!*copy) {
			*copy = arena_copy(&profile->arena, base->stacks.data[index],
					   sizeof(**copy) + base->stacks.data[index]->depth *
								    sizeof(uint32_t));
			if (!*copy || !vec_push(&profile->stacks, *copy))
				return false;
			(*copy)->cost = (struct cost){ 0 };
			(*copy)->longest_wait = 0;
		}
		cost_add(&(*copy)->cost, picker->costs[i]);
		cost_add(&profile->totals.data[(*copy)->origin->counter], picker->costs[i]);
		(*copy)->longest_wait = max_u64((*copy)->longest_wait, picker->longest[i]);
	}
	return true;
}

struct error *selector_select(const struct selector *selector,
			      const struct selection_request *request, struct profile **ret)
{
	struct profile *base = request->keeps_addresses ? selector->whole : selector->coarse;
	size_t count = selector->whole->stacks.len + 1;
	struct picker picker = { calloc(count, sizeof(struct cost)),
				 calloc(count, sizeof(uint64_t)),
				 calloc(count, sizeof(struct stack *)),
				 request->function ? find_function(base, request->function)
						   : NULL };
	bool allocated = (*ret = borrow(base)) && picker.costs && picker.longest && picker.copies &&
			 (picker.locations || !request->function) &&
			 vec_append(&(*ret)->locations, &base->locations);
	uint64_t matched = 0;

	if (allocated)
		weigh(selector, &request->selection, picker.costs, picker.longest);

	struct error *err =
		error_unless_allocated(allocated && copy_stacks(selector, &picker, *ret));
	free(picker.costs);
	free(picker.longest);
	free(picker.copies);
	free(picker.locations);
	if (!err && request->filter->patterns.len)
		err = filter_profile(ret, request->filter, &matched);
	return err ? err : attribute_waits(*ret);
}
