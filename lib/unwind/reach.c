#include "unwind/reach.h"

#include "base/sorted.h"
#include "base/vec.h"

#define MAX_INSTRUCTIONS 4096
#define SHORT_FUNCTION 64 /* instructions: a computed jump there is no switch, but a tail call */
#define NEAR (64 * KIB)

struct visit {
	uint64_t offset, end;
};

struct flood {
	struct decoder *decoder;
	VEC(struct visit) visits; /* those from `done` on are yet to be decoded */
	size_t done;
	struct table seen;
	bool has_computed_jump, has_failed;
};

void reaches_deinit(struct reaches *reaches)
{
	table_deinit(&reaches->by_address);
	arena_deinit(&reaches->arena);
}

static void flood_deinit(struct flood *flood)
{
	vec_free(&flood->visits);
	table_deinit(&flood->seen);
}

static void add(struct flood *flood, uint64_t offset, struct reach *reach)
{
	if (offset >= flood->decoder->code.left)
		reach->forwards = true;
	else if (table_get(&flood->seen, offset))
		return;
	else if (flood->visits.len == MAX_INSTRUCTIONS)
		reach->is_partial = true;
	else if (!table_put(&flood->seen, offset, flood) ||
		 !vec_push(&flood->visits, (struct visit){ offset, offset }))
		flood->has_failed = true;
}

static void visit_next(struct flood *flood, struct reach *reach)
{
	struct visit *visit = &flood->visits.data[flood->done++];
	struct instruction next = decode_instruction(flood->decoder, visit->offset);
	uint64_t end = visit->end = visit->offset + max_u64(next.size, 1);

	if (next.kind == INSTRUCTION_RETURN && next.is_jump) {
		reach->forwards = true;
	} else if (next.kind == INSTRUCTION_RETURN) {
		reach->popped = reach->returns ? reach->popped : next.popped;
		reach->returns = true;
	} else if (next.kind == INSTRUCTION_COMPUTED_JUMP) {
		flood->has_computed_jump = true;
	} else if (next.kind != INSTRUCTION_DEAD_END) {
		if (next.kind != INSTRUCTION_JUMP)
			add(flood, end, reach);
		if (next.kind == INSTRUCTION_JUMP || next.kind == INSTRUCTION_BRANCH)
			add(flood, next.target, reach);
	}
}

/* Joins the sorted visits that touch. */
static void join_visits(struct flood *flood)
{
	size_t count = 0;

	vec_for_each(visit, &flood->visits) {
		if (count && visit->offset <= flood->visits.data[count - 1].end)
			flood->visits.data[count - 1].end = visit->end;
		else
			flood->visits.data[count++] = *visit;
	}
	flood->visits.len = count;
}

static struct reach *measure(struct arena *arena, struct decoder *decoder, uint64_t offset)
{
	CLEANUP(flood_deinit) struct flood flood = { .decoder = decoder };
	struct reach head = { 0 };

	add(&flood, offset, &head);
	while (flood.done < flood.visits.len)
		visit_next(&flood, &head);
	head.is_partial |= flood.has_computed_jump;
	/* A retpoline seems never to end. */
	head.forwards |= flood.visits.len < SHORT_FUNCTION && (head.is_partial || !head.returns);
	if (flood.has_failed || !vec_sort_by_key(&flood.visits))
		return NULL;
	join_visits(&flood);

	struct reach *reach =
		arena_alloc(arena, sizeof(*reach) + flood.visits.len * sizeof(struct stretch));
	if (!reach)
		return NULL;
	*reach = head;
	vec_for_each(visit, &flood.visits)
		reach->stretches[reach->count++] =
			(struct stretch){ (int32_t)(visit->offset - offset),
					  (int32_t)(visit->end - offset) };
	return reach;
}

const struct reach *reach_of(struct reaches *reaches, struct decoder *decoder, uint64_t offset)
{
	struct reach *reach = table_get(&reaches->by_address, decoder->address + offset);

	if (reach)
		return reach;
	reach = measure(&reaches->arena, decoder, offset);
	return reach && table_put(&reaches->by_address, decoder->address + offset, reach) ? reach
											  : NULL;
}

enum likelihood reach_leads_to(const struct reach *reach, int64_t distance)
{
	for (uint32_t i = 0; i < reach->count && reach->stretches[i].start <= distance; i++) {
		if (distance < reach->stretches[i].end)
			return CERTAIN;
	}
	if (reach->forwards || (reach->is_partial && (uint64_t)distance < NEAR))
		return POSSIBLE;
	return reach->is_partial ? UNLIKELY : IMPOSSIBLE;
}
