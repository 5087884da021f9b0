/* What the files of this layer share. */
#pragma once

#include <sys/stat.h>

#include "format/kernel/kallsyms.h"
#include "locate/binary_cache.h"
#include "locate/evidence.h"
#include "locate/locate.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

/* A file somewhere under a --debug-dir. */
struct debug_dir_file {
	const char *path;
	struct build_id build_id;
	bool is_symbol_file; /* which only search_symbol_file() takes */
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
	enum provenance provenance;
	VEC(struct archived_file) files;
};

struct stray_map {
	char *path;
	int64_t named_pid;
	int32_t pid; /* of the capture's process that wrote it; 0 if nothing tells */
};

/* The perf maps that the options lead to. One from a container has the pid that it had there. */
struct stray_maps {
	pthread_mutex_t lock;
	VEC(struct stray_map) list;
	bool is_listed, is_assigned;
	const anonymous_ranges *ranges; /* NULL until the capture has shown all */
};

struct locator {
	const struct locate_options *options;
	struct recording recording;
	const char *cache; /* perf's, by build id; NULL if there is none */
	struct kallsyms *given_kallsyms;
	struct debuginfod *debuginfod;	     /* NULL if it is not to be asked */
	struct symbol_stores *symbol_stores; /* likewise */

	pthread_mutex_t listing_lock;
	bool has_listing;
	VEC(struct debug_dir_file) listing; /* by name, then by path */
	struct arena arena;

	pthread_mutex_t kallsyms_lock;
	VEC(struct known_kallsyms) kallsyms;

	pthread_mutex_t archive_lock;
	VEC(struct perf_archive)
	archives; /* those that were given, then the one beside the capture */
	bool has_sought_archive;
	name_list archive_troubles;
	struct arena archive_arena;

	pthread_mutex_t inherited_lock;
	struct table inherited_maps; /* by the identity of the parent's code */
	struct stray_maps strays;

	pthread_mutex_t clocks_lock;
	bool has_clocks;
	struct host_clocks clocks;
	bool has_tried_perf_clock;
	struct clock_reading perf_clock;

	struct binary_cache binaries;
};

struct candidate {
	const char *path;
	const struct member *member;
	int fd;
	struct stat status;
	struct image *image;
	enum provenance provenance;
};

/*
 * Tries one place after another, and records each. Once a file is found or memory has run out, the
 * remaining tries do nothing, so that a search reads as the plain list of its places.
 */
struct search {
	struct lookup *lookup;
	enum role role;
	struct build_id build_id; /* that the file must have, if any */
	struct build_id wrong_id; /* that it must not have: perf took it from a later file */

	/* The user has said which file it is, so no time can speak against it. */
	bool is_vouched_for;
	uint64_t mapped_offset; /* which tells the member of a zip file */

	/* Each may be NULL. `open` reads a file of no binary format. */
	struct error *(*open)(const struct candidate *candidate, struct image **ret);
	bool (*accepts)(struct search *search, const struct candidate *candidate);

	struct found_file found;
	enum provenance provenance; /* of that file */
	uint64_t shift;		    /* likewise; see struct fit */
	bool is_recorded_inode;	    /* likewise */
	bool has_refused;	    /* any file so far */
	struct error *error;
};

static inline bool search_is_over(const struct search *search)
{
	return search->found.image || search->error;
}

/* Companions belong to the binary, which other lookups share. */
static inline struct attempt_log *search_log(const struct search *search)
{
	return search->role == ROLE_COMPANION ? &search->lookup->binary->log : &search->lookup->log;
}

/* The root of the recorded machine's files, if that is not this machine's own; else NULL. */
static inline const char *search_root(const struct search *search)
{
	const char *symfs = search->lookup->locator->options->symfs;

	return symfs ? symfs : search->lookup->container_root;
}

/* locate.c */

struct wall_clock locator_clock(struct locator *locator);

/* The same, but more exact if it matters whether `file` was written before `code` was mapped. */
struct wall_clock locator_clock_for(struct locator *locator, const struct code_identity *code,
				    const struct file_facts *file);
void locator_note_input(const struct locator *locator, const struct stat *file);

/* file_facts.c */

struct file_facts facts_of(const struct locator *locator, const struct candidate *candidate);

/* When the entry of perf's cache that holds `path` was made; 0 if it is not there. */
uint64_t cache_entry_made_at(const char *path);

/* recorded_id.c */

/* Without the mark that the kernel adds to the path of an unlinked file. NULL if memory ran out. */
const char *path_before_deletion(const char *path, struct arena *arena);

/* Sets `has_wrong_id`. */
struct error *check_recorded_id(struct lookup *lookup);

/* search.c */

/* The first error stays. Accepts NULL. */
void search_fail(struct search *search, struct error *err);

/* Consumes the outcome of reading `path`, and records it. Accepts NULL. */
void search_note_error(struct search *search, const char *path, struct error *err);

/* For `accepts`: records why not, and returns false. */
bool search_reject(struct search *search, const char *path, enum verdict verdict,
		   const char *format, ...) PRINTF_LIKE(4, 5);

/* Takes the candidate's image as the one that was sought: at once, or if it passes. */
void search_take(struct search *search, const struct candidate *candidate);
void search_judge(struct search *search, const struct candidate *candidate);

