/* The list in a bundle that says what each file is for. docs/machines.md has the format. */
#pragma once

#include "archive/tarball.h"
#include "base/build_id.h"

#define MANIFEST_NAME "MANIFEST"
#define BUNDLED_CAPTURE "perf.data"

enum bundled_role {
	BUNDLED_CAPTURE_FILE,
	BUNDLED_CODE,
	BUNDLED_DEBUG,
	BUNDLED_COMPANION,
	BUNDLED_KALLSYMS,
	BUNDLED_SOURCE,
	BUNDLED_PLACEMENT, /* no file: what --pe-image said */
	BUNDLED_LEFT_OUT,  /* no file: it was there, but no stack touches it */
	/* No file: the capture's build id for this code is that of another file. */
	BUNDLED_WRONG_ID,
	/* No file: the hash of a file of the capture, before its dumps were dropped. */
	BUNDLED_ORIGINAL,
	BUNDLED_ROLE_COUNT,
};

struct bundled_file {
	enum bundled_role role;
	const char *member_name; /* "" if it has none */
	uint64_t hash;		 /* XXH3 of the contents */
	struct build_id build_id;
	uint64_t inode, generation; /* of the code that it serves, as recorded */
	uint64_t base;		    /* of a placement */
	const char *path;	    /* of that code, as recorded; or of the source */

	const struct member *member; /* NULL unless a bundle was read, and holds it unharmed */
};

typedef VEC(struct bundled_file) bundled_files;

void manifest_format(const bundled_files *files, struct text *out);

/* The strings of `files` point into `text`, which is changed. A harmed manifest lists none. */
struct error *manifest_parse(char *text, bundled_files *files, bool *is_unharmed_ret);

/*
 * The first file of `old` that `new` has nothing in place of, or NULL. `has_whole_stacks` says
 * that no limit has cut those of `new`.
 */
const struct bundled_file *manifest_find_lost(const bundled_files *old, const bundled_files *new,
					      bool has_whole_stacks);
