#include "query/places.h"

static bool is_same_place(const void *item, const void *key)
{
	const struct place *a = item, *b = key;

	return a->dso == b->dso && a->symbol == b->symbol && a->candidates == b->candidates &&
	       a->file == b->file && a->line == b->line;
}

static struct place *intern_place(struct places *places, struct place wanted)
{
	uint64_t hash = hash_mix(hash_mix((uintptr_t)wanted.dso,
					  (uintptr_t)wanted.symbol + (uintptr_t)wanted.candidates),
				 (uintptr_t)wanted.file + ((uint64_t)wanted.line << 32));
	struct place *place = table_find(&places->table, hash, is_same_place, &wanted);

	if (place) {
		place->is_inlined &= wanted.is_inlined;
		place->in_kernel &= wanted.in_kernel;
		place->is_generated &= wanted.is_generated;
		place->is_windows &= wanted.is_windows;
		return place;
	}
	wanted.index = places->count++;
	place = arena_copy(&places->arena, &wanted, sizeof(wanted));
	return place && table_insert(&places->table, hash, place) ? place : NULL;
}

static struct place place_of(const struct dso *dso, const struct source_frame *frame, uint64_t keys)
{
	struct place place = { .in_kernel = is_kernel_code(dso->identity.kind) || dso->only_symbol,
			       .is_generated = is_anonymous_code(dso->identity.kind),
			       .is_windows = dso->is_windows };

	if (keys & BIT(KEY_DSO))
		place.dso = dso->identity.path;
	if (keys & (BIT(KEY_SYMBOL) | BIT(KEY_LABEL))) {
		place.symbol = frame->function;
		place.candidates = frame->candidates;
		place.is_inlined = frame->inlined;
	}
	if (keys & SOURCE_KEYS)
		place.file = frame->file;
	if (keys & BIT(KEY_SRCLINE))
		place.line = frame->line;
	if ((keys & BIT(KEY_LABEL)) && !frame->function)
		place.dso = dso->name;
	return place;
}

static bool place_site(struct places *places, const struct site *site, uint64_t keys,
		       struct place_list *ret)
{
	const struct description *description = site_description(site);

	ret->places = arena_alloc(&places->arena, description->count * sizeof(struct place *));
	for (; ret->places && ret->count < description->count; ret->count++) {
		ret->places[ret->count] = intern_place(
			places, place_of(site->dso, &description->frames[ret->count], keys));
		if (!ret->places[ret->count])
			return false;
	}
	return ret->places;
}

struct error *places_init(struct places *places, const struct counts *counts)
{
	*places = (struct places){ .max_frames = counts->max_frames,
				   .of_site = calloc(counts->sites.len + 1,
						     sizeof(struct place_list)) };
	if (!places->of_site)
		return error_no_memory();
	for (size_t id = 0; id < counts->sites.len; id++) {
		if (!place_site(places, counts->sites.data[id], counts->keys, &places->of_site[id]))
			return error_no_memory();
	}
	return NULL;
}

void places_deinit(struct places *places)
{
	free(places->of_site);
	table_deinit(&places->table);
	arena_deinit(&places->arena);
}

bool places_of_stack(const struct places *places, const struct stack *stack, place_stack *frames)
{
	frames->len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct place_list *list = &places->of_site[stack->site_ids[depth]];

		if (!vec_reserve(frames, list->count))
			return false;
		for (uint32_t i = 0; i < list->count; i++)
			frames->data[frames->len++] = list->places[i];
	}
	frames->len = (size_t)min_u64(frames->len, places->max_frames);
	return true;
}

int compare_places(const struct place *a, const struct place *b)
{
	int order = compare_strings(a->symbol, b->symbol);

	if (!order)
		order = compare_strings(a->dso, b->dso);
	if (!order)
		order = compare_candidates(a->candidates, b->candidates);
	if (!order)
		order = compare_strings(a->file, b->file);
	return order ? order : compare_u64(a->line, b->line);
}

int compare_origins(const struct origin *a, const struct origin *b)
{
	int order = compare_strings(a->host, b->host);

	if (!order)
		order = compare_strings(a->comm, b->comm);
	if (!order)
		order = compare_u64((uint32_t)a->pid, (uint32_t)b->pid);
	if (!order)
		order = compare_u64((uint32_t)a->tid, (uint32_t)b->tid);
	return order ? order : compare_u64((uint32_t)a->cpu, (uint32_t)b->cpu);
}
