/*
 * Binaries whose symbols and debug information are loaded, kept from one capture for the next.
 *
 * Each capture still seeks its own files, since it alone decides which may be trusted. Only then is
 * what it found exchanged for an equal binary, and one that lacked a file is not kept.
 */
#include "locate/search.h"

static void destroy(struct binary *binary)
{
	binary_deinit(binary);
	free(binary);
}

static bool lacks_companion(const struct binary *binary)
{
	vec_for_each(attempt, &binary->attempts) {
		if (attempt->verdict == VERDICT_LACKING)
			return true;
	}
	return false;
}

static bool is_worth_keeping(const struct binary *binary)
{
	const struct image *code = binary->code.image, *debug = binary->debug.image;

	return binary->symbol_names && binary->locator->options->has_several_captures &&
	       code->ops->read_section && (code->build_id.size || binary->code.hash) &&
	       !(debug && debug->is_from_capture) && !lacks_companion(binary);
}

static bool is_equal_file(const struct found_file *a, const struct found_file *b)
{
	const struct image *first = a->image, *second = b->image;

	if (!first || !second)
		return first == second;
	return first->ops == second->ops && a->hash == b->hash &&
	       memcmp(&first->build_id, &second->build_id, sizeof(first->build_id)) == 0 &&
	       first->is_debug_only == second->is_debug_only &&
	       first->has_all_symbols == second->has_all_symbols &&
	       first->has_source_info == second->has_source_info;
}

/* Its place on the shelf, or NULL. */
static struct binary **find_equal(const struct binary *binary)
{
	vec_for_each(shelved, &binary->locator->shelf) {
		if (is_equal_file(&(*shelved)->code, &binary->code) &&
		    (!binary->has_sought_debug ||
		     is_equal_file(&(*shelved)->debug, &binary->debug)))
			return shelved;
	}
	return NULL;
}

void binary_release(struct binary *binary)
{
	if (!is_worth_keeping(binary) || find_equal(binary) ||
	    !vec_push(&binary->locator->shelf, binary)) {
		destroy(binary);
		return;
	}
	arena_deinit(&binary->descriptions);
	binary->wanted = NULL;
}

/* Takes it off the shelf only once the debug file is known, and equal too. */
static bool take_equal(const struct binary *binary, struct binary **ret)
{
	struct locator *locator = binary->locator;

	pthread_mutex_lock(&locator->shelf_lock);
	struct binary **place = find_equal(binary);
	if (place && binary->has_sought_debug) {
		*ret = *place;
		*place = locator->shelf.data[--locator->shelf.len];
	}
	pthread_mutex_unlock(&locator->shelf_lock);
	return place;
}

static bool take_place(struct binary *loaded, struct found_file *file, struct found_file fresh)
{
	fresh.image = file->image;
	fresh.path = fresh.path ? arena_strdup(&loaded->arena, fresh.path) : "";
	*file = fresh;
	return fresh.path;
}

/* What was learnt from reading the files stays. Where they were found is this capture's own. */
static struct error *take_origin(struct binary *loaded, const struct binary *fresh)
{
	bool names_debug_file = loaded->source_path == loaded->debug.path;
	struct error *err = NULL;
	size_t kept = 0;

	loaded->wanted = fresh->wanted;
	loaded->is_kernel = fresh->is_kernel;
	loaded->slide = fresh->slide;
	loaded->recorded_path = arena_strdup(&loaded->arena, fresh->recorded_path);
	if (!loaded->recorded_path || !take_place(loaded, &loaded->code, fresh->code) ||
	    !take_place(loaded, &loaded->debug, fresh->debug))
		return error_no_memory();
	loaded->source_path = names_debug_file ? loaded->debug.path : loaded->code.path;
	vec_for_each(attempt, &loaded->attempts) {
		if (attempt->role == ROLE_COMPANION || attempt->verdict == VERDICT_DAMAGED)
			loaded->attempts.data[kept++] = *attempt;
	}
	loaded->attempts.len = kept;
	vec_for_each(attempt, &fresh->attempts)
		err = err ? err : binary_note(loaded, *attempt);
	return err;
}

struct error *shelf_exchange(struct binary **binary)
{
	struct binary *fresh = *binary, *loaded = NULL;

	if (!fresh->locator->options->has_several_captures || !take_equal(fresh, &loaded))
		return NULL;

	struct error *err = binary_find_debug_file(fresh);
	if (err || !take_equal(fresh, &loaded) || !loaded)
		return err;
	err = take_origin(loaded, fresh);
	destroy(fresh);
	*binary = loaded;
	return err;
}

void shelf_clear(struct locator *locator)
{
	vec_for_each(binary, &locator->shelf)
		destroy(*binary);
	vec_free(&locator->shelf);
}
