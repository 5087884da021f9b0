/* What the files of this layer share. */
#pragma once

#include <sys/stat.h>

#include "image/kallsyms.h"
#include "locate/locate.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define TOOK_ITS_PLACE "it took the place of the file that ran during the recording"

/* A file somewhere under a --debug-dir. */
struct listed_file {
	const char *path;
	struct build_id build_id;
};

/* One of `list` and `error` is set. */
struct known_kallsyms {
	char *key;
	struct kallsyms *list;
	struct error *error;
	bool is_in_use; /* by the current capture */
};

/* What `perf archive` writes. */
struct perf_archive {
	const char *path;
	struct tarball tarball;
	bool is_stale; /* it was lying there before the capture, so its paths prove nothing */
	VEC(struct archived_file) files;
};

struct locator {
	const struct locate_options *options;
	struct recording recording;
	const char *cache; /* perf's, by build id; NULL if there is none */
	struct kallsyms *given_kallsyms;
	struct debuginfod *debuginfod; /* NULL if it is not to be asked */

	pthread_mutex_t listing_lock;
	bool has_listing;
	VEC(struct listed_file) listing; /* by name, then by path */
	struct arena arena;

	pthread_mutex_t kallsyms_lock;
	VEC(struct known_kallsyms) kallsyms;

	pthread_mutex_t archive_lock;
	VEC(struct perf_archive)
	archives; /* those that were given, then the one beside the capture */
	bool has_sought_archive;
	name_list archive_troubles;
	struct arena archive_arena;

	pthread_mutex_t shelf_lock;
	VEC(struct binary *) shelf;
};

struct candidate {
	const char *path;
	const struct member *member;
	int fd;
	struct stat status;
	struct image *image;
	bool is_at_recorded_path; /* on this machine, so that nobody has vouched for it */
};

/*
 * Tries one place after another, and records each. Once a file is found or memory has run out, the
 * remaining tries do nothing, so that a search reads as the plain list of its places.
 */
struct search {
	struct binary *binary;
	enum role role;
	struct build_id build_id; /* that the file must have, if any */
	struct build_id wrong_id; /* that it must not have: perf took it from a later file */

	/* Each may be NULL. `open` reads a file of no binary format. */
	struct error *(*open)(const struct candidate *candidate, struct image **ret);
	bool (*accepts)(struct search *search, const struct candidate *candidate);

	struct found_file found;
	bool has_refused; /* any file so far */
	struct error *error;
};

static inline bool search_is_over(const struct search *search)
{
	return search->found.image || search->error;
}

/* search.c */

/* The first error stays. Accepts NULL. */
void search_fail(struct search *search, struct error *err);

/* For `accepts`: records why not, and returns false. */
bool search_reject(struct search *search, const char *path, enum verdict verdict,
		   const char *format, ...) PRINTF_LIKE(4, 5);

/* Takes the candidate's image as the one that was sought: at once, or if it passes. */
void search_take(struct search *search, const struct candidate *candidate);
void search_judge(struct search *search, const struct candidate *candidate);

/* Hands over the result. */
struct error *search_end(struct search *search, struct found_file *ret);

void search_at(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* With `root` as the root directory, also for symbolic links. Does nothing if it is NULL. */
void search_under(struct search *search, const char *root, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* A path of the recorded machine: through --path-map, and under --symfs. */
void search_recorded(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* A member of the tarball at `path`. */
void search_member(struct search *search, const char *path, const struct member *member);

/* bundled.c */

enum bundled_role bundled_role_of(enum role role);

/* How a bundle lists the binary's file in this role. */
struct bundled_file bundled_entry_for(const struct binary *binary, enum bundled_role role);

/* The next file after `previous`, or the first, that the bundle has in this role for the binary. */
const struct bundled_file *next_bundled(const struct binary *binary, enum bundled_role role,
					const struct bundled_file *previous);

/* Those in the role of the search, whose name ends in `suffix`. */
void search_bundle(struct search *search, const char *suffix);

/* Leaves `contents` empty if the bundle lacks it. */
struct error *read_bundled_source(const struct locator *locator, const char *path,
				  struct text *contents);

/* embedded.c: the symbols that simpleperf puts into its captures. */

void search_embedded(struct search *search);

/* perf_archive.c */

/* Reads those of --archive. */
struct error *perf_archives_open(struct locator *locator);

/* Closes all but the first `kept`. */
void perf_archives_close(struct locator *locator, size_t kept);

/* With the build id, or else as the only one of `path`. Sets `archive_path_ret`. NULL if none is.
 */
const struct member *find_archived(struct search *search, const struct build_id *id,
				   const char *path, const char *name,
				   const char **archive_path_ret);

/* The file with this name in the entry for the search's build id, or else for the recorded path. */
void search_archives(struct search *search, const char *name);

/* shelf.c */

/* May replace a binary that was just located. */
struct error *shelf_exchange(struct binary **binary);
void shelf_clear(struct locator *locator);

/* by_id.c. Each does nothing without a build id. */

/* In the .build-id trees. `suffix` is "" or ".debug". */
void search_build_id_trees(struct search *search, const char *suffix);

/* The file with this name in the entry of perf's cache. */
void search_cache(struct search *search, const char *name);

/* Appends the path of that file. */
void append_cache_path(struct text *path, const char *cache, const struct build_id *id,
		       const char *name);

/* listing.c: the files anywhere under the --debug-dirs. */

void search_listing_by_id(struct search *search);

/* If the search cannot tell the right file from a wrong one, pass `must_be_unique`. */
void search_listing_by_name(struct search *search, const char *name, bool must_be_unique);

/* debuginfod.c */

enum download {
	DOWNLOAD_EXECUTABLE,
	DOWNLOAD_DEBUG_FILE,
	DOWNLOAD_SOURCE
};

struct error *debuginfod_create(const struct locate_options *options, struct debuginfod **ret);
void debuginfod_destroy(struct debuginfod *debuginfod);

/* The local copy, to be freed; NULL if there is none. For a source, `name` is its path. */
char *debuginfod_download(struct debuginfod *debuginfod, enum download what,
			  const struct build_id *id, const char *name);

void search_debuginfod(struct search *search, enum download what);

/* trust.c */

/* Whether a file without a recorded build id may be taken for the one that ran. */
bool is_unchanged_since_recording(struct search *search, const struct wanted *wanted,
				  const struct candidate *candidate);

/* Whether it is the recorded inode, whatever was written to it since. */
bool is_recorded_inode(const struct wanted *wanted, const struct candidate *candidate);

/* Whether the file took the place of the recorded one while perf ran, and so gave its id to it. */
bool replaced_the_recorded_file(const struct recording *recording, const struct wanted *wanted,
				const struct candidate *candidate);

/* The searches themselves. */

struct error *locate_file(const struct wanted *wanted, struct binary *binary);
struct error *locate_kernel(struct binary *binary);
struct error *locate_module(const struct wanted *wanted, struct binary *binary);
struct error *locate_vdso(const struct wanted *wanted, struct binary *binary);
struct error *locate_jit(const struct wanted *wanted, struct binary *binary);

/* Does nothing unless the binary is a PE that names a PDB. */
void search_pdb(struct search *search);

struct error *find_companion(struct companions *companions, const struct companion *wanted,
			     struct image **ret);
struct error *miss_companion(struct companions *companions, const char *what);

/* `path` may be a pipe. */
struct error *read_kallsyms(const char *path, struct kallsyms **ret);

/* Keeps the lists that are in use for one more capture, or none. */
void forget_kallsyms(struct locator *locator, bool keeps_used);
