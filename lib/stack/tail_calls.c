#include "stack/tail_calls.h"

#include "machine/exits.h"

#define MAX_STEPS 1024

struct path_search {
	struct resolver *resolver;
	uint64_t goal; /* the entry of a function */
	struct jump_path current;
	uint32_t steps;

	/* Of the ways found so far: the shortest, and how many jumps all share with its ends. */
	struct jump_path shortest;
	uint32_t shared_first, shared_last;
};

/* NULL if nothing is known of the function at `ip`. */
static const struct function_exits *exits_at(struct resolver *resolver, uint64_t ip)
{
	const struct mapping *mapping = space_find(resolver->space, ip);
	const struct function_exits *exits = NULL;

	if (mapping && mapping->dso->identity.kind == CODE_FILE)
		resolver_note_error(
			resolver,
			dso_find_exits(mapping->dso, mapping_offset_of(mapping, ip), &exits));
	return exits && exits->is_known ? exits : NULL;
}

static void add_way(struct path_search *search)
{
	const struct jump_path *way = &search->current,
			       *known = search->shortest.length ? &search->shortest : way;
	uint32_t most = (uint32_t)min_u64(way->length, known->length), first = 0, last = 0;

	while (first < min_u64(most, search->shared_first) &&
	       way->ends[first] == known->ends[first])
		first++;
	while (last < min_u64(most, search->shared_last) &&
	       way->ends[way->length - 1 - last] == known->ends[known->length - 1 - last])
		last++;
	search->shared_first = first;
	search->shared_last = last;
	if (way->length == most)
		search->shortest = *way;
}

static bool has_taken(const struct jump_path *path, uint64_t end)
{
	for (uint32_t i = 0; i < path->length; i++) {
		if (path->ends[i] == end)
			return true;
	}
	return false;
}

/* False if a way may lead anywhere, so that nothing is proven. Recursion ends at MAX_TAIL_CALLS. */
static bool follow_exits(struct path_search *search, uint64_t entry)
{
	const struct function_exits *exits = exits_at(search->resolver, entry);
	struct jump_path *path = &search->current;

	if (!exits || !exits->is_complete)
		return false;
	for (const struct function_exit *exit = exits->list; exit < exits->list + exits->count;
	     exit++) {
		uint64_t end = entry + (uint64_t)exit->end, target = entry + (uint64_t)exit->target;

		if (has_taken(path, end))
			continue;
		if (path->length == MAX_TAIL_CALLS || ++search->steps > MAX_STEPS)
			return false;
		if (exit->import)
			resolver_note_error(
				search->resolver,
				space_find_export(search->resolver->space, exit->import, &target));
		path->ends[path->length++] = end;
		if (target == search->goal)
			add_way(search);
		else if (!follow_exits(search, target))
			return false;
		path->length--;
	}
	return true;
}

/* Without debug information a symbol tells. 0 if unknown. */
static uint64_t entry_of(struct resolver *resolver, const struct frame *frame)
{
	uint64_t ip = frame->ip - frame->is_return_address;
	const struct function_exits *exits = exits_at(resolver, ip);

	if (exits)
		return ip + (uint64_t)exits->entry;
	if (frame->site->dso->identity.kind != CODE_FILE)
		return 0;

	const struct description *description = resolver_describe(resolver, frame->site);
	return description && description_outermost(description)->function
		       ? ip - description->symbol_offset
		       : 0;
}

static struct jump_path find_jumps(struct resolver *resolver, const struct frame *callee,
				   struct frame *caller)
{
	struct callee called = resolver_callee(resolver, caller);
	struct path_search search = { resolver, called.site ? entry_of(resolver, callee) : 0,
				      .shared_first = MAX_TAIL_CALLS,
				      .shared_last = MAX_TAIL_CALLS };
	struct jump_path shared = { 0 };

	if (!search.goal || search.goal == called.ip || !follow_exits(&search, called.ip))
		return shared;
	for (uint32_t i = 0; i < search.shortest.length; i++) {
		if (i < search.shared_first || i >= search.shortest.length - search.shared_last)
			shared.ends[shared.length++] = search.shortest.ends[i];
	}
	return shared;
}

static const struct jump_path *jumps_between(struct resolver *resolver, struct tail_cache *cache,
					     const struct frame *callee, struct frame *caller)
{
	struct cached_jumps key = {
		resolver->space->serial, caller->ip, callee->ip - callee->is_return_address, { 0 }
	};
	struct cached_jumps *cached =
		&cache->entries[hash_mix(key.return_address, key.callee) % TAIL_CACHE_SIZE];

	if (cached->space_serial != key.space_serial ||
	    cached->return_address != key.return_address || cached->callee != key.callee) {
		key.path = find_jumps(resolver, callee, caller);
		*cached = key;
	}
	return &cached->path;
}

/* A step along a frame pointer skips the caller of a function that keeps none. */
static bool may_have_skipped(struct resolver *resolver, struct frame *callee,
			     const struct frame *caller)
{
	const struct unwind_rule *rule = resolver_rule(resolver, frame_lookup_address(callee));

	return caller->via == VIA_FRAME_POINTER || caller->via == VIA_SCAN ||
	       (caller->via == VIA_CALLCHAIN &&
		(!rule || rule_is_guess(rule) || resolver_lacks_frame(resolver, callee)));
}

bool restore_tail_calls(struct resolver *resolver, struct tail_cache *cache, frame_list *frames,
			size_t first, bool was_unwound)
{
	for (size_t i = first + 1; resolver->space && i < frames->len; i++) {
		if (!frames->data[i].is_return_address ||
		    (!was_unwound &&
		     may_have_skipped(resolver, &frames->data[i - 1], &frames->data[i])))
			continue;

		const struct jump_path *path =
			jumps_between(resolver, cache, &frames->data[i - 1], &frames->data[i]);
		if (!vec_reserve(frames, path->length))
			return false;
		memmove(&frames->data[i + path->length], &frames->data[i],
			(frames->len - i) * sizeof(struct frame));
		frames->len += path->length;
		for (uint32_t left = path->length; left; left--) {
			uint64_t end = path->ends[left - 1];
			const struct code_info *code = resolver_find(resolver, end - 1);

			frames->data[i++] = (struct frame){ .ip = end,
							    .site = code->site,
							    .site_id = code->site_id,
							    .via = VIA_TAIL_CALL,
							    .is_return_address = true };
		}
	}
	return true;
}
