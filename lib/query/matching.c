#include "query/matching.h"

#include "base/path.h"
#include "query/lasting_name.h"

struct matched_image {
	uint64_t build; /* of the first run that has it */
	bool is_on_side[SIDE_COUNT];
	bool is_rebuilt;
};

static uint64_t hash_scratch(struct matcher *matcher)
{
	uint64_t hash = text_string(&matcher->scratch)
				? hash_bytes(matcher->scratch.data, matcher->scratch.len, 0)
				: 0;

	text_clear(&matcher->scratch);
	return hash;
}

static uint64_t lasting_hash(struct matcher *matcher, const char *name)
{
	append_lasting_name(&matcher->scratch, name ? name : "");
	return hash_scratch(matcher);
}

static bool note_image(struct matcher *matcher, enum side side, const struct location *location)
{
	const struct module *module = location->module;
	uintptr_t name = (uintptr_t)location->functions[0]->image;
	struct matched_image *image = table_get(&matcher->images, name);

	if (!image) {
		image = arena_new(&matcher->arena, struct matched_image);
		if (!image || !table_put(&matcher->images, name, image))
			return false;
		*image = (struct matched_image){ .build = module->build };
	}
	image->is_on_side[side] = true;
	image->is_rebuilt |=
		image->build != module->build || is_anonymous_code(module->identity.kind);
	return true;
}

static bool note_run(struct matcher *matcher, const struct compared_run *run)
{
	vec_for_each(location, &run->profile->locations) {
		if (!note_image(matcher, run->side, location))
			return false;
	}
	vec_for_each(function, &run->profile->functions) {
		if (!(*function)->rank)
			continue;

		uint64_t name = lasting_hash(matcher, (*function)->declaration.name);
		if (!table_put_if_new(&matcher->shared_names, name, matcher) ||
		    ((*function)->has_twin &&
		     !table_put_if_new(&matcher->twin_names, name, matcher)))
			return false;
	}
	return true;
}

struct error *matcher_init(struct matcher *matcher, const struct comparison *comparison)
{
	*matcher = (struct matcher){ 0 };
	vec_for_each(run, &comparison->runs) {
		if (!note_run(matcher, run))
			return error_no_memory();
	}
	return NULL;
}

bool matcher_deinit(struct matcher *matcher)
{
	bool allocated = !matcher->scratch.failed;

	table_deinit(&matcher->images);
	table_deinit(&matcher->shared_names);
	table_deinit(&matcher->twin_names);
	arena_deinit(&matcher->arena);
	text_deinit(&matcher->scratch);
	return allocated;
}

/* NULL if only one side has it: then it may have been renamed. */
static const struct matched_image *image_of(const struct matcher *matcher,
					    const struct function *function)
{
	const struct matched_image *image = table_get(&matcher->images, (uintptr_t)function->image);

	return image && image->is_on_side[SIDE_OLD] && image->is_on_side[SIDE_NEW] ? image : NULL;
}

static uint64_t key_of_image_name(struct matcher *matcher, const char *name)
{
	append_lasting_image(&matcher->scratch, name ? name : "");
	return hash_scratch(matcher);
}

uint64_t matcher_rebuilt_image(struct matcher *matcher, const struct function *function)
{
	const struct matched_image *image = image_of(matcher, function);

	return !image ? 1 : image->is_rebuilt ? (uintptr_t)image : 0;
}

/* The name of the file and, if wanted, that of its folder. */
static uint64_t key_of_file(const char *path, bool with_folder)
{
	const char *tail = path ? source_base_name(path) : "";

	if (path && with_folder && tail > path) {
		for (tail--; tail > path && !strchr("/\\", tail[-1]);)
			tail--;
	}
	return hash_bytes(tail, strlen(tail), 0);
}

/*
 * A name that is unique matches even if its parameters have changed. Lambdas that only a number or
 * a line tells apart are one function, unless that cannot have changed.
 */
static uint64_t key_of_function(struct matcher *matcher, const struct function *function)
{
	const struct declaration *own = &function->declaration;
	const struct matched_image *image = image_of(matcher, function);

	if (!own->name)
		return hash_mix(image ? (uintptr_t)image
				      : key_of_image_name(matcher, function->image),
				own->address);

	uint64_t name = lasting_hash(matcher, own->name);
	bool is_exact = image && !image->is_rebuilt,
	     has_twins = table_get(&matcher->twin_names, name);
	uint64_t key = hash_mix(is_exact ? (uintptr_t)own->name : name, (uintptr_t)image);

	if (table_get(&matcher->shared_names, name))
		key = hash_mix(hash_mix(key, lasting_hash(matcher, own->parameters)),
			       key_of_file(own->file, has_twins));
	return is_exact && has_twins ? hash_mix(key, own->line ? own->line : own->address) : key;
}

uint64_t matcher_key_of_place(struct matcher *matcher, const struct places *places,
			      const struct place *place)
{
	uint64_t key = 0;

	for (size_t i = 0; i < places->keys.len; i++) {
		struct key_value value = place->values[i];

		if (places->keys.data[i]->of_sample)
			continue;
		if (value.function)
			key = hash_mix(key, key_of_function(matcher, value.function));
		else if (!equals(places->keys.data[i]->name, "dso"))
			key = hash_mix(hash_mix(key, key_of_file(value.text, false)),
				       (uint64_t)value.number);
		else if (!place->function)
			key = hash_mix(key, key_of_image_name(matcher, dso_name_of(value.text)));
	}
	return key;
}

uint64_t matcher_key_of_origin(const struct places *places, const struct origin *origin)
{
	uint64_t key = 0;

	for (size_t i = 0; i < places->keys.len; i++) {
		struct key_value value = places->keys.data[i]->of_sample
						 ? value_of_key(places, i, origin, NULL)
						 : (struct key_value){ 0 };

		key = hash_mix(hash_mix(key, (uintptr_t)value.text), (uint64_t)value.number);
	}
	return key;
}