/* Hands over the result. */
struct error *search_end(struct search *search, struct found_file *ret);

void search_at(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* A file that nobody has named, but that lies beside the capture. */
void search_beside_capture(struct search *search, const char *name);

/* With `root` as the root directory, also for symbolic links. Does nothing if it is NULL. */
void search_under(struct search *search, const char *root, const char *format, ...)
	PRINTF_LIKE(3, 4);

/* A file of this machine that only the evidence can speak for. */
void search_in_place(struct search *search, const char *path);

/* A path of the recorded machine: through --path-map, and under --symfs or in its container. */
void search_recorded(struct search *search, const char *format, ...) PRINTF_LIKE(2, 3);

/* A member of the tarball at `path`. */
void search_member(struct search *search, const char *path, const struct member *member,
		   enum provenance provenance);

/* bundled.c */

enum bundled_role bundled_role_of(enum role role);

/* How a bundle lists the binary's file in this role. */
struct bundled_file bundled_entry_for(const struct lookup *lookup, enum bundled_role role);

/* The next file after `previous`, or the first, that the bundle has in this role for the binary. */
const struct bundled_file *next_bundled(const struct lookup *lookup, enum bundled_role role,
					const struct bundled_file *previous);

/* Those in the role of the search, whose name ends in `suffix`. */
void search_bundle(struct search *search, const char *suffix);

/* Leaves `contents` empty if the bundle lacks it. */
struct error *read_bundled_source(const struct lookup *lookup, const char *path,
				  struct text *contents);

/* Copies all that the bundle has for the lookup into its `kept_sources`. */
struct error *keep_bundled_sources(struct lookup *lookup);

/* embedded.c: the symbols that simpleperf puts into its captures. */

void search_embedded(struct search *search);

/* perf_archive.c */

/* Reads those of --archive. */
struct error *perf_archives_open(struct locator *locator);

/* Closes all but the first `kept`. */
void perf_archives_close(struct locator *locator, size_t kept);

/* With the build id, or else as the only one of `path`. NULL if none is. */
const struct member *find_archived(struct search *search, const struct build_id *id,
				   const char *path, const char *name,
				   const struct perf_archive **archive_ret);

/* The file with this name in the entry for the search's build id, or else for the recorded path. */
void search_archives(struct search *search, const char *name);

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

/* Afterwards the `listing` of the locator no longer changes. */
struct error *make_listing(struct locator *locator);

/* If the search cannot tell the right file from a wrong one, pass `must_be_unique`. */
void search_listing_by_name(struct search *search, const char *name, bool must_be_unique);

/* stray_maps.c */

void stray_maps_deinit(struct stray_maps *strays);

/* The one map with entries in the process's anonymous code, if it has none in any other's. */
void search_stray_maps(struct search *search, int32_t pid);

/* jit_file.c */

struct error *read_perf_map(int fd, struct image **ret);

/* debuginfod.c */

enum download_kind {
	DOWNLOAD_EXECUTABLE,
	DOWNLOAD_DEBUG_FILE,
};

struct error *debuginfod_create(const struct locate_options *options, struct debuginfod **ret);
void debuginfod_destroy(struct debuginfod *debuginfod);

/* Appends the path of the local copy of a source, if a server has it. */
struct error *debuginfod_download_source(struct debuginfod *debuginfod, const struct lookup *lookup,
					 const char *name, struct text *path);

void search_debuginfod(struct search *search, enum download_kind what);

/* symbol_store.c: see its own header for the searches. */

struct error *symbol_stores_create(const struct locate_options *options,
				   struct symbol_stores **ret);
void symbol_stores_destroy(struct symbol_stores *stores);

/* Each accepts NULL, and returns that. */
const struct downloader *symbol_stores_downloader(const struct symbol_stores *stores);
const struct downloader *debuginfod_downloader(const struct debuginfod *debuginfod);

/* The searches themselves. */

struct error *locate_file(struct lookup *lookup);
struct error *locate_debug_file(struct lookup *lookup);
struct error *locate_kernel(struct lookup *lookup);
struct error *locate_module(struct lookup *lookup);
struct error *locate_vdso(struct lookup *lookup);
struct error *locate_jit(struct lookup *lookup);

/* For a forked process without a perf map: gives it the binary that all such children share. */
struct error *locate_inherited_map(struct lookup *lookup);
void forget_inherited_maps(struct locator *locator);

/* Does nothing unless the binary is a PE that names a PDB. */
void search_pdb(struct search *search);

/* For a PE that names none: its unstripped twin or its debug file, in the symbol stores. */
void search_pe_by_key(struct search *search);

/* For either kind of binary: a Breakpad file, in the --debug-dirs and the symbol stores. */
void search_symbol_file(struct search *search);

struct error *find_companion(struct companions *companions, const struct companion *wanted,
			     struct image **ret);
struct error *miss_companion(struct companions *companions, const char *what);

/* `path` may be a pipe. */
struct error *read_kallsyms(const struct locator *locator, const char *path, struct kallsyms **ret);

/* The same for that of the running kernel, which the cache may have. */
struct error *read_host_kallsyms(const struct locator *locator, struct kallsyms **ret);

#define KALLSYMS_LIMIT (256 * MIB)

/* Keeps the lists that are in use for one more capture, or none. */
void forget_kallsyms(struct locator *locator, bool keeps_used);
