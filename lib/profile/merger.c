#include "profile/merger.h"

typedef VEC(uint32_t) index_list;

/* By its file, as not every build has an id of its own; without one, by what the capture says. */
static uint64_t build_of(const struct dso *dso)
{
	const struct build_id id = build_id_unpadded(dso_build_id(dso));

	if (dso->lookup.binary && dso->lookup.binary->key)
		return hash_u64(dso->lookup.binary->serial);
	return id.size ? hash_bytes(id.bytes, id.size, 0) : dso->identity.file.inode;
}

/* It has what reports show of a dso, and no files. */
static struct dso *stand_in_for_dso(struct merger *merger, const struct dso *dso)
{
	uint64_t hash = hash_mix(hash_mix((uintptr_t)dso->identity.path + dso->identity.kind,
					  (uintptr_t)dso->only_symbol),
				 build_of(dso));
	struct dso *stand_in = table_find(&merger->dsos, hash, NULL, NULL);

	if (stand_in)
		return stand_in;
	stand_in = arena_new(&merger->arena, struct dso);
	if (!stand_in)
		return NULL;
	*stand_in = (struct dso){ .identity = dso->identity,
				  .name = dso->name,
				  .only_symbol = dso->only_symbol,
				  .is_windows = dso->is_windows };
	stand_in->identity.build_id = *dso_build_id(dso);
	return table_insert(&merger->dsos, hash, stand_in) ? stand_in : NULL;
}

static uint64_t hash_site(const struct site *site)
{
	const struct description *description = site_description(site);
	uint64_t hash = hash_mix((uintptr_t)site->dso, site->offset);

	for (uint32_t i = 0; i < description->count; i++)
		hash = hash_mix(hash_mix(hash, (uintptr_t)description->frames[i].function),
				description->frames[i].line);
	return hash;
}

static bool is_same_site(const void *item, const void *key)
{
	const struct site *first = item, *second = key;
	const struct description *a = site_description(first), *b = site_description(second);
	bool is_same = first->dso == second->dso && first->offset == second->offset &&
		       a->count == b->count;

	for (uint32_t i = 0; is_same && i < a->count; i++)
		is_same = a->frames[i].function == b->frames[i].function &&
			  a->frames[i].candidates == b->frames[i].candidates &&
			  a->frames[i].file == b->frames[i].file &&
			  a->frames[i].line == b->frames[i].line;
	return is_same;
}

static const struct site *stand_in_for_site(struct merger *merger, struct counts *sum,
					    const struct site *site)
{
	const struct description *description = site_description(site);
	struct site wanted = { .dso = stand_in_for_dso(merger, site->dso),
			       .offset = site->offset,
			       .id = (uint32_t)sum->sites.len,
			       .description = description };
	uint64_t hash = hash_site(&wanted);
	struct site *stand_in = table_find(&merger->sites, hash, is_same_site, &wanted);

	if (stand_in || !wanted.dso)
		return stand_in;
	wanted.description = arena_copy(
		&merger->arena, description,
		sizeof(*description) + description->count * sizeof(description->frames[0]));
	stand_in = wanted.description ? arena_copy(&merger->arena, &wanted, sizeof(wanted)) : NULL;
	return stand_in && table_insert(&merger->sites, hash, stand_in) &&
			       vec_push(&sum->sites, stand_in)
		       ? stand_in
		       : NULL;
}

/* To the stand-in's id plus one. Stacks are in the same order in every run, and sites are not. */
static bool map_sites(struct merger *merger, struct counts *sum, const struct counts *part,
		      index_list *ids)
{
	if (!part->sites.len || !vec_extend_zeroed(ids, part->sites.len))
		return false;
	vec_for_each(stack, &part->stacks) {
		for (uint32_t depth = 0; depth < (*stack)->depth; depth++) {
			uint32_t id = (*stack)->site_ids[depth];

			if (ids->data[id])
				continue;

			const struct site *stand_in =
				stand_in_for_site(merger, sum, part->sites.data[id]);
			if (!stand_in)
				return false;
			ids->data[id] = stand_in->id + 1;
		}
	}
	return true;
}

