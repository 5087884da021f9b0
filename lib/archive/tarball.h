/*
 * The files in a tarball. They are unpacked into temporary files without a name: the name of a
 * member never reaches the file system, and symbolic links and devices are ignored.
 */
#pragma once

#include "archive/unpacker.h"
#include "base/arena.h"
#include "base/spool.h"
#include "base/table.h"

/* How much of a file tarball_recognize() wants to see. */
#define TARBALL_START_SIZE 512

struct member {
	const char *name;
	struct file_part contents;
	uint64_t modified_at; /* in nanoseconds since 1970 */
};

enum member_use {
	MEMBER_SKIPPED,
	MEMBER_KEPT,
	MEMBER_KEPT_ALONE, /* it fills a file of its own, and may have any size */
};

/* A zeroed one is empty. Once it is read, any thread may use it. */
struct tarball {
	VEC(const struct member *) members;
	const char *damage; /* why it ends early, if it does; its last member may then be cut */

	struct table by_name;
	VEC(int) fds;
	struct arena arena;
};

/* Whether a file that starts so is a tarball, or is compressed with bzip2 as perf's are. */
bool tarball_recognize(struct span start);

/* Call tarball_deinit() even after an error. */
struct error *tarball_read(struct tarball *tarball, struct unpacker *unpacker,
			   enum member_use (*use_of)(const char *name));
void tarball_deinit(struct tarball *tarball);

/* The first of that name, or NULL. */
const struct member *tarball_find(const struct tarball *tarball, const char *name);
