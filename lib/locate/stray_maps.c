/*
 * A capture does not say which pid a process had in its container. But the addresses in a perf map
 * are random, so they show which process wrote it.
 */
#include <dirent.h>
#include <fnmatch.h>

#include "base/sorted.h"
#include "locate/search.h"

#define MAP_PREFIX "perf-"
#define MAP_PATTERN MAP_PREFIX "[0-9]*.map"

void stray_maps_deinit(struct stray_maps *strays)
{
	vec_for_each(map, &strays->list)
		free(map->path);
	vec_free(&strays->list);
	pthread_mutex_destroy(&strays->lock);
}

static bool add_if_map(struct stray_maps *strays, const char *path)
{
	if (fnmatch(MAP_PATTERN, path_base(path), 0) != 0)
		return true;
	return vec_push(&strays->list, (struct stray_map){ 0 }) &&
	       (vec_last(&strays->list)->path = strdup(path));
}

static bool add_maps_of_root(struct stray_maps *strays, const char *root)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	struct dirent **entries = NULL;
	bool allocated = true;

	text_printf(&path, "%s/tmp/", root);

	size_t length = path.len;
	int count = text_string(&path) ? scandir(path.data, &entries, NULL, alphasort) : 0;
	for (int i = 0; i < count; i++) {
		path.len = length;
		text_puts(&path, entries[i]->d_name);
		allocated = allocated && text_string(&path) && add_if_map(strays, path.data);
		free(entries[i]);
	}
	free(entries);
	return allocated && !path.failed;
}

static struct error *list_maps(struct locator *locator)
{
	struct stray_maps *strays = &locator->strays;
	struct error *err = strays->is_listed ? NULL : make_listing(locator);

	if (err || strays->is_listed)
		return err;
	strays->is_listed = true;
	vec_for_each(file, &locator->listing) {
		if (!add_if_map(strays, file->path))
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

/* 0 unless there is exactly one. */
static int32_t find_writer(const struct symtab *entries, const anonymous_ranges *ranges)
{
	int32_t writer = 0;

	vec_for_each(range, ranges) {
		size_t rank = vec_rank(&entries->symbols, range->end - 1);

		if (!rank || entries->symbols.data[rank - 1].start < range->start)
			continue;
		if (writer && writer != range->pid)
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
	if (!map->path ||
	    has_pid(ranges, strtoll(path_base(map->path) + strlen(MAP_PREFIX), NULL, 10)))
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
