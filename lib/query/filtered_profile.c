#include "query/filtered_profile.h"

/* Functions that return false or NULL have run out of memory. */
struct derivation {
	struct profile *profile;
	struct shaper shaper;
	struct table partial; /* locations that have lost frames: their index plus one */
	struct table stacks;  /* for the timeline, by the stack of the base */
	uint32_t hidden;      /* the index of that location plus one; 0 until it is needed */
	VEC(uint32_t) locations;
	VEC(uint64_t) matches; /* of the frames of all locations of the base */
	VEC(uint32_t) starts;  /* in that, by location; and one for the end */
};

static bool add_hidden_location(struct derivation *self)
{
	struct profile *profile = self->profile;
	const char *name = intern(profile->strings, HIDDEN_NAME);
	struct module *module = arena_new(&profile->arena, struct module);
	struct function *function = arena_new(&profile->arena, struct function);
	struct description *description = arena_alloc(&profile->arena, description_size(1));
	const struct function **functions = arena_new(&profile->arena, const struct function *);

	if (!name || !module || !function || !description || !functions)
		return false;
	*module = (struct module){ .identity = { .kind = CODE_FILELESS, .path = name },
				   .name = name,
				   .index = (uint32_t)profile->modules.len };
	*function = (struct function){ .declaration.name = name,
				       .image = name,
				       .module_name = name,
				       .label = name,
				       .name_length = (uint32_t)strlen(name),
				       .index = (uint32_t)profile->functions.len };
	description->count = 1;
	description->frames[0].function = name;
	functions[0] = function;
	self->hidden = (uint32_t)profile->locations.len + 1;
	return vec_push(&profile->modules, module) && vec_push(&profile->functions, function) &&
	       vec_push(&profile->locations,
			(struct location){ module, 0, description, functions, true });
}

static bool add_partial_location(struct profile *profile, struct location location,
				 const bool *kept)
{
	const struct description *whole = location.description;
	struct description *part =
		arena_copy(&profile->arena, whole, description_size(whole->count));
	const struct function **functions =
		arena_alloc(&profile->arena, whole->count * sizeof(struct function *));

	if (!part || !functions)
		return false;
	part->count = 0;
	for (uint32_t i = 0; i < whole->count; i++) {
		functions[part->count] = location.functions[i];
		part->frames[part->count] = whole->frames[i];
		part->count += kept[i];
	}
	location.description = part;
	location.functions = functions;
	return vec_push(&profile->locations, location);
}

/* Appends to `locations` what is left of one, whose frames have the marks in `kept`. */
static bool keep_location(struct derivation *self, uint32_t index, const bool *kept)
{
	struct profile *profile = self->profile;
	uint32_t count = profile->locations.data[index].description->count;

	if (count == 1 || !memchr(kept, true, count))
		return !*kept || vec_push(&self->locations, index);
	if (!memchr(kept, false, count))
		return vec_push(&self->locations, index);

	uint64_t key = hash_bytes(kept, count, hash_u64(index));
	if (!table_get(&self->partial, key) &&
	    !(add_partial_location(profile, profile->locations.data[index], kept) &&
	      table_put(&self->partial, key, (void *)profile->locations.len)))
		return false;
	return vec_push(&self->locations, (uint32_t)(uintptr_t)table_get(&self->partial, key) - 1);
}

static struct stack *shape_stack(struct derivation *self, const struct stack *stack)
{
	const bool *kept = self->shaper.kept.data;

	self->locations.len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		if (!keep_location(self, stack->locations[depth], kept))
			return NULL;
		kept += stack_location(self->profile, stack, depth)->description->count;
	}
	if (!self->locations.len && !((self->hidden || add_hidden_location(self)) &&
				      vec_push(&self->locations, self->hidden - 1)))
		return NULL;

	size_t size = self->locations.len * sizeof(uint32_t);
	struct stack *shaped = arena_alloc(&self->profile->arena, sizeof(*shaped) + size);
	if (!shaped)
		return NULL;
	*shaped = *stack;
	shaped->depth = (uint32_t)self->locations.len;
	shaped->starts_at_match = self->shaper.filter->roles[PATTERN_SHOW_FROM];
	memcpy(shaped->locations, self->locations.data, size);
	return shaped;
}

static bool add_stack(struct derivation *self, struct stack *stack)
{
	struct profile *profile = self->profile;

	shaper_start(&self->shaper);
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const uint32_t *start = &self->starts.data[stack->locations[depth]];

		for (uint32_t i = start[0]; i < start[1]; i++) {
			if (!shaper_add_frame(&self->shaper, self->matches.data[i]))
				return false;
		}
	}
	if (!shaper_finish(&self->shaper))
		return true;

	bool is_changed = self->shaper.filter->roles[PATTERN_SHOW_FROM] ||
			  memchr(self->shaper.kept.data, false, self->shaper.kept.len);
	struct stack *shaped = is_changed && stack_filter_shapes(self->shaper.filter)
				       ? shape_stack(self, stack)
				       : stack;
	cost_add(&profile->totals.data[stack->origin->counter], stack->cost);
	return shaped && vec_push(&profile->stacks, shaped) &&
	       vec_push(&profile->unshaped_stacks, stack) &&
	       (!profile->base->timeline.len || table_put(&self->stacks, (uintptr_t)stack, shaped));
}

static bool match_locations(struct derivation *self)
{
	vec_for_each(location, &self->profile->locations) {
		if (!vec_push(&self->starts, (uint32_t)self->matches.len) ||
		    !vec_reserve(&self->matches, location->description->count) ||
		    !shaper_match(&self->shaper, code_at_location(location),
				  self->matches.data + self->matches.len))
			return false;
		self->matches.len += location->description->count;
	}
	return vec_push(&self->starts, (uint32_t)self->matches.len);
}

static bool derive(struct derivation *self, uint64_t *matched)
{
	struct profile *profile = self->profile;
	const struct profile *base = profile->base;

	if (!vec_append(&profile->locations, &base->locations) || !match_locations(self))
		return false;
	for (size_t i = 0; profile->totals.len && profile->locations.len && i < base->stacks.len;
	     i++) {
		if (!add_stack(self, base->stacks.data[i]))
			return false;
		*matched |= self->shaper.matched;
	}
	vec_for_each(moment, &base->timeline) {
		struct moment shaped = *moment;

		shaped.stack = table_get(&self->stacks, (uintptr_t)moment->stack);
		if (shaped.stack && !vec_push(&profile->timeline, shaped))
			return false;
	}
	return true;
}

struct error *filter_profile(struct profile **profile, const struct stack_filter *filter,
			     uint64_t *matched)
{
	struct profile *base = *profile;
	struct derivation self = { .profile = profile_derive(base),
				   .shaper = { .filter = filter, .max_frames = base->max_frames } };

	if (!self.profile)
		return error_no_memory();
	*profile = self.profile;

	bool allocated = derive(&self, matched);
	shaper_deinit(&self.shaper);
	table_deinit(&self.partial);
	table_deinit(&self.stacks);
	vec_free(&self.locations);
	vec_free(&self.matches);
	vec_free(&self.starts);
	return error_unless_allocated(allocated);
}
