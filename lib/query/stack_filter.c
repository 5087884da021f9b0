#include "query/stack_filter.h"

struct error *stack_filter_add(struct stack_filter *filter, enum pattern_role role,
			       const char *text)
{
	if (filter->patterns.len == MAX_PATTERNS)
		return error_new(ERROR_ARGUMENT, "there may be %d patterns at most", MAX_PATTERNS);
	if (!vec_reserve(&filter->patterns, 1))
		return error_no_memory();

	struct error *err = pattern_create(text, &filter->patterns.data[filter->patterns.len]);
	if (!err)
		filter->roles[role] |= BIT(filter->patterns.len++);
	return err;
}

void stack_filter_deinit(struct stack_filter *filter)
{
	vec_for_each(pattern, &filter->patterns)
		pattern_destroy(*pattern);
	vec_free(&filter->patterns);
}

void shaper_deinit(struct shaper *shaper)
{
	vec_free(&shaper->kept);
	vec_free(&shaper->matches);
	table_deinit(&shaper->known);
	arena_deinit(&shaper->arena);
}

void shaper_start(struct shaper *shaper)
{
	shaper->kept.len = shaper->matches.len = 0;
	shaper->matched = 0;
}

/* A bit for each pattern. NULL if memory ran out. */
static const uint64_t *matches_of(struct shaper *shaper, struct code_address code, uint32_t index)
{
	const struct source_frame *frame = &code.description->frames[index];
	uint64_t key = hash_mix(hash_mix((uintptr_t)code.dso, (uintptr_t)frame->declaration),
				frame->function ? (uintptr_t)frame->function : code.offset);

	key = hash_mix(key, (uintptr_t)frame->candidates);

	uint64_t *matches = table_get(&shaper->known, key);
	if (matches)
		return matches;
	matches = arena_new(&shaper->arena, uint64_t);
	if (!matches || !table_put(&shaper->known, key, matches))
		return NULL;

	struct named_code named = named_frame(code, index);
	for (size_t i = 0; i < shaper->filter->patterns.len; i++)
		*matches |= pattern_matches(shaper->filter->patterns.data[i], &named) ? BIT(i) : 0;
	return matches;
}

bool shaper_match(struct shaper *shaper, struct code_address code, uint64_t *matches)
{
	for (uint32_t i = 0; i < code.description->count; i++) {
		const uint64_t *known = matches_of(shaper, code, i);

		if (!known)
			return false;
		matches[i] = *known;
	}
	return true;
}

bool shaper_add(struct shaper *shaper, struct code_address code)
{
	for (uint32_t i = 0; i < code.description->count; i++) {
		const uint64_t *matches = matches_of(shaper, code, i);

		if (!matches || !shaper_add_frame(shaper, *matches))
			return false;
	}
	return true;
}

/* One more than the index of the outermost frame below `end` that matches; 0 if none does. */
static size_t after_outermost(const struct shaper *shaper, size_t end, uint64_t patterns)
{
	while (end && !(shaper->matches.data[end - 1] & patterns))
		end--;
	return end;
}

bool shaper_finish(struct shaper *shaper)
{
	const uint64_t *roles = shaper->filter->roles;
	size_t end = shaper->matches.len;

	if ((~shaper->matched & roles[PATTERN_FOCUS]) || (shaper->matched & roles[PATTERN_IGNORE]))
		return false;
	if (roles[PATTERN_SHOW_FROM])
		end = after_outermost(shaper, end, roles[PATTERN_SHOW_FROM]);

	size_t first = (size_t)subtract_saturating(
		after_outermost(shaper, end, roles[PATTERN_PRUNE_FROM]), 1);
	for (size_t i = first; i < end; i++)
		shaper->kept.data[i] =
			!(shaper->matches.data[i] & roles[PATTERN_HIDE]) &&
			(!roles[PATTERN_SHOW] || (shaper->matches.data[i] & roles[PATTERN_SHOW]));
	return end;
}
