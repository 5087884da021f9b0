/*
 * When the cost of each row fell, in steps of a round length. For each entry: how many rows on from
 * the last; then samples, a step and a period; or 0, the end and the length of a wait that is not
 * within one.
 */
#include "base/protobuf.h"
#include "base/sorted.h"
#include "export/page_tables.h"

#define MOST_STEPS 1000

struct entry {
	uint64_t key; /* its row and its step */
	const struct moment *moment;
};

typedef VEC(struct entry) entry_list;

/* 1, 2 or 5 times a power of ten. */
static uint64_t step_for(uint64_t end)
{
	uint64_t step = 1;

	for (size_t i = 0; end > step * MOST_STEPS; i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	return step;
}

static bool is_long(const struct moment *moment, uint64_t step)
{
	return is_wait(moment->stack->state) && moment->period > moment->time % step;
}

/* Most samples have the same period, so 0 stands for as much for each as the last entry had. */
static void append_entries(struct text *out, const entry_list *entries, uint64_t step)
{
	uint64_t row = 0, unit = 0;

	for (const struct entry *entry = entries->data, *end = entry + entries->len; entry < end;) {
		const struct entry *first = entry;
		struct cost cost = { 0 };

		for (; entry < end && entry->key == first->key && !is_long(entry->moment, step);
		     entry++)
			cost_add(&cost, (struct cost){ 1, entry->moment->period });
		append_varint(out, first->key / MOST_STEPS - row);
		append_varint(out, cost.samples);
		append_varint(out, cost.samples ? first->key % MOST_STEPS : first->moment->time);
		append_varint(out, !cost.samples			? entry++->moment->period
				   : cost.period == cost.samples * unit ? 0
									: cost.period + 1);
		row = first->key / MOST_STEPS;
		unit = cost.samples ? cost.period / cost.samples : unit;
	}
}

void page_write_timeline(struct json *json, const struct profile *profile, const struct table *rows)
{
	uint64_t end = profile_timeline_end(profile), step = step_for(end);
	entry_list entries = { 0 };
	struct text varints = { 0 };

	if (!end)
		return;
	varints.failed = !vec_reserve(&entries, profile->timeline.len);
	for (size_t i = 0; !varints.failed && i < profile->timeline.len; i++) {
		const struct moment *moment = &profile->timeline.data[i];
		uint64_t row = (uintptr_t)table_get(rows, (uintptr_t)moment->stack) - 1;

		entries.data[entries.len++] =
			(struct entry){ row * MOST_STEPS + moment->time / step, moment };
	}
	varints.failed |= !vec_sort_by_key(&entries);
	if (entries.len)
		append_entries(&varints, &entries, step);
	json_open(json, "timeline", '{');
	json_number(json, "step", step);
	json_number(json, "steps", (end + step - 1) / step);
	page_write_varints(json, "entries", &varints);
	json_close(json, '}');
	vec_free(&entries);
}
