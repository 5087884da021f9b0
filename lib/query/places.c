#include "query/places.h"

#include "base/path.h"
#include "locate/locate.h"

#define UNKNOWN_LABEL "[unknown]"

/* Functions that return false or NULL have run out of memory. */
struct placer {
	struct places *places;
	bool tells_functions;
	bool tells_images; /* by a key of its own, or in the label */
	struct table table;
	name_list paths;
};

static bool note_path(struct placer *self, const char *path)
{
	struct table *tails = &self->places->tails;

	return !path || table_get(tails, (uintptr_t)path) ||
	       (table_put(tails, (uintptr_t)path, (void *)(uintptr_t)path) &&
		vec_push(&self->paths, path));
}

static struct place *add_place(struct placer *self, const struct key_frame *frame,
			       const struct key_value *values)
{
	struct places *places = self->places;
	size_t count = places->keys.len;
	struct place *place = arena_alloc(&places->arena, sizeof(*place) + count * sizeof(*values));

	if (!place)
		return NULL;
	*place = (struct place){ .function = self->tells_functions ? frame->function : NULL,
				 .index = places->count++,
				 .key_count = (uint8_t)count,
				 .is_inlined = self->tells_functions,
				 .is_system = self->tells_functions &&
					      is_system_code(frame->module,
							     frame->function->declaration.name),
				 .is_in_system_image = frame->module->is_system,
				 .in_kernel = true,
				 .is_generated = true,
				 .is_windows = true,
				 .is_unknown = true };
	for (size_t i = 0; i < count; i++) {
		const struct key *key = places->keys.data[i];

		place->values[i] = values[i];
		if (equals(key->name, "dso"))
			place->dso = values[i].text;
		if ((key->type == KEY_TYPE_PATH || key->type == KEY_TYPE_LINE) &&
		    !note_path(self, values[i].text))
			return NULL;
	}
	return place;
}

static bool has_values(const void *item, const void *key)
{
	const struct place *place = item;

	return !memcmp(place->values, key, place->key_count * sizeof(struct key_value));
}

static const struct place *place_of(struct placer *self, const struct key_frame *frame)
{
	const struct key_list *keys = &self->places->keys;
	struct key_value values[MAX_KEYS];

	for (size_t i = 0; i < keys->len; i++)
		values[i] = keys->data[i]->of_frame ? keys->data[i]->of_frame(frame)
						    : (struct key_value){ 0 };

	uint64_t hash = hash_bytes(values, keys->len * sizeof(*values), 0);
	struct place *place = table_find(&self->table, hash, has_values, values);
	if (!place &&
	    !((place = add_place(self, frame, values)) && table_insert(&self->table, hash, place)))
		return NULL;
	place->is_inlined &= frame->source->inlined;
	place->in_kernel &= module_is_in_kernel(frame->module);
	place->is_generated &= is_anonymous_code(frame->module->identity.kind);
	place->is_windows &= frame->module->is_windows;
	place->is_unknown &= !frame->source->function && !frame->source->file;
	return place;
}

/* Unless images are told apart, all code that has nothing else to go by is one function. */
static const struct function *function_at(const struct placer *self,
					  const struct location *location, uint32_t index)
{
	static const struct function unknown = { .label = UNKNOWN_LABEL,
						 .name_length = sizeof(UNKNOWN_LABEL) - 1 };
	const struct function *function = location->functions[index];

	return self->tells_images || function->declaration.name || function->declaration.address ||
			       function->candidates
		       ? function
		       : &unknown;
}

static bool place_locations(struct placer *self)
{
	struct places *places = self->places;
	uint32_t *start = places->starts;

	vec_for_each(location, &places->profile->locations) {
		prefetch_functions_after(places->profile, location);
		for (uint32_t i = 0; i < location->description->count; i++) {
			struct key_frame frame = { location->module,
						   &location->description->frames[i],
						   function_at(self, location, i),
						   self->tells_functions };
			const struct place *place = place_of(self, &frame);

			if (!place || !vec_push(&places->frames, place))
				return false;
		}
		*++start = (uint32_t)places->frames.len;
	}
	return true;
}

/* So the paths that end most alike are neighbours. */
static int compare_from_the_end(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	size_t i = strlen(a), j = strlen(b);

	for (; i && j && a[i - 1] == b[j - 1]; i--, j--)
		;
	return compare_u64(i ? (uint8_t)a[i - 1] : 0, j ? (uint8_t)b[j - 1] : 0);
}

static void find_tails(struct table *tails, name_list *paths)
{
	vec_sort(paths, compare_from_the_end);
	for (size_t i = 0; i < paths->len; i++) {
		const char *path = paths->data[i];
		const char *before = path_tail_unlike(path, i ? paths->data[i - 1] : ""),
			   *after = path_tail_unlike(path,
						     i + 1 < paths->len ? paths->data[i + 1] : "");

		if (path[0] != '[')
			table_replace(tails, hash_u64((uintptr_t)path), path,
				      (void *)(uintptr_t)(before < after ? before : after));
	}
}

struct error *places_init(struct places *places, const struct profile *profile,
			  struct key_list keys)
{
	struct placer self = {
		.places = places,
		.tells_functions = key_list_has(&keys, "symbol") || key_list_has(&keys, "label"),
		.tells_images = key_list_has(&keys, "dso") || !key_list_has(&keys, "symbol")
	};

	*places = (struct places){ .profile = profile,
				   .keys = keys,
				   .starts = calloc(profile->locations.len + 1, sizeof(uint32_t)) };

	bool allocated = places->starts && place_locations(&self);
	find_tails(&places->tails, &self.paths);
	table_deinit(&self.table);
	vec_free(&self.paths);
	return error_unless_allocated(allocated);
}

void places_deinit(struct places *places)
{
	free(places->starts);
	vec_free(&places->frames);
	table_deinit(&places->tails);
	arena_deinit(&places->arena);
}

const char *places_path_tail(const struct places *places, const char *path)
{
	return table_get(&places->tails, (uintptr_t)path);
}

bool places_of_stack(const struct places *places, const struct stack *stack, place_stack *frames)
{
	frames->len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const uint32_t *start = &places->starts[stack->locations[depth]];

		if (!vec_reserve(frames, start[1] - start[0]))
			return false;
		for (uint32_t i = start[0]; i < start[1]; i++)
			frames->data[frames->len++] = places->frames.data[i];
	}
	frames->len = (size_t)min_u64(frames->len, places->profile->max_frames);
	return true;
}

int compare_places(const struct place *a, const struct place *b)
{
	int order = a->function ? compare_strings(a->function->declaration.name,
						  b->function->declaration.name)
				: 0;

	if (!order)
		order = compare_strings(a->dso, b->dso);
	for (size_t i = 0; !order && i < a->key_count; i++)
		order = compare_key_values(a->values[i], b->values[i]);
	return order;
}

int compare_origins(const struct origin *a, const struct origin *b)
{
	int order = 0;

	if (a == b)
		return 0;
	for (const struct key *key = all_keys; !order && key->name; key++)
		order = key->of_sample && !key->detail
				? compare_key_values(key->of_sample(a, 0), key->of_sample(b, 0))
				: 0;
	for (size_t i = 0; !order && a->details && b->details && i < a->details->count; i++)
		order = compare_details(&a->details->values[i], &b->details->values[i]);
	return order;
}
