/* The search for what a JIT compiler wrote about anonymous code. */
#include "base/file.h"
#include <inttypes.h>

#include "format/jit/jitdump.h"
#include "format/jit/perf_map.h"
#include "locate/process.h"

#define MAX_JIT_FILE_SIZE (2047 * MIB)

static struct error *read_with(struct error *(*parse)(struct text *, struct image **), int fd,
			       struct image **ret)
{
	CLEANUP(text_deinit) struct text contents = { 0 };
	struct error *err = file_read_text(fd, MAX_JIT_FILE_SIZE, &contents);

	return err ? err : parse(&contents, ret);
}

struct error *read_perf_map(int fd, struct image **ret)
{
	return read_with(perf_map_image, fd, ret);
}

static struct error *open_perf_map(const struct candidate *candidate, struct image **ret)
{
	return read_perf_map(candidate->fd, ret);
}

static struct error *open_jitdump(const struct candidate *candidate, struct image **ret)
{
	return read_with(jitdump_image, candidate->fd, ret);
}

/* Says whether the user has named one, after which no other is sought. */
static bool search_given_map(struct search *search, int32_t pid)
{
	vec_for_each(given, &search->lookup->locator->options->perf_maps) {
		if (given->pid != pid)
			continue;
		search->is_vouched_for = true;
		search_at(search, "%s", given->path);
		return true;
	}
	return false;
}

static void search_perf_map(struct search *search)
{
	const struct code_identity *identity = search->lookup->identity;
	int32_t pid = identity->lineage.pids[0];
	struct live_process process;

	if (search_given_map(search, pid))
		return;
	search_bundle(search, "");
	search_listing_by_name(search, path_base(identity->path), true);
	/* Under this pid, a container may have the map of another process. */
	if (find_live_process(search->lookup->locator, pid, identity->mapped_at, &process))
		search_recorded(search, "/tmp/perf-%" PRId32 ".map", process.inner_pid);
	else
		search_recorded(search, "%s", identity->path);
	search_stray_maps(search, pid);
}

/* It is written into the working directory, and tends to travel with the capture. */
static void search_jitdump(struct search *search)
{
	const char *path = search->lookup->identity->jitdump_path;

	search_bundle(search, "");
	search_listing_by_name(search, path_base(path), true);
	search_recorded(search, "%s", path);
	if (!search->has_refused)
		search_beside_capture(search, path_base(path));
}

/* The perf map of a process, as its children see it. Its times are those of the parent. */
struct inherited_map {
	struct code_identity writer;
	struct lookup lookup;
};

static struct error *find_inherited(struct locator *locator, const struct code_identity *parent,
				    struct inherited_map **ret)
{
	*ret = table_get(&locator->inherited_maps, (uintptr_t)parent);
	if (*ret)
		return NULL;

	struct inherited_map *map = malloc(sizeof(*map));
	if (!map || !table_put(&locator->inherited_maps, (uintptr_t)parent, map)) {
		free(map);
		return error_no_memory();
	}
	map->writer = (struct code_identity){ .kind = CODE_ANONYMOUS,
					      .path = parent->path,
					      .lineage = parent->lineage,
					      .predates_recording = parent->predates_recording,
					      .mapped_at = parent->mapped_at };
	*ret = map;
	return locate(locator, &map->writer, &map->lookup);
}

static struct error *share_map(struct lookup *lookup, const struct lookup *inherited)
{
	vec_for_each(attempt, &inherited->log.list) {
		struct error *err = attempt_log_add(&lookup->log, *attempt);

		if (err)
			return err;
	}
	if (!inherited->binary)
		return NULL;
	lookup->code = inherited->code;
	lookup->code.path = arena_strdup(&lookup->log.arena, inherited->code.path);
	lookup->has_sought_debug = true;
	lookup->binary = inherited->binary;
	lookup_lock(lookup);
	lookup->binary->references++;
	lookup_unlock(lookup);
	return error_unless_allocated(lookup->code.path);
}

struct error *locate_inherited_map(struct lookup *lookup)
{
	struct locator *locator = lookup->locator;
	struct inherited_map *map = NULL;

	pthread_mutex_lock(&locator->inherited_lock);
	struct error *err = find_inherited(locator, lookup->identity->parent, &map);
	if (!err && map)
		err = share_map(lookup, &map->lookup);
	pthread_mutex_unlock(&locator->inherited_lock);
	return err;
}

void forget_inherited_maps(struct locator *locator)
{
	table_for_each(slot, &locator->inherited_maps) {
		lookup_deinit(&((struct inherited_map *)slot->item)->lookup);
		free(slot->item);
	}
	table_deinit(&locator->inherited_maps);
}

struct error *locate_jit(struct lookup *lookup)
{
	const struct code_identity *identity = lookup->identity;
	bool is_jitdump = identity->kind == CODE_JITTED;
	struct search search = { .lookup = lookup,
				 .role = ROLE_CODE,
				 .open = is_jitdump ? open_jitdump : open_perf_map };
	(is_jitdump ? search_jitdump : search_perf_map)(&search);
	lookup->is_local = search.found.image && search.provenance == FROM_RECORDED_PATH;
	return search_end(&search, &lookup->code);
}
