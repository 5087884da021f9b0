/* The search for a source file. Nothing can verify one, so the first that is readable is taken. */
#include "base/file.h"
#include "locate/paths.h"
#include "locate/search.h"

#define MAX_SOURCE_SIZE (64 * MIB)

/* Does nothing once `contents` has any. Empties `path`. */
static void try_source(struct text *path, struct text *contents)
{
	contents->failed |= !text_string(path);
	if (!contents->len && !contents->failed) {
		struct error *err = file_read_path(path->data, MAX_SOURCE_SIZE, contents);
		contents->failed = error_is_fatal(err);
		error_free(err);
	}
	text_clear(path);
}

/* Under each directory: the whole path, then less and less of its start. */
static void try_source_dirs(const name_list *directories, const char *path, struct text *scratch,
			    struct text *contents)
{
	for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
		vec_for_each(directory, directories) {
			text_printf(scratch, "%s/%s", *directory, tail);
			try_source(scratch, contents);
		}
	}
}

struct error *locate_source(struct binary *binary, const char *path, struct text *contents)
{
	const struct locator *locator = binary->locator;
	const struct build_id *id = &binary->code.image->build_id;
	struct text candidate = { 0 };

	struct error *err = *path ? read_bundled_source(locator, path, contents) : NULL;
	if (err || !*path || contents->len)
		return err;
	if (append_mapped_path(&candidate, locator->options, path))
		try_source(&candidate, contents);
	try_source_dirs(&locator->options->source_dirs, path, &candidate, contents);
	if (locator->options->symfs) {
		append_path_under(&candidate, locator->options->symfs, path);
		try_source(&candidate, contents);
	}
	text_puts(&candidate, path);
	try_source(&candidate, contents);

	char *copy = !contents->len && locator->debuginfod && id->size
			     ? debuginfod_download(locator->debuginfod, DOWNLOAD_SOURCE, id, path)
			     : NULL;
	if (copy) {
		text_puts(&candidate, copy);
		try_source(&candidate, contents);
	}
	free(copy);
	text_deinit(&candidate);
	return error_unless_allocated(text_string(contents));
}
