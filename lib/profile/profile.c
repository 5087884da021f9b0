#include "profile/profile.h"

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
	profile_destroy(profile->base);
	free(profile);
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
