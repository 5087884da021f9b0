#include "query/parents.h"

#include "profile/builder.h"

#define NO_PARENT "[other]"

/* `matches` is by the index of the function. */
static const char *parent_of(const struct profile *profile, const struct stack *stack,
			     const bool *matches)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct location *location = stack_location(profile, stack, depth);

		for (uint32_t i = 0; i < location->description->count; i++) {
			if (matches[location->functions[i]->index])
				return location->functions[i]->label;
		}
	}
	return NO_PARENT;
}

struct error *assign_parents(struct profile *profile, const struct pattern *pattern)
{
	struct profile_builder builder = { .profile = profile };
	bool *matches = calloc(profile->functions.len + 1, sizeof(*matches));
	bool allocated = matches;

	for (size_t i = 0; allocated && i < profile->functions.len; i++) {
		struct named_code code = named_function(profile->functions.data[i]);

		matches[i] = pattern_matches(pattern, &code);
	}
	for (size_t i = 0; allocated && i < profile->stacks.len; i++) {
		struct stack *stack = profile->stacks.data[i];
		struct origin origin = *stack->origin;

		origin.parent = parent_of(profile, stack, matches);

		const struct origin *own = profile_builder_origin(&builder, origin);
		allocated = own;
		stack->origin = own ? own : stack->origin;
	}
	table_deinit(&builder.origins);
	free(matches);
	return error_unless_allocated(allocated);
}
