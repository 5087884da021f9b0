#include "locate/search.h"

void lookup_deinit(struct lookup *lookup)
{
	if (lookup->binary)
		binary_cache_release(&lookup->locator->binaries, lookup);
	attempt_log_deinit(&lookup->log);
	arena_deinit(&lookup->descriptions);
	*lookup = (struct lookup){ 0 };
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
