#include "replay/waiter.h"

#define LONG_SLEEP (NS_PER_SECOND / 20)

static void drop_sample(struct waiter *waiter)
{
	if (!waiter->has_sample)
		return;

	struct sample_references held = references_of(&waiter->event, &waiter->setting);
	for (size_t i = 0; i < ARRAY_SIZE(held.chunks); i++)
		chunk_unpin(held.chunks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(held.spaces); i++)
		space_put(held.spaces[i]);
	waiter->has_sample = false;
}

void waiter_keep_sample(struct waiter *waiter, const struct unwound *sample)
{
	struct sample_references held = references_of(&sample->event, &sample->setting);

	drop_sample(waiter);
	waiter->event = sample->event;
	waiter->setting = sample->setting;
	waiter->has_sample = true;
	for (size_t i = 0; i < ARRAY_SIZE(held.chunks); i++)
		chunk_pin(held.chunks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(held.spaces); i++)
		space_get(held.spaces[i]);
}

void waiter_forget_wait(struct waiter *waiter)
{
	drop_sample(waiter);
	waiter->since = waiter->woken_at = 0;
	waiter->state = STATE_NONE;
	waiter->is_silent = false;
}

void waiter_count_wait(struct waiter *waiter, uint64_t time)
{
	uint64_t length = time - waiter->since;

	waiter->last_seen = max_u64(waiter->last_seen, time);
	waiter->waited = add_saturating(waiter->waited, length);
	if (length >= LONG_SLEEP && waiter->state != STATE_RUNNABLE && waiter->state != STATE_DISK)
		waiter->slept = add_saturating(waiter->slept, length);
}

bool waiter_is_idle(const struct waiter *waiter)
{
	return waiter->slept && waiter->slept >= (waiter->last_seen - waiter->first_seen) / 10 * 9;
}

void waiter_destroy(struct waiter *waiter)
{
	if (waiter)
		drop_sample(waiter);
	free(waiter);
}
