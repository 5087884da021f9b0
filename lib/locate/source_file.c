/*
 * The search for a source file. Text that differs from what was
 * compiled, or probably does, is not taken.
 */
#include <dirent.h>
#include <strings.h>

#include "base/file.h"
#include "locate/paths.h"
#include "locate/search.h"

#define MAX_SOURCE_SIZE (64 * MIB)

struct source_search {
	const struct lookup *lookup;
	struct checksum checksum;
	uint64_t built_at, recorded_at; /* at the latest; 0 if unknown */
	bool ignores_case;
	struct text path; /* of the next try */
	struct source_text *found;
	struct error *error;
};

/* What speaks for a file, if the compiler stored no checksum. */
enum source_tie {
	TIE_NONE,
	TIE_PLACE,    /* it lies where the compiler read it, and must not have changed since */
	TIE_OWN_PATH, /* likewise, and it must not have been moved there after the recording */
	TIE_USER,     /* --source-dir, which outweighs times: a fresh checkout has new ones */
	TIE_WORD,     /* of a bundle or a server */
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

static bool is_over(const struct source_search *search)
{
	return search->found->contents.len || search->error;
}

static enum source_doubt weigh_source(const struct source_search *search, enum source_tie tie,
				      uint64_t modified_at)
{
	const struct text *text = &search->found->contents;

	if (search->checksum.kind)
		return checksum_matches(&search->checksum,
					(struct span){ (const uint8_t *)text->data, text->len })
			       ? SOURCE_UNDOUBTED
			       : SOURCE_OTHER_CHECKSUM;
	if (tie >= TIE_USER)
		return SOURCE_UNDOUBTED;
	if (tie == TIE_NONE || !search->built_at)
		return SOURCE_UNTIED;
	return modified_at > search->built_at ? SOURCE_NEWER : SOURCE_UNDOUBTED;
}

/* Keeps the text that was just read, or else the gravest doubt so far. */
static void judge_source(struct source_search *search, enum source_tie tie, uint64_t modified_at)
{
	struct source_text *found = search->found;
	enum source_doubt doubt =
		found->contents.len ? weigh_source(search, tie, modified_at) : SOURCE_UNDOUBTED;

	if (doubt)
		text_clear(&found->contents);
	if (doubt > found->doubt || found->contents.len)
		found->doubt = doubt;
	found->is_newer = found->contents.len && tie == TIE_USER && !search->checksum.kind &&
			  search->built_at && modified_at > search->built_at;
}

/* mv, cp -p and tar keep the modification time, but not that of the inode. */
static uint64_t time_of_source(const struct source_search *search, enum source_tie tie,
			       const struct stat *status)
{
	uint64_t changed_at = nanoseconds_of(status->st_ctim);

	return tie == TIE_OWN_PATH && search->recorded_at && changed_at > search->recorded_at
		       ? changed_at
		       : file_modified_at(status);
}

static void read_source(struct source_search *search, enum source_tie tie)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	struct stat status;

	if (search->ignores_case)
		match_cases(search->path.data);

	struct error *err = file_open_regular(search->path.data, &fd, &status);
	if (!err)
		err = file_read_text(fd, MAX_SOURCE_SIZE, &search->found->contents);
	if (!err) {
		locator_note_input(search->lookup->locator, &status);
		judge_source(search, tie, time_of_source(search, tie, &status));
	}
	search->error = error_keep_fatal(err);
}

/* Does nothing once the search is over. Empties `path`. */
static void try_source(struct source_search *search, enum source_tie tie)
{
	if (!is_over(search) && !text_string(&search->path))
		search->error = error_no_memory();
	if (!is_over(search))
		read_source(search, tie);
	text_clear(&search->path);
}

static void try_mapped_path(struct source_search *search, const char *path)
{
	if (append_mapped_path(&search->path, search->lookup->locator->options, path))
		try_source(search, TIE_PLACE);
}

/* The whole path, then less and less of its start. That may fit a namesake, so it comes last. */
static void try_named_folders(struct source_search *search, const char *path)
{
	const struct locate_options *options = search->lookup->locator->options;

	for (const char *tail = path; tail; tail = strchr(tail + 1, '/')) {
		vec_for_each(directory, &options->source_dirs) {
			text_printf(&search->path, "%s/%s", *directory, tail);
			try_source(search, TIE_USER);
		}
	}
}

/* Debug information from elsewhere may name any file of this machine. */
static void try_own_path(struct source_search *search, const char *path)
{
	const struct lookup *lookup = search->lookup;
	const char *symfs = lookup->locator->options->symfs;
	enum source_tie tie =
		lookup->is_local && !lookup->debug.member && !lookup->debug.is_downloaded
			? TIE_OWN_PATH
			: TIE_NONE;

	if (search->ignores_case && path[1] == ':')
		path += 2; /* Wine's Z: is the root. */
	if (symfs && append_path_under(&search->path, symfs, path))
		try_source(search, TIE_PLACE);
	text_clear(&search->path);
	/* A reproducible build names its files from a folder that it does not name. */
	if (path[0] != '/' && !lookup->code.member) {
		text_printf(&search->path, "%.*s%s", directory_length(lookup->code.path),
			    lookup->code.path, path);
		try_source(search, tie);
	}
	text_puts(&search->path, path);
	try_source(search, path[0] == '/' ? tie : TIE_NONE);
}

static void try_server(struct source_search *search, const char *path)
{
	struct debuginfod *debuginfod = search->lookup->locator->debuginfod;

	if (is_over(search) || !debuginfod || !search->lookup->code.image->build_id.size)
		return;
	search->error = debuginfod_download_source(debuginfod, search->lookup, path, &search->path);
	if (search->path.len)
		try_source(search, TIE_WORD);
}

static uint64_t recording_end_of(const struct lookup *lookup)
{
	return lookup->was_retained ? lookup->recorded_at : locator_recording_end(lookup->locator);
}

/* A copy of the binary is newer than its build, and so is the capture. */
static uint64_t build_time_of(const struct lookup *lookup)
{
	uint64_t times[] = { lookup->code.modified_at, lookup->debug.modified_at,
			     recording_end_of(lookup) };
	uint64_t earliest = 0;

	for (size_t i = 0; i < ARRAY_SIZE(times); i++) {
		if (times[i] && (!earliest || times[i] < earliest))
			earliest = times[i];
	}
	return earliest;
}

struct error *locate_source(struct lookup *lookup, const char *path, struct source_text *ret)
{
	CLEANUP(text_deinit) struct text unix_path = { 0 };
	struct source_search search = { .lookup = lookup,
					.checksum = binary_source_checksum(lookup->binary, path),
					.built_at = build_time_of(lookup),
					.recorded_at = recording_end_of(lookup),
					.ignores_case = is_windows_path(path),
					.found = ret };

	text_puts(&unix_path, path);
	if (!text_string(&unix_path) || !*path)
		return error_unless_allocated(!unix_path.failed);
	for (char *backslash = unix_path.data;
	     search.ignores_case && (backslash = strchr(backslash, '\\'));)
		*backslash = '/';
	search.error = read_bundled_source(lookup, path, &ret->contents);
	judge_source(&search, TIE_WORD, 0);
	try_mapped_path(&search, unix_path.data);
	try_own_path(&search, unix_path.data);
	try_named_folders(&search, unix_path.data);
	try_server(&search, path);
	text_deinit(&search.path);
	return search.error;
}
