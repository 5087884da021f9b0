#include "replay/wakers.h"

#include <inttypes.h>

#define INTERRUPT "[interrupt]"

struct waking_stack {
	struct waker stand_in;
	const struct waker *named; /* NULL until it is needed */
	const char *comm;	   /* NULL in an interrupt */
	int32_t tid;
	uint32_t depth;
	uint32_t locations[];
};

void wakers_deinit(struct wakers *wakers)
{
	table_deinit(&wakers->known);
	table_deinit(&wakers->latest);
	arena_deinit(&wakers->arena);
}

static struct waking_stack *find_stack(struct wakers *wakers, const struct unwound *sample)
{
	bool is_known = !sample->event.sample.is_in_interrupt;
	size_t size = is_known ? sample->depth * sizeof(uint32_t) : 0;
	uint64_t key =
		is_known ? hash_mix(hash_mix(sample->stack_hash, (uintptr_t)sample->setting.comm),
				    (uint32_t)sample->event.tid)
			 : 0;
	struct waking_stack *stack = table_get(&wakers->known, key);

	if (stack)
		return stack;
	stack = arena_alloc(&wakers->arena, sizeof(*stack) + size);
	if (!stack || !table_put(&wakers->known, key, stack))
		return NULL;
	*stack = (struct waking_stack){ .comm = is_known ? sample->setting.comm : NULL,
					.tid = sample->event.tid,
					.depth = is_known ? sample->depth : 0 };
	memcpy(stack->locations, sample->site_ids, size);
	return stack;
}

bool wakers_note(struct wakers *wakers, const struct unwound *sample)
{
	struct waking_stack *stack = find_stack(wakers, sample);
	uint64_t woken = sample->event.sample.data_address;

	table_remove(&wakers->latest, hash_u64(woken), table_get(&wakers->latest, woken));
	return stack && table_put(&wakers->latest, woken, stack);
}

const struct waker *wakers_find(const struct wakers *wakers, const struct event *wait)
{
	const struct waking_stack *stack =
		wait->sample.has_waker ? table_get(&wakers->latest, (uint32_t)wait->tid) : NULL;

	return stack ? &stack->stand_in : NULL;
}

/* Appends the innermost that is no system code, if there is one. */
static void append_function(struct text *label, const struct profile *profile,
			    const struct waking_stack *stack)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct location *location = &profile->locations.data[stack->locations[depth]];

		for (uint32_t i = 0;
		     !module_is_in_kernel(location->module) && i < location->description->count;
		     i++) {
			const char *name = location->description->frames[i].function;

			if (is_system_code(location->module, name))
				continue;
			text_printf(label, ": %s", name ? name : "");
			if (!name)
				append_unnamed_label(label, location->module->name, 0);
			return;
		}
	}
}

static const char *make_label(const struct profile *profile, const struct waking_stack *stack,
			      bool with_tid)
{
	CLEANUP(text_deinit) struct text label = { 0 };

	text_puts(&label, stack->comm ? stack->comm : INTERRUPT);
	if (stack->comm && with_tid)
		text_printf(&label, " (%" PRId32 ")", stack->tid);
	append_function(&label, profile, stack);
	return text_string(&label) ? intern(profile->strings, label.data) : NULL;
}

static const struct waker *name_waker(const struct profile *profile, struct waking_stack *stack)
{
	if (stack->named)
		return stack->named;

	struct waker waker = { make_label(profile, stack, true),
			       make_label(profile, stack, false) };
	if (waker.thread && waker.role)
		stack->named = intern_object(profile->strings, &waker, sizeof(waker));
	return stack->named;
}

bool wakers_name(struct profile *profile)
{
	vec_for_each(entry, &profile->stacks) {
		struct stack *stack = *entry;
		struct waker *stand_in = (struct waker *)(uintptr_t)stack->waker;

		if (stand_in &&
		    !(stack->waker = name_waker(
			      profile, container_of(stand_in, struct waking_stack, stand_in))))
			return false;
	}
	return true;
}
