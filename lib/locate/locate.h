/*
 * From what a capture says about a piece of code to the right files for it, or to none.
 * docs/names.md has the order of the search.
 */
#pragma once

#include "archive/bundle.h"
#include "archive/bundle_writer.h"
#include "locate/lookup.h"

typedef VEC(const char *) name_list;

struct path_map {
	const char *from, *to;
};

/* Where the user says that a Windows image was loaded. */
struct given_image {
	const char *path;
	uint64_t base;
};

typedef VEC(struct given_image) given_images;

struct given_map {
	int32_t pid;
	const char *path;
};

/* All strings are borrowed; each may be NULL. */
struct locate_options {
	const char *symfs, *buildid_dir, *kallsyms, *vmlinux;
	const char *cache; /* the folder of base/disk_cache.h */
	name_list debug_dirs, source_dirs, archives;
	name_list symbol_paths; /* each a URL, a folder, or a list in the form of _NT_SYMBOL_PATH */
	VEC(struct path_map) path_maps;
	given_images pe_images;
	VEC(struct given_map) perf_maps;
	bool has_symbol_server; /* one of `symbol_paths` was given as an option */
	bool no_debuginfod;
	bool has_several_captures; /* so that binaries are worth keeping for the next */

	/*
	 * Called during a download, on any thread but on one at a
	 * time. `total` may be 0. May be NULL.
	 */
	void (*progress)(void *context, const char *name, uint64_t bytes, uint64_t total);
	void *progress_context;

	/* Told of each file that is read, on any thread. May be NULL. */
	void (*note_input)(void *context, const struct stat *file);
	void *input_context;
};

void locate_options_deinit(struct locate_options *options);

struct locator;

/* Fails if the options, which are borrowed, name something that is not there. */
struct error *locator_create(const struct locate_options *options, struct locator **ret);

/* The lookups that it filled must go first. Accepts NULL. */
void locator_destroy(struct locator *locator);

const struct locate_options *locator_options(const struct locator *locator);

/* No other thread may be using the locator meanwhile. The other functions are thread-safe. */
void locator_set_recording(struct locator *locator, const struct recording *recording);

/* Where a process has had executable memory without a file. */
struct anonymous_range {
	uint64_t start, end;
	int32_t pid;
};

typedef VEC(struct anonymous_range) anonymous_ranges;

/* Whether the options lead to perf maps, whose processes those ranges may tell. */
struct error *locator_has_perf_maps(struct locator *locator, bool *ret);

/* All of them that the capture has. They are borrowed until it ends. */
void locator_set_anonymous_ranges(struct locator *locator, const anonymous_ranges *ranges);

/* Once all lookups of a capture are gone: lets go of what served that capture alone. */
void locator_end_recording(struct locator *locator);

/* Appends those of --pe-image, and those that the bundle was made with. False if memory ran out. */
MUST_CHECK bool locator_list_given_images(const struct locator *locator, given_images *images);

/* Fills the zeroed `lookup`. `identity` is borrowed. Finding nothing is no error. */
struct error *locate(struct locator *locator, const struct code_identity *identity,
		     struct lookup *lookup);

/* Whether the recorded inode is at the recorded path here, and has the recorded build id. */
struct error *locator_confirms_id(const struct locator *locator, const struct code_identity *code,
				  bool *ret);

/* By when perf had finished, in nanoseconds since 1970; 0 if nothing tells. */
uint64_t locator_recording_end(struct locator *locator);

/* Whether locate() would do without a download. */
struct error *locate_is_at_hand(struct locator *locator, const struct code_identity *identity,
				bool *ret);

/* Fills the zeroed `lookup` from a file that the user has named, which must be readable. */
struct error *locate_given(struct locator *locator, const char *path, struct lookup *lookup);

/* Why a source file that was found is not shown. */
enum source_doubt {
	SOURCE_UNDOUBTED,
	SOURCE_UNTIED, /* nothing ties a file of this machine to the binary */
	SOURCE_NEWER,
	SOURCE_OTHER_CHECKSUM,
};

struct source_text {
	struct text contents;
	enum source_doubt doubt; /* if it is empty */
	bool is_newer;		 /* than the binary, although the user has vouched for it */
};

/*
 * The text that was compiled from the interned `path`, a Unix or Windows path that a description of
 * the lookup has. Left empty if no file is known to be that. No other thread may run.
 */
struct error *locate_source(struct lookup *lookup, const char *path, struct source_text *ret);

struct server_trouble {
	const char *protocol;
	const char *server; /* NULL for this machine's own part in the downloads */
	const char *what;   /* NULL if all went well */
};

/* How the downloads went with one party; false past the last. Once no search runs. */
bool locator_server_trouble(const struct locator *locator, size_t index,
			    struct server_trouble *ret);

/* Each tarball that was found but could not be read, as a sentence. Once no search runs. */
const name_list *locator_archive_troubles(const struct locator *locator);

/* Adds to a bundle all files of the lookup, or a note that it needs none. */
struct error *lookup_bundle_files(const struct lookup *lookup, bool is_needed,
				  struct bundle_writer *writer);

/* Adds a source file that locate_source() has found. */
struct error *lookup_bundle_source(const struct lookup *lookup, const char *path,
				   const struct text *contents, struct bundle_writer *writer);
