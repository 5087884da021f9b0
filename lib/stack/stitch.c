#include "stack/stitch.h"

static uint64_t hash_of(const struct seam *seam)
{
	return hash_mix(hash_mix(seam->ip, seam->sp), (uint32_t)seam->tid);
}

static bool is_same_seam(const void *item, const void *key)
{
	const struct seam *a = item, *b = key;

	return a->ip == b->ip && a->sp == b->sp && a->tid == b->tid;
}

static struct seam seam_at(int32_t tid, const struct frame *frame)
{
	return (struct seam){ .ip = frame->ip,
			      .sp = frame->sp,
			      .tid = tid,
			      .is_return_address = frame->is_return_address };
}

static struct seam *find_or_add(struct stitcher *stitcher, struct seam wanted)
{
	struct seam *seam = table_find(&stitcher->seams, hash_of(&wanted), is_same_seam, &wanted);

	if (seam)
		return seam;
	seam = arena_copy(&stitcher->arena, &wanted, sizeof(wanted));
	return seam && table_insert(&stitcher->seams, hash_of(seam), seam) ? seam : NULL;
}

bool stitcher_learn(struct stitcher *stitcher, int32_t tid, const struct frame *frames,
		    size_t depth, bool is_complete)
{
	struct seam *caller = NULL;

	for (size_t i = depth; i-- && frames[i].sp && frames[i].via != VIA_SAMPLE;) {
		struct seam *seam = find_or_add(stitcher, seam_at(tid, &frames[i]));

		if (!seam)
			return false;
		if (caller && seam->caller && seam->caller != caller)
			seam->state = SEAM_UNSOUND;
		seam->caller = caller ? caller : seam->caller;
		seam->is_outermost |= !caller && is_complete;
		if (seam->is_outermost && seam->caller)
			seam->state = SEAM_UNSOUND;
		caller = seam;
	}
	return true;
}

/* Stacks are too deep to recurse over, so it goes out once to look, and once more to write. */
static void settle(struct seam *first)
{
	struct seam *end = first;
	uint32_t distance = 0;

	for (; end->state == SEAM_OPEN && end->caller; end = end->caller, distance++)
		end->state = SEAM_VISITED;
	if (end->state == SEAM_OPEN)
		end->state = end->is_outermost ? SEAM_SOUND : SEAM_UNSOUND;

	bool is_sound = end->state == SEAM_SOUND; /* It is not after a loop. */
	for (struct seam *seam = first; distance; seam = seam->caller, distance--) {
		seam->state = is_sound ? SEAM_SOUND : SEAM_UNSOUND;
		seam->callers = end->callers + distance;
	}
}

void stitcher_finish(struct stitcher *stitcher)
{
	table_for_each(slot, &stitcher->seams)
		settle(slot->item);
}

const struct seam *stitcher_find(const struct stitcher *stitcher, int32_t tid,
				 const struct frame *frame)
{
	struct seam wanted = seam_at(tid, frame);
	const struct seam *seam =
		table_find(&stitcher->seams, hash_of(&wanted), is_same_seam, &wanted);

	return seam && seam->state == SEAM_SOUND ? seam : NULL;
}

void stitcher_deinit(struct stitcher *stitcher)
{
	table_deinit(&stitcher->seams);
	arena_deinit(&stitcher->arena);
}
