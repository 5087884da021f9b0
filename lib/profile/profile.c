#include "profile/profile.h"

/*
 * Over a hundred days.
 * Any later time stands for none, as with the sums of perf record --off-cpu.
 */
#define LONGEST_TIMELINE BIT(53)

void profile_destroy(struct profile *profile)
{
	if (!profile)
		return;
	vec_for_each(module, &profile->modules) {
		if (!profile->base && (*module)->lookup)
			lookup_release((*module)->lookup);
	}
	vec_free(&profile->modules);
	vec_free(&profile->functions);
	vec_free(&profile->locations);
	vec_free(&profile->stacks);
	vec_free(&profile->unshaped_stacks);
	vec_free(&profile->timeline);
	vec_free(&profile->counters);
	vec_free(&profile->totals);
	vec_free(&profile->unfiltered_totals);
	vec_free(&profile->missing);
	arena_deinit(&profile->arena);
	profile_destroy(profile->borrows_base ? NULL : profile->base);
	free(profile);
}

struct profile *profile_derive(struct profile *base)
{
	struct profile *profile = malloc(sizeof(*profile));

	if (!profile)
		return NULL;
	*profile = (struct profile){ .kept = base->kept,
				     .max_frames = base->max_frames,
				     .strings = base->strings,
				     .lost = base->lost,
				     .started_at = base->started_at,
				     .duration = base->duration,
				     .idle = base->idle,
				     .has_imports = base->has_imports,
				     .capture_count = base->capture_count,
				     .machine = base->machine,
				     .base = base };
	if (vec_append(&profile->modules, &base->modules) &&
	    vec_append(&profile->functions, &base->functions) &&
	    vec_append(&profile->counters, &base->counters) &&
	    vec_append(&profile->unfiltered_totals, &base->unfiltered_totals) &&
	    vec_append(&profile->missing, &base->missing) &&
	    vec_extend_zeroed(&profile->totals, base->totals.len))
		return profile;
	profile->borrows_base = true;
	profile_destroy(profile);
	return NULL;
}

uint64_t profile_timeline_end(const struct profile *profile)
{
	uint64_t last = 0;

	vec_for_each(moment, &profile->timeline)
		last = max_u64(last, moment->time);
	return !last || last > LONGEST_TIMELINE || profile->has_imports ? 0 : last + 1;
}

struct quality profile_quality(const struct profile *profile)
{
	struct quality quality = { 0 };
	bool has_others = false;

	vec_for_each(counter, &profile->counters)
		has_others |= !(*counter)->is_wine_watchpoint &&
			      profile->totals.data[(*counter)->index].samples;
	vec_for_each(entry, profile_unwound_stacks(profile)) {
		const struct stack *stack = *entry;
		struct frame_position self = self_position(profile, stack);

		if (profile->counters.data[stack->origin->counter]->is_wine_watchpoint &&
		    has_others)
			continue;
		quality.samples += stack->cost.samples;
		quality.stops[stack->stop] += stack->cost.samples;
		if (stack_location(profile, stack, self.depth)
			    ->description->frames[self.index]
			    .function)
			quality.named += stack->cost.samples;
		for (uint32_t repairs = stack->repairs; repairs; repairs &= repairs - 1)
			quality.repairs[__builtin_ctz(repairs)] += stack->cost.samples;
	}
	return quality;
}
