/* Checks a build id that perf read from a path against the files that this machine still has. */
#include <unistd.h>

#include "locate/paths.h"
#include "locate/search.h"

const char *path_before_deletion(const char *path, struct arena *arena)
{
	return arena_strndup(
		arena, path,
		strlen(path) - (ends_with(path, DELETED_SUFFIX) ? strlen(DELETED_SUFFIX) : 0));
}

/* A file that cannot be read is no witness: its `fd` stays -1. */
static struct error *open_witness(struct candidate *witness)
{
	witness->fd = -1;
	return error_keep_fatal(file_open_regular(witness->path, &witness->fd, &witness->status));
}

static void close_witness(const struct candidate *witness)
{
	file_close(witness->fd);
}

static struct error *has_id(const struct candidate *witness, const struct build_id *id, bool *ret)
{
	struct image *image = NULL;
	struct error *err = error_keep_fatal(image_open(witness->fd, &image));

	*ret = image && build_id_matches(&image->build_id, id);
	image_destroy(image);
	return err;
}

/*
 * perf links the file that it has read into its cache, unless
 * it has to copy it or has it already.
 */
static bool is_file_that_perf_read(const struct candidate *cached, const struct file_facts *facts,
				   struct time_window mapped)
{
	uint64_t entry_made_at = cache_entry_made_at(cached->path);

	return mapped.earliest && entry_made_at >= mapped.earliest &&
	       (facts->born_at ? facts->born_at : facts->modified_at) < entry_made_at;
}

static struct error *ask_witness(struct lookup *lookup, const char *path, bool is_cached,
				 bool *is_settled_ret)
{
	CLEANUP(close_witness) struct candidate witness = { .path = path };
	const struct code_identity *code = lookup->identity;
	struct error *err = open_witness(&witness);

	if (err || witness.fd < 0)
		return err;

	struct file_facts facts = facts_of(lookup->locator, &witness);
	struct wall_clock clock = locator_clock_for(lookup->locator, code, &facts);
	if (is_cached &&
	    !is_file_that_perf_read(&witness, &facts, wall_clock_at(&clock, code->mapped_at)))
		return NULL;
	if (disproves_build_id(code, &clock, &facts))
		err = has_id(&witness, &code->build_id, &lookup->has_wrong_id);
	*is_settled_ret = lookup->has_wrong_id ||
			  (is_recorded_inode(code, &facts) &&
			   facts.modified_at <= wall_clock_end(&clock, code->mapped_at));
	return err;
}

/* perf looks into a container that still runs, so its file is the first witness. */
static struct error *ask_container(struct lookup *lookup, bool *is_settled_ret)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	if (!lookup->container_root ||
	    !append_path_under(&path, lookup->container_root, lookup->recorded_path))
		return NULL;
	if (!text_string(&path))
		return error_no_memory();

	struct error *err = ask_witness(lookup, path.data, false, is_settled_ret);
	*is_settled_ret = access(path.data, F_OK) == 0;
	return err;
}

struct error *check_recorded_id(struct lookup *lookup)
{
	const struct code_identity *code = lookup->identity;
	const struct locator *locator = lookup->locator;
	CLEANUP(text_deinit) struct text cached = { 0 };
	char hex[BUILD_ID_HEX_SIZE];
	bool is_settled = false;

	if (!code->build_id.size || code->id_is_certain)
		return NULL;
	if (locator->recording.bundle) {
		lookup->has_wrong_id = next_bundled(lookup, BUNDLED_WRONG_ID, NULL);
		return NULL;
	}

	struct error *err = ask_container(lookup, &is_settled);
	if (!err && !is_settled)
		err = ask_witness(lookup, lookup->recorded_path, false, &is_settled);
	if (err || is_settled || !locator->cache)
		return err;
	/* The entry under .build-id may be that of a copy, which perf read from another path. */
	text_printf(&cached, "%s%s/%s/elf", locator->cache, lookup->recorded_path,
		    build_id_hex(&code->build_id, hex));
	return text_string(&cached) ? ask_witness(lookup, cached.data, true, &is_settled)
				    : error_no_memory();
}

struct error *locator_confirms_id(const struct locator *locator, const struct code_identity *code,
				  bool *ret)
{
	CLEANUP(close_witness) struct candidate witness = { .path = code->path };
	struct error *err = open_witness(&witness);

	*ret = false;
	if (err || witness.fd < 0)
		return err;

	struct file_facts facts = facts_of(locator, &witness);
	return is_recorded_inode(code, &facts) ? has_id(&witness, &code->build_id, ret) : NULL;
}
