/*
 * A capture does not say which pid a process had in its container. But the addresses in a perf map
 * are random, so they show which process wrote it.
 */
#include <dirent.h>
#include <fnmatch.h>

#include "base/sorted.h"
#include "locate/paths.h"
#include "locate/search.h"

#define NEAR (32 * MIB)
#define TRIED_ENTRIES 1024
#define LEAST_PERCENT 98

#define MAP_PREFIX "perf-"
#define MAP_PATTERN MAP_PREFIX "[0-9]*.map"

void stray_maps_deinit(struct stray_maps *strays)
{
	vec_for_each(map, &strays->list)
		free(map->path);
	vec_free(&strays->list);
	pthread_mutex_destroy(&strays->lock);
}

static bool add_if_map(struct stray_maps *strays, const char *name, const char *path)
{
	if (fnmatch(MAP_PATTERN, name, 0) != 0)
		return true;

	struct stray_map map = { .named_pid = strtoll(name + strlen(MAP_PREFIX), NULL, 10) };
	return vec_push(&strays->list, map) && (vec_last(&strays->list)->path = strdup(path));
}

static bool add_map_of_root(struct stray_maps *strays, const char *root, const char *name)
{
	CLEANUP(text_deinit) struct text inner = { 0 };
	CLEANUP(text_deinit) struct text path = { 0 };

	text_printf(&inner, "/tmp/%s", name);
	return text_string(&inner) && (!append_path_under(&path, root, inner.data) ||
				       (text_string(&path) && add_if_map(strays, name, path.data)));
}

static bool add_maps_of_root(struct stray_maps *strays, const char *root)
{
	CLEANUP(text_deinit) struct text folder = { 0 };
	struct dirent **entries = NULL;
	bool allocated = true;
	int count = append_path_under(&folder, root, "/tmp") && text_string(&folder)
			    ? scandir(folder.data, &entries, NULL, alphasort)
			    : 0;

	for (int i = 0; i < count; i++) {
		allocated = allocated && add_map_of_root(strays, root, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return allocated && !folder.failed;
}

static struct error *list_maps(struct locator *locator)
{
	struct stray_maps *strays = &locator->strays;
	struct error *err = strays->is_listed ? NULL : make_listing(locator);

	if (err || strays->is_listed)
		return err;
	strays->is_listed = true;
	vec_for_each(file, &locator->listing) {
		if (!add_if_map(strays, path_base(file->path), file->path))
			return error_no_memory();
	}
	return error_unless_allocated(!locator->options->symfs ||
				      add_maps_of_root(strays, locator->options->symfs));
}

struct error *locator_has_perf_maps(struct locator *locator, bool *ret)
{
	pthread_mutex_lock(&locator->strays.lock);
	struct error *err = list_maps(locator);
	*ret = locator->strays.list.len;
	pthread_mutex_unlock(&locator->strays.lock);
	return err;
}

void locator_set_anonymous_ranges(struct locator *locator, const anonymous_ranges *ranges)
{
	pthread_mutex_lock(&locator->strays.lock);
	locator->strays.ranges = ranges;
	locator->strays.is_assigned = false;
	pthread_mutex_unlock(&locator->strays.lock);
}

static size_t count_entries(const struct symtab *entries, uint64_t start, uint64_t end)
{
	return vec_rank(&entries->symbols, end - 1) - vec_rank(&entries->symbols, start - !!start);
}

static bool is_in_range_of(const anonymous_ranges *ranges, int32_t pid, uint64_t address,
			   uint64_t margin)
{
	vec_for_each(range, ranges) {
		if (range->pid == pid && address - subtract_saturating(range->start, margin) <
						 range->end - range->start + 2 * margin)
			return true;
	}
	return false;
}

/*
 * Where a runtime keeps to a narrow region, two processes may share addresses by chance, but not
 * nearly all. Entries far from there say nothing: a map may list what is no generated code.
 */
static bool fits(const struct symtab *entries, const anonymous_ranges *ranges, int32_t pid)
{
	size_t near = 0, inside = 0;

	for (size_t i = 0; i < entries->symbols.len;
	     i += 1 + entries->symbols.len / TRIED_ENTRIES) {
		near += is_in_range_of(ranges, pid, entries->symbols.data[i].start, NEAR);
		inside += is_in_range_of(ranges, pid, entries->symbols.data[i].start, 0);
	}
	return inside && inside * 100 >= near * LEAST_PERCENT;
}

/* 0 unless there is exactly one. */
static int32_t find_writer(const struct symtab *entries, const anonymous_ranges *ranges)
{
	int32_t writer = 0, last_tried = 0;

	vec_for_each(range, ranges) {
		if (range->pid == last_tried || range->pid == writer ||
		    !count_entries(entries, range->start, range->end))
			continue;
		last_tried = range->pid;
		if (!fits(entries, ranges, range->pid))
			continue;
		if (writer)
			return 0;
		writer = range->pid;
	}
	return writer;
}

static bool has_pid(const anonymous_ranges *ranges, int64_t pid)
{
	vec_for_each(range, ranges) {
		if (range->pid == pid)
			return true;
	}
	return false;
}

/* One that is named after a process of the capture is found by that name. */
static struct error *assign(struct stray_map *map, const anonymous_ranges *ranges)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	CLEANUP(symtab_deinit) struct symtab entries = { 0 };
	struct image *image = NULL;
	struct stat status;

	map->pid = 0;
	if (!map->path || has_pid(ranges, map->named_pid))
		return NULL;

	struct error *err = file_open_regular(map->path, &fd, &status);
	if (!err)
		err = read_perf_map(fd, &image);
	if (!err && image)
		err = image->ops->read_symbols(image, &entries);
	if (!err)
		err = error_unless_allocated(vec_sort_by_key(&entries.symbols));
	if (!err)
		map->pid = find_writer(&entries, ranges);
	image_destroy(image);
	return error_keep_fatal(err);
}

static struct error *assign_all(struct locator *locator)
{
	struct stray_maps *strays = &locator->strays;
	struct error *err = list_maps(locator);

	for (size_t i = 0; !err && !strays->is_assigned && i < strays->list.len; i++)
		err = assign(&strays->list.data[i], strays->ranges);
	strays->is_assigned = true;
	return err;
}

void search_stray_maps(struct search *search, int32_t pid)
{
	struct stray_maps *strays = &search->lookup->locator->strays;
	const char *found = NULL, *rival = NULL;

	if (search_is_over(search))
		return;
	pthread_mutex_lock(&strays->lock);
	if (strays->ranges)
		search_fail(search, assign_all(search->lookup->locator));
	for (size_t i = 0; strays->ranges && pid && i < strays->list.len; i++) {
		if (strays->list.data[i].pid == pid)
			*(found ? &rival : &found) = strays->list.data[i].path;
	}
	pthread_mutex_unlock(&strays->lock);
	if (rival)
		search_reject(search, found, VERDICT_REFUSED,
			      "%s fits the process too, and nothing tells which of them it wrote",
			      rival);
	else if (found)
		search_at(search, "%s", found);
}
