/*
 * The contents of one piece of code: its file, its debug file, and the names that they give.
 * All mappings of equal files share one binary, whatever their paths. It belongs to the thread that
 * holds its lock.
 */
#pragma once

#include <sys/types.h>

#include "binary/attempt.h"
#include "debuginfo/source_index.h"

struct found_file {
	struct image *image; /* NULL if there is none */
	const char *path;
	const struct member *member; /* if it came from a tarball, which then starts its path */
	uint64_t modified_at;	     /* 0 unless it is a file of this machine */
	dev_t device;		     /* likewise */
	ino_t inode;
	bool is_downloaded;
};

struct line_provider {
	struct source_index *index;
	const char *path; /* of the file that it reads */
};

struct binary {
	pthread_mutex_t lock;
	struct found_file code, debug; /* where they were first found; it owns their images */
	struct attempt_log log;	       /* of damage in them, and of their companions */
	VEC(struct found_file) companion_files;

	/* For binary_cache.c. */
	uint64_t serial; /* no other binary of its cache has had it */
	uint64_t key;	 /* 0 unless it is listed there */
	uint32_t references;
	struct lookup *debug_seeker; /* that is still to look for its debug file, if any */
	struct binary *next_alike;

	bool has_prepared_names;
	struct naming naming;
	struct symtab symtab;
	const char **symbol_names; /* those worked out so far, by index in `symtab` */
	struct table declarations; /* likewise, for declare.c */
	struct symtab variables;
	bool has_read_variables;
	/*
	 * In the order in which they are asked: a PE may have a PDB for its own code and DWARF for
	 * its C library, and a Go program has DWARF for its C code only if it was linked so.
	 */
	struct line_provider providers[3];
	size_t provider_count;
	enum role referrer; /* of the file that companions are sought for */
	struct companions companions;
	struct lookup *user; /* on whose behalf they are sought */
	source_stack scratch;
};

struct description {
	bool has_address;
	uint32_t count;		      /* at least 1 */
	uint64_t address;	      /* the link-time address */
	uint64_t symbol_offset;	      /* from the start of the symbol that holds it */
	struct source_frame frames[]; /* innermost first */
};

static inline size_t description_size(size_t frame_count)
{
	return sizeof(struct description) + frame_count * sizeof(struct source_frame);
}

/* The function that all others there are inlined into. */
static inline const struct source_frame *
description_outermost(const struct description *description)
{
	return &description->frames[description->count - 1];
}

/* Takes the image of `code`, even if it fails. NULL if memory ran out. */
struct binary *binary_create(struct found_file code, struct companions companions);
void binary_destroy(struct binary *binary);

/* Takes the image of `debug`, which may be none. False if memory ran out. */
MUST_CHECK bool binary_set_debug_file(struct binary *binary, struct found_file debug);

/*
 * Loads the symbols, and opens the debug information that
 * `naming` needs. Only the first call counts.
 */
struct error *binary_prepare_names(struct binary *binary, const struct naming *naming);

/* After that: the name of one of its symbols, interned. NULL if memory ran out. */
const char *binary_display_name(const struct binary *binary, const struct symbol *symbol);

/* Fills `variables`. Only the first call counts. */
struct error *binary_read_variables(struct binary *binary);

/* After binary_prepare_names(): says which addresses, in rising order, are to be described. */
struct error *binary_look_ahead(struct binary *binary, const uint64_t *addresses, size_t count);

/* Writes to the cache now what binary_destroy() would. */
void binary_cache_answers(struct binary *binary);

enum scope_of_name {
	NAME_ADDRESS,
	NAME_FUNCTION, /* the whole function at the address: one frame, without a line */
};

/* After that: what is at `address`. The result lies in `arena`. */
struct error *binary_describe(struct binary *binary, uint64_t address, enum scope_of_name scope,
			      struct arena *arena, const struct description **ret);

/* What the compiler stored of a source file that a description names; of no kind if nothing. */
struct checksum binary_source_checksum(const struct binary *binary, const char *path);

/* After binary_prepare_names(): fills the zeroed `calls` for the function at `address`. */
struct error *binary_list_tail_calls(struct binary *binary, uint64_t address,
				     struct tail_calls *calls);

/* What its unwind tables say of the function at `address`. */
struct error *binary_bound_function(struct binary *binary, uint64_t address,
				    struct function_bounds *ret);

/* For binary_describe(): completes the declaration of the outermost frame. `symbol` may be NULL. */
struct error *binary_declare(struct binary *binary, uint64_t address, const struct symbol *symbol,
			     struct source_frame *frame);
