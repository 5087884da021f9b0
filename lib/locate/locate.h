/*
 * From what a capture says about a piece of code to the right files for it, or to none.
 * docs/names.md has the order of the search.
 */
#pragma once

#include "archive/bundle.h"
#include "archive/packer.h"
#include "base/symbol_list.h"
#include "locate/binary.h"

#define KERNEL_PATH "[kernel.kallsyms]"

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

/* All strings are borrowed; each may be NULL. */
struct locate_options {
	const char *symfs, *buildid_dir, *kallsyms, *vmlinux;
	name_list debug_dirs, source_dirs, archives;
	VEC(struct path_map) path_maps;
	given_images pe_images;
	bool no_debuginfod;
	bool has_several_captures; /* so that binaries are worth keeping for the next */

	/* Called during a download, on any thread but on one at a time. `total` may be 0. May be
	 * NULL. */
	void (*progress)(void *context, const char *name, uint64_t bytes, uint64_t total);
	void *progress_context;
};

void locate_options_deinit(struct locate_options *options);

/* Where and when the capture was made. Members are zero where it is silent; strings are borrowed.
 */
struct recording {
	bool is_live; /* it is going on here and now, so this machine's files are the right ones */
	const char *hostname;
	const char *arch_name;
	const char *path, *directory; /* of the capture; the latter is NULL for standard input */
	const struct bundle *bundle;
	const symbol_lists *symbol_lists;
	uint64_t written_at; /* in nanoseconds since 1970 */
	uint64_t duration;

	struct build_id kernel_id;
	const char *release;
	const char *reference_symbol; /* of the kernel, such as _text */
	uint64_t reference_address;
};

enum code_kind {
	CODE_FILE,
	CODE_VDSO,
	CODE_KERNEL,
	CODE_MODULE,
	CODE_ANONYMOUS,
	CODE_JITTED,   /* anonymous, and described by a jitdump */
	CODE_FILELESS, /* nothing to look for */
};

struct wanted {
	enum code_kind kind;
	const char *path;	    /* for anonymous code, that of its perf map */
	const char *inherited_path; /* the perf map of the process that it was forked from */
	const char *jitdump_path;
	struct build_id build_id;
	bool id_is_certain; /* it was taken when the file was mapped, not from the path afterwards
			     */
	bool is_given;	    /* the user named the file, on this machine */
	struct file_identity file;
	uint64_t mapped_for; /* from its first mapping to the last sample, in nanoseconds; 0 if
				unknown */
	uint64_t start, end, file_offset; /* of its first mapping */
};

static inline bool is_kernel_code(enum code_kind kind)
{
	return kind == CODE_KERNEL || kind == CODE_MODULE;
}

static inline bool is_anonymous_code(enum code_kind kind)
{
	return kind == CODE_ANONYMOUS || kind == CODE_JITTED;
}

struct locator;

/* Fails if the options, which are borrowed, name something that is not there. */
struct error *locator_create(const struct locate_options *options, struct locator **ret);

/* The binaries that it filled must go first. Accepts NULL. */
void locator_destroy(struct locator *locator);

const struct locate_options *locator_options(const struct locator *locator);

/* No other thread may be using the locator meanwhile. The other functions are thread-safe. */
void locator_set_recording(struct locator *locator, const struct recording *recording);

/* Once all binaries of a capture are released: lets go of what served that capture alone. */
void locator_end_recording(struct locator *locator);

/* Appends those of --pe-image, and those that the bundle was made with. False if memory ran out. */
MUST_CHECK bool locator_list_given_images(const struct locator *locator, given_images *images);

/*
 * Fills the zeroed `*binary`, which is on the heap; or replaces it by one that an earlier capture
 * has loaded from an equal file. `wanted` is borrowed. Finding nothing is no error.
 */
struct error *locate(struct locator *locator, const struct wanted *wanted, struct binary **binary);

/* Whether locate() would do without a download. */
struct error *locate_is_at_hand(struct locator *locator, const struct wanted *wanted, bool *ret);

/* Frees such a binary, or shelves it for later captures. No other thread may run. */
void binary_release(struct binary *binary);

/* Fills the zeroed `binary` from a file that the user has named, which must be readable. */
struct error *locate_given(struct locator *locator, const char *path, struct binary *binary);

struct source_text {
	struct text contents;
	uint64_t modified_at; /* 0 unless it is a file of this machine */
};

/* A source file of `binary`, under a Unix or Windows path. Left empty if it is not found. */
struct error *locate_source(struct binary *binary, const char *path, struct source_text *ret);

/* Why the debuginfod servers did not answer, if they did not; else NULL. Once no search runs. */
const char *locator_server_trouble(const struct locator *locator);

/* Each tarball that was found but could not be read, as a sentence. Once no search runs. */
const name_list *locator_archive_troubles(const struct locator *locator);

/* Adds to a bundle all files of the binary, or a note that it needs none. */
struct error *binary_pack(const struct binary *binary, bool is_needed, struct packer *packer);

/* Adds a source file of the binary, if it is found. */
struct error *binary_pack_source(struct binary *binary, const char *path, struct packer *packer);
