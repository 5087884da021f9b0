/*
 * The files anywhere under the --debug-dirs. They are listed
 * once, when a search first gets here.
 */
#include <fts.h>

#include "base/decompress.h"
#include "base/file.h"
#include "locate/search.h"

/* Unpacking every archive that lies around would take long, and only modules come compressed. */
static bool is_worth_opening(const char *path, int fd)
{
	uint8_t start[8];
	struct error *err = file_read_at(fd, start, sizeof(start), 0);

	error_free(err);
	return !err && (compression_of((struct span){ start, sizeof(start) }) == COMPRESSION_NONE ||
			strstr(path_base(path), ".ko."));
}

static struct error *list_file(struct locator *locator, const char *path)
{
	struct image *image = NULL;
	struct stat status;
	int fd = -1;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err && is_worth_opening(path, fd))
		err = image_open(fd, &image);
	file_close(fd);
	if (error_is_fatal(err))
		return err;
	error_free(err); /* Whatever it is, it may still be sought by name. */
	if (fd < 0)
		return NULL;

	struct debug_dir_file file = { arena_strdup(&locator->arena, path),
				       image ? image->build_id : (struct build_id){ 0 },
				       image && image->is_symbol_file };
	image_destroy(image);
	return error_unless_allocated(file.path && vec_push(&locator->listing, file));
}

/* Links to files are followed; links to directories, which can loop, are not. */
static struct error *list_directory(struct locator *locator, const char *directory)
{
	char *roots[] = { arena_strdup(&locator->arena, directory), NULL };
	FTS *walk =
		roots[0] ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
	struct error *err = error_unless_allocated(walk);

	for (FTSENT *entry; !err && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
			err = list_file(locator, entry->fts_path);
	}
	if (walk)
		fts_close(walk);
	return err;
}

static int by_name(const void *left, const void *right)
{
	const struct debug_dir_file *a = left, *b = right;
	int order = strcmp(path_base(a->path), path_base(b->path));

	return order ? order : strcmp(a->path, b->path);
}

struct error *make_listing(struct locator *locator)
{
	const name_list *directories = &locator->options->debug_dirs;
	struct error *err = NULL;

	pthread_mutex_lock(&locator->listing_lock);
	if (!locator->has_listing) {
		for (size_t i = 0; !err && i < directories->len; i++)
			err = list_directory(locator, directories->data[i]);
		vec_sort(&locator->listing, by_name);
		locator->has_listing = true;
	}
	pthread_mutex_unlock(&locator->listing_lock);
	return err;
}

static bool has_listing(struct search *search)
{
	if (!search_is_over(search))
		search_fail(search, make_listing(search->lookup->locator));
	return !search_is_over(search);
}

void search_listing_by_id(struct search *search)
{
	if (!search->build_id.size || !has_listing(search))
		return;
	vec_for_each(file, &search->lookup->locator->listing) {
		if (!file->is_symbol_file && build_id_matches(&file->build_id, &search->build_id))
			search_at(search, "%s", file->path);
	}
}

void search_listing_by_name(struct search *search, const char *name, bool must_be_unique)
{
	const struct locator *locator = search->lookup->locator;
	const struct debug_dir_file *first = NULL;

	if (!has_listing(search))
		return;
	vec_for_each(file, &locator->listing) {
		if (!must_be_unique || !equals(path_base(file->path), name))
			continue;
		if (first && !build_id_matches(&first->build_id, &file->build_id) &&
		    !equals(first->path, file->path)) {
			search_reject(search, first->path, VERDICT_REFUSED,
				      "%s has the same name, and nothing tells which of them ran",
				      file->path);
			return;
		}
		first = file;
	}
	vec_for_each(file, &locator->listing) {
		if (equals(path_base(file->path), name))
			search_at(search, "%s", file->path);
	}
}
