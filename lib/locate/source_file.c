/* The search for a source file. The first that is readable is taken, unchecked. */
#include <dirent.h>
#include <strings.h>

#include "base/file.h"
#include "locate/paths.h"
#include "locate/search.h"

#define MAX_SOURCE_SIZE (64 * MIB)

struct source_search {
	const struct locate_options *options;
	struct source_text *found;
	struct text path; /* of the next try */
	bool ignores_case;
};

/* Gives the component from `start` to `end` the case of an entry of its directory. */
static void match_case(char *path, size_t start, size_t end)
{
	char *directory = start ? strndup(path, start) : strdup(".");
	struct dirent **entries = NULL;
	int count = directory ? scandir(directory, &entries, NULL, alphasort) : 0;

	while (count > 0) {
		struct dirent *entry = entries[--count];

		if (strlen(entry->d_name) == end - start &&
		    !strncasecmp(entry->d_name, path + start, end - start))
			memcpy(path + start, entry->d_name, end - start);
		free(entry);
	}
	free(entries);
	free(directory);
}

static void match_cases(char *path)
{
	for (size_t start = 0, end; path[start]; start = end + (path[end] == '/')) {
		struct stat status;

		end = start + strcspn(path + start, "/");

		char kept = path[end];
		path[end] = '\0';
		if (end > start && stat(path, &status) != 0)
			match_case(path, start, end);
		path[end] = kept;
	}
}

/* Does nothing once a file was found. Empties `path`. */
static void try_source(struct source_search *search)
{
	struct text *contents = &search->found->contents;
	struct stat status;

	contents->failed |= !text_string(&search->path);
	if (!contents->len && !contents->failed) {
		if (search->ignores_case)
			match_cases(search->path.data);

		struct error *err = file_read_path(search->path.data, MAX_SOURCE_SIZE, contents);
		contents->failed = error_is_fatal(err);
		if (!err && stat(search->path.data, &status) == 0)
			search->found->modified_at = file_modified_at(&status);
		error_free(err);
	}
	text_clear(&search->path);
}

/* Under each --source-dir: the whole path, then less and less of its start. */
static void try_places(struct source_search *search, const char *path)
{
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
		vec_for_each(directory, &search->options->source_dirs) {
			text_printf(&search->path, "%s/%s", *directory, tail);
			try_source(search);
		}
	}
	if (search->ignores_case && path[1] == ':')
		path += 2; /* Wine's Z: is the root. */
	if (search->options->symfs &&
	    append_path_under(&search->path, search->options->symfs, path))
		try_source(search);
	text_clear(&search->path);
	text_puts(&search->path, path);
	try_source(search);
}

static void try_server(struct source_search *search, const struct binary *binary, const char *path)
{
	struct debuginfod *debuginfod = binary->locator->debuginfod;
	const struct build_id *id = &binary->code.image->build_id;
	char *copy = !search->found->contents.len && debuginfod && id->size
			     ? debuginfod_download(debuginfod, DOWNLOAD_SOURCE, id, path)
			     : NULL;

	if (!copy)
		return;
	text_puts(&search->path, copy);
	try_source(search);
	search->found->modified_at = 0;
	free(copy);
}

struct error *locate_source(struct binary *binary, const char *path, struct source_text *ret)
{
	struct error *err =
		*path ? read_bundled_source(binary->locator, path, &ret->contents) : NULL;

	if (err || !*path || ret->contents.len)
		return err;

	struct source_search search = {
		binary->locator->options, ret, { 0 }, is_windows_path(path)
	};
	char *with_slashes = strdup(path);
	if (!with_slashes)
		return error_no_memory();
	for (char *backslash = with_slashes;
	     search.ignores_case && (backslash = strchr(backslash, '\\'));)
		*backslash = '/';
	if (append_mapped_path(&search.path, search.options, with_slashes))
		try_source(&search);
	try_places(&search, with_slashes);
	try_server(&search, binary, path);
	free(with_slashes);
	text_deinit(&search.path);
	return error_unless_allocated(text_string(&ret->contents));
}
