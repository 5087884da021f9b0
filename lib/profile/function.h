/*
 * A function of a profile: all its inlined copies, parts, clones and tiers, in any build of its
 * image. Code without a name is divided into functions too.
 */
#pragma once

#include "base/text.h"
#include "debuginfo/source_index.h"

/* Stands for the perf maps of a generated function that several processes have. */
#define JIT_DSO "[jit]"

/* What tells code without a name apart. */
enum unnamed_code {
	UNNAMED_BY_IMAGE,
	UNNAMED_BY_FUNCTION, /* as its unwind tables bound it */
	UNNAMED_BY_ADDRESS,
};

struct function_options {
	enum unnamed_code unnamed;
	bool merges_templates;
};

/* Its strings are interned. */
struct function {
	struct declaration declaration;	     /* without a name, the address is all that it has */
	const struct candidates *candidates; /* NULL unless it is one of several */
	const char *image;		     /* the name of its image, without a version */
	const char *module_name; /* the same as people know it; a path if another has that name */

	/* What people read: its name, then what tells it from its namesakes in the image. */
	const char *label;
	uint32_t name_length; /* of the label, without a file or an address after it */

	uint32_t rank;	/* among those namesakes, from 1; 0 if it has none */
	bool has_twin;	/* one before it has its parameters and the name of its file too */
	uint32_t index; /* in its profile; it differs from run to run */
	bool has_namesake_elsewhere;
	bool is_in_several_maps;
};

/* By name, with unnamed code last. The same in every run. */
int compare_functions(const struct function *a, const struct function *b);

/* Appends "[libc.so.6]" or, unless `address` is 0, "[libc.so.6+0x1234]". */
void append_unnamed_label(struct text *label, const char *dso, uint64_t address);

struct profile;

/* For profile_finish(): sets the functions of a profile and of its locations. */
MUST_CHECK bool identify_functions(struct profile *profile, struct function_options options);

/* For that: sets the labels and ranks of all functions of one name in one image. */
MUST_CHECK bool label_namesakes(struct string_pool *strings, struct function *const *functions,
				size_t count);
