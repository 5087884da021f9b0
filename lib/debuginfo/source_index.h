/* Source lines and inline frames, from any kind of debug information. */
#pragma once

#include "base/intern.h"
#include "debuginfo/checksum.h"
#include "format/image.h"

/* How much is wanted of each address, and where the strings are kept. */
struct naming {
	struct string_pool *strings;
	bool demangle, inlines, lines;
	bool declarations; /* see struct declaration */
	bool call_sites;   /* see struct tail_calls */
	struct pool *pool; /* that shares the work on a large file; may be NULL */
	const char *cache; /* the folder of base/disk_cache.h; may be NULL */
};

#define MAX_LISTED_CANDIDATES 256

/* The functions that an address may belong to, where nothing tells which. It is interned. */
struct candidates {
	const char *label; /* what people are shown in place of a name */
	uint32_t count, listed;
	const char *names[]; /* sorted */
};

/* What tells a function from others of its name. It is interned, and so are its strings. */
struct declaration {
	const char *name; /* without the mark of a clone or a tier; NULL for code without one */
	const char *parameters; /* such as "(int) const"; NULL unless a mangled name has them */
	const char *file;	/* NULL unless the function is local to its source file */
	uint64_t address;	/* where it starts, if no debug information declares it; else 0 */
	uint32_t line;
	/* Like `line`, for any function. It tells none apart, as units may disagree on it. */
	uint32_t start_line;
	uint64_t is_clone; /* or a part, such as f.cold. It is this wide to leave no padding */
};

/* A function at an address. The strings are interned; each is NULL if unknown. */
struct source_frame {
	const char *function;
	const char *file;
	uint32_t line;
	bool inlined;
	const struct candidates *candidates;   /* NULL unless it is one of several */
	const struct declaration *declaration; /* NULL if its name is all that is known */
};

static inline struct declaration declaration_of(const struct source_frame *frame)
{
	return frame->declaration ? *frame->declaration
				  : (struct declaration){ .name = frame->function };
}

/* NULL if memory ran out. */
static inline const struct declaration *intern_declaration(const struct naming *naming,
							   struct declaration declaration)
{
	return intern_object(naming->strings, &declaration, sizeof(declaration));
}

/* What people are shown as its name; NULL if there is nothing to say. */
static inline const char *shown_name(const char *function, const struct candidates *candidates)
{
	return candidates ? candidates->label : function;
}

/* By their names, with NULL first. */
static inline int compare_candidates(const struct candidates *a, const struct candidates *b)
{
	int order = compare_u64(a ? a->count : 0, b ? b->count : 0);

	for (uint32_t i = 0; a && b && a != b && !order && i < a->listed; i++)
		order = compare_strings(a->names[i], b->names[i]);
	return order || !a || !b ? order : compare_strings(a->label, b->label);
}

typedef VEC(struct source_frame) source_stack;

/* Turns around the frames from index `first` on, of which there is at least one. */
static inline void source_stack_reverse(source_stack *frames, size_t first)
{
	for (size_t last = frames->len - 1; first < last; first++, last--) {
		struct source_frame kept = frames->data[first];

		frames->data[first] = frames->data[last];
		frames->data[last] = kept;
	}
}

/* The last component of a path that a compiler stored, on Unix or on Windows. */
static inline const char *source_base_name(const char *path)
{
	const char *backslash = strrchr(path, '\\');

	return path_base(backslash ? backslash + 1 : path);
}

/* A file that debug information refers to. */
struct companion {
	enum {
		COMPANION_SHARED,  /* what dwz moved out of several files */
		COMPANION_SPLIT,   /* a .dwo */
		COMPANION_PACKAGE, /* the .dwp of the binary; it has no name of its own */
	} kind;
	const char *name;
	const char *directory;	  /* that a relative name starts from; may be NULL */
	struct build_id build_id; /* if it has one */

	/* Whether a candidate is the right file. May be NULL. */
	struct error *(*check)(const struct companion *companion, struct image *candidate,
			       bool *is_right_ret);
};

/* How an index reaches other files. Whoever supplies it owns them, and outlives the index. */
struct companions {
	/* NULL if there is none. */
	struct error *(*find)(struct companions *companions, const struct companion *wanted,
			      struct image **ret);

	/* Says that something is lost for lack of `what`. */
	struct error *(*miss)(struct companions *companions, const char *what);
};

/* A jump by which a function hands its return address on to another. */
struct tail_call {
	uint64_t address;
	bool is_after_jump; /* else the jump starts there */
};

struct tail_calls {
	uint64_t entry;	  /* of the function; 0 if none is known */
	bool is_complete; /* its compiler says that it has listed all */
	VEC(struct tail_call) list;
};

struct source_query {
	uint64_t address;
	bool names_outermost;
};

/* It belongs to one thread at a time, together with its image. */
struct source_index {
	/*
	 * Appends the frames at `address`, innermost first; none if it knows nothing. The outermost
	 * is the one that is not inlined. It gets a function only if `names_outermost`.
	 * Its declaration has no name.
	 */
	struct error *(*look_up)(struct source_index *index, uint64_t address, bool names_outermost,
				 source_stack *frames);

	/* Of a file that look_up() has named, by its interned path. May be NULL. */
	struct checksum (*checksum_of)(struct source_index *index, const char *path);

	/* Fills the zeroed `calls` for the function at `address`. May be NULL. */
	struct error *(*list_tail_calls)(struct source_index *index, uint64_t address,
					 struct tail_calls *calls);

	/* Is told, by rising address, what look_up() will soon be asked. May be NULL. */
	struct error *(*look_ahead)(struct source_index *index, const struct source_query *queries,
				    size_t count);

	/*
	 * Another index with the same answers, for another thread; NULL if it cannot give one. It
	 * must be destroyed first. May be NULL.
	 */
	struct error *(*fork)(struct source_index *index, struct source_index **ret);

	/* For a fork: a number that the addresses share for which it reads the same part. */
	uint64_t (*unit_of)(struct source_index *index, uint64_t address);

	/* Writes to the cache now what destroy() would. May be NULL. */
	void (*cache_answers)(struct source_index *index);
	void (*destroy)(struct source_index *index);

	/* With fork(): what its answers come from, unless reading shows that it needs more. */
	const struct image *files[2];
	bool needs_other_files;
};

/* For an image that has_source_info(). The arguments are borrowed. */
struct error *source_index_open(struct image *image, const struct naming *naming,
				struct companions *companions, struct source_index **ret);
