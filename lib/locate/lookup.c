#include "locate/search.h"

void lookup_deinit(struct lookup *lookup)
{
	if (lookup->binary)
		binary_cache_release(&lookup->locator->binaries, lookup);
	attempt_log_deinit(&lookup->log);
	arena_deinit(&lookup->descriptions);
	vec_for_each(source, &lookup->kept_sources)
		text_deinit(&source->contents);
	vec_free(&lookup->kept_sources);
	*lookup = (struct lookup){ 0 };
}

struct error *lookup_retain(struct lookup *lookup, bool keeps_sources)
{
	lookup->retainers++;
	if (lookup->was_retained || !lookup->identity)
		return NULL;

	struct code_identity identity = *lookup->identity;
	identity.parent = NULL;
	lookup->identity = arena_copy(&lookup->log.arena, &identity, sizeof(identity));
	lookup->recorded_at = locator_recording_end(lookup->locator);
	lookup->was_retained = true;
	if (!lookup->identity)
		return error_no_memory();
	return keeps_sources && lookup->binary ? keep_bundled_sources(lookup) : NULL;
}

void lookup_release(struct lookup *lookup)
{
	if (lookup->retainers) {
		lookup->retainers--;
		return;
	}
	lookup_deinit(lookup);
	free(lookup);
}

static bool is_made_of_files(const struct binary *binary)
{
	return binary->code.image->file.size &&
	       (!binary->debug.image || binary->debug.image->file.size);
}

void lookup_release_with_capture(struct lookup *lookup)
{
	lookup->has_left_capture = true;
	if (lookup->binary && !is_made_of_files(lookup->binary)) {
		binary_cache_release(&lookup->locator->binaries, lookup);
		lookup->binary = NULL;
		lookup->code.image = lookup->debug.image = NULL;
	}
	lookup_release(lookup);
}

bool lookup_address_of(const struct lookup *lookup, uint64_t offset, uint64_t *address_ret)
{
	const struct image *image = lookup->code.image;

	*address_ret = offset - lookup->slide;
	return image &&
	       (lookup->is_kernel || image->ops->address_of(image, *address_ret, address_ret));
}

bool lookup_offset_of(const struct lookup *lookup, uint64_t address, uint64_t *offset_ret)
{
	const struct image *image = lookup->code.image;

	if (!image || !image->ops->offset_of || !image->ops->offset_of(image, address, offset_ret))
		return false;
	*offset_ret += lookup->slide;
	return true;
}

struct error *lookup_find_debug_file(struct lookup *lookup)
{
	if (lookup->has_sought_debug || !lookup->binary)
		return NULL;
	lookup->has_sought_debug = true;
	lookup->binary->debug_seeker = NULL;

	struct error *err = locate_debug_file(lookup);
	if (!binary_set_debug_file(lookup->binary, lookup->debug) && !err)
		return error_no_memory();
	return err;
}

struct error *lookup_prepare_names(struct lookup *lookup, const struct naming *naming)
{
	struct error *err = lookup_find_debug_file(lookup);

	if (err || !lookup->binary)
		return err;
	lookup->binary->user = lookup;
	return binary_prepare_names(lookup->binary, naming);
}

struct error *lookup_describe(struct lookup *lookup, uint64_t address, enum scope_of_name scope,
			      const struct description **ret)
{
	lookup->binary->user = lookup;
	return binary_describe(lookup->binary, address, scope, &lookup->descriptions, ret);
}

struct error *lookup_complete_log(struct lookup *lookup)
{
	if (!lookup->binary || lookup->has_complete_log)
		return NULL;
	lookup->has_complete_log = true;
	/* As it stands, its order is that in which threads happened to look up addresses. */
	attempt_log_sort(&lookup->binary->log);
	vec_for_each(attempt, &lookup->binary->log.list) {
		struct error *err = attempt_log_add(&lookup->log, *attempt);

		if (err)
			return err;
	}
	return NULL;
}