static bool add_counter(struct merger *merger, struct counts *sum, const struct counter *counter)
{
	struct counter *copy = arena_copy(&merger->arena, counter, sizeof(*counter));

	if (!copy)
		return false;
	copy->index = (uint32_t)sum->counters.len;
	copy->name = arena_strdup(&merger->arena, counter->name);
	return copy->name && vec_push(&sum->counters, copy) &&
	       vec_push(&sum->totals, (struct cost){ 0 });
}

static bool has_index(const index_list *indices, uint32_t wanted)
{
	vec_for_each(index, indices) {
		if (*index == wanted)
			return true;
	}
	return false;
}

/* Two counters of one capture stay apart, even under one name. */
static bool map_counters(struct merger *merger, struct counts *sum, const struct counts *part,
			 index_list *indices)
{
	vec_for_each(counter, &part->counters) {
		uint32_t index = 0;

		while (index < sum->counters.len &&
		       (!equals(sum->counters.data[index]->name, (*counter)->name) ||
			has_index(indices, index)))
			index++;
		if ((index == sum->counters.len && !add_counter(merger, sum, *counter)) ||
		    !vec_push(indices, index))
			return false;
		cost_add(&sum->totals.data[index], part->totals.data[(*counter)->index]);
		/* It is the merger's own copy. */
		((struct counter *)(uintptr_t)sum->counters.data[index])->has_callchain |=
			(*counter)->has_callchain;
	}
	return true;
}

static bool add_stacks(struct counts *sum, const struct counts *part, const index_list *site_ids,
		       const index_list *counters)
{
	index_list ids = { 0 };
	struct table merged = { 0 }; /* for the timeline: by the stack of the part */
	bool allocated = site_ids->len && counters->len; /* Every capture has some of both. */

	for (size_t i = 0; allocated && i < part->stacks.len; i++) {
		const struct stack *stack = part->stacks.data[i];
		struct origin origin = *stack->origin;

		ids.len = 0;
		for (uint32_t depth = 0; allocated && depth < stack->depth; depth++)
			allocated = vec_push(&ids, site_ids->data[stack->site_ids[depth]] - 1);

		struct unwound sample = { .site_ids = ids.data,
					  .depth = stack->depth,
					  .stop = (uint8_t)stack->stop,
					  .stack_hash = hash_bytes(ids.data,
								   ids.len * sizeof(uint32_t), 0) };
		origin.counter = counters->data[origin.counter];

		const struct stack *added =
			allocated ? counts_add(sum, origin, &sample, stack->cost) : NULL;
		allocated = added && (!part->timeline.len || table_put(&merged, (uintptr_t)stack,
								       (void *)(uintptr_t)added));
	}
	vec_for_each(moment, &part->timeline)
		allocated =
			allocated &&
			vec_push(&sum->timeline,
				 (struct moment){ moment->time, moment->period,
						  table_get(&merged, (uintptr_t)moment->stack) });
	table_deinit(&merged);
	vec_free(&ids);
	return allocated;
}

struct error *merger_add(struct merger *merger, struct counts *sum, const struct counts *part)
{
	index_list site_ids = { 0 }, counters = { 0 };
	bool allocated = map_sites(merger, sum, part, &site_ids) &&
			 map_counters(merger, sum, part, &counters) &&
			 add_stacks(sum, part, &site_ids, &counters);

	for (size_t i = 0; i < REPAIR_COUNT; i++)
		sum->repairs[i] += part->repairs[i];
	sum->keys = part->keys;
	sum->max_frames = part->max_frames;
	sum->lost = add_saturating(sum->lost, part->lost);
	vec_free(&site_ids);
	vec_free(&counters);
	return error_unless_allocated(allocated);
}

void merger_deinit(struct merger *merger)
{
	table_deinit(&merger->dsos);
	table_deinit(&merger->sites);
	arena_deinit(&merger->arena);
}
