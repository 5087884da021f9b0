/* The files that were found for one piece of code, and how. It belongs to one thread at a time. */
#pragma once

#include "image/source.h"

enum role {
	ROLE_CODE,
	ROLE_DEBUG,	/* its separate debug file */
	ROLE_COMPANION, /* a file that the debug information refers to */
};

enum verdict {
	VERDICT_USED,
	VERDICT_ABSENT,	 /* or it has nothing to add */
	VERDICT_REFUSED, /* it is there, but is not, or may not be, the right one */
	VERDICT_DAMAGED,
	VERDICT_LACKING, /* something is lost for want of it; `path` is only its name */
};

/* One place that was tried. */
struct attempt {
	const char *path;
	enum role role;
	enum verdict verdict;
	const char *reason; /* may be NULL if it was used or absent */
};

/* What came of it, in words. */
static inline const char *attempt_outcome(const struct attempt *attempt)
{
	if (attempt->reason)
		return attempt->reason;
	return attempt->verdict == VERDICT_USED ? "used" : "not found";
}

struct found_file {
	struct image *image; /* NULL if there is none */
	const char *path;
	const struct member *member; /* if it came from a tarball, which then starts its path */
	uint64_t modified_at;	     /* 0 unless it is a file of this machine */
	uint64_t hash;		     /* of a file without a build id, if binaries are shelved */
};

/* A zeroed one stands for code of which nothing was found. It must not move once it was filled. */
struct binary {
	struct locator *locator;
	const struct wanted *wanted; /* NULL if the user named the file */
	const char *recorded_path;
	struct found_file code, debug;
	bool has_sought_debug;
	bool is_trial;	  /* nothing is downloaded for it */
	bool is_left_out; /* of its bundle, as no stack touches it */
	bool is_kernel;	  /* its offsets are run-time addresses, `slide` above the link-time ones */
	uint64_t slide;
	VEC(struct attempt) attempts;
	struct arena arena;

	bool has_prepared_names;
	struct naming naming;
	struct symtab symtab;
	const char **symbol_names; /* those worked out so far, by index in `symtab` */
	/* A PE may have a PDB for its own code and DWARF for its C library. Each may be NULL. */
	struct source_index *sources[2]; /* by enum role */
	const char *source_path;	 /* of the file that companions are sought for */
	struct companions companions;
	VEC(struct found_file) companion_files;
	source_stack scratch;
	struct arena descriptions;
};

struct description {
	bool has_address;
	uint32_t count;		      /* at least 1 */
	uint64_t address;	      /* the link-time address */
	uint64_t symbol_offset;	      /* from the start of the symbol that holds it */
	struct source_frame frames[]; /* innermost first */
};

/* The function that all others there are inlined into; NULL if it has no name. */
static inline const char *description_symbol(const struct description *description)
{
	return description->frames[description->count - 1].function;
}

/* The outermost frame of this interned name, or NULL. */
static inline const struct source_frame *description_frame_of(const struct description *description,
							      const char *function)
{
	for (uint32_t i = description->count; i--;) {
		if (description->frames[i].function == function)
			return &description->frames[i];
	}
	return NULL;
}

void binary_deinit(struct binary *binary);

/* Records an attempt, unless an equal one is there. Its strings are copied. */
struct error *binary_note(struct binary *binary, struct attempt attempt);

/* Consumes the outcome of reading `path`: only a fatal error comes back, any other is recorded. */
struct error *binary_note_error(struct binary *binary, enum role role, const char *path,
				struct error *err);

/* Puts the attempts into an order that does not depend on which address was looked up first. */
void binary_sort_attempts(struct binary *binary);

/* The link-time address of the byte that a mapping has at `offset`. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address_ret);

/* Sets `debug` if the code's own file lacks something that another has. Looks only once. */
struct error *binary_find_debug_file(struct binary *binary);

/* Loads the symbols, and opens the debug information that `naming` needs. Only the first call
 * counts. */
struct error *binary_prepare_names(struct binary *binary, const struct naming *naming);

/* After that, if it has a file: what is at `address`, until the binary is released. */
struct error *binary_describe(struct binary *binary, uint64_t address,
			      const struct description **ret);

/* The same for the whole function there: one frame, without a line. */
struct error *binary_describe_function(struct binary *binary, uint64_t address,
				       const struct description **ret);
