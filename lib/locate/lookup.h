/* The search for the files of one piece of code that a capture names, and what came of it. */
#pragma once

#include "base/text.h"
#include "binary/binary.h"
#include "locate/identity.h"

struct kept_source {
	const char *path;
	struct text contents;
};

/* A zeroed one has found nothing. It must not move once it was filled. */
struct lookup {
	struct locator *locator;
	const struct code_identity *identity; /* NULL if the user named the file */
	const char *recorded_path;
	/* Where that path starts, if it is of a container that still runs. */
	const char *container_root;
	struct attempt_log log;
	bool has_complete_log;

	struct binary *binary;	       /* NULL if nothing was found */
	struct found_file code, debug; /* where it found them; the images are the binary's */
	bool has_sought_debug;
	uint64_t slide; /* how far the offsets of its mappings lie above those of the file */

	bool is_kernel;	  /* its offsets are run-time addresses, `slide` above the link-time ones */
	bool is_local;	  /* it was built or installed on this machine, where it also ran */
	bool is_trial;	  /* nothing is downloaded for it */
	bool is_left_out; /* of its bundle, as no stack touches it */
	bool needs_users_word; /* nothing else keeps the file at the recorded path from serving */
	bool has_wrong_id;     /* the recorded build id is that of another file */
	struct arena descriptions;

	/* Set by lookup_retain(), as the locator may then go on to other captures. */
	uint32_t retainers;
	bool was_retained, has_left_capture;
	uint64_t recorded_at; /* see locator_recording_end() */
	VEC(struct kept_source) kept_sources;
};

/*
 * Adds an owner to a lookup from calloc(), who may keep it after its capture has ended. With
 * `keeps_sources`, it takes a copy of those in the bundle.
 */
struct error *lookup_retain(struct lookup *lookup, bool keeps_sources);

/* The last owner frees it. No other thread may run. */
void lookup_release(struct lookup *lookup);

/* For the first owner: the same, and lets go of a binary that lasts only as long as the capture. */
void lookup_release_with_capture(struct lookup *lookup);

/* No other thread may run. Leaves it zeroed. */
void lookup_deinit(struct lookup *lookup);

/* Any use of its images, and any function below, needs the lock while other threads run. */
static inline void lookup_lock(const struct lookup *lookup)
{
	if (lookup->binary)
		pthread_mutex_lock(&lookup->binary->lock);
}

static inline void lookup_unlock(const struct lookup *lookup)
{
	if (lookup->binary)
		pthread_mutex_unlock(&lookup->binary->lock);
}

/* The link-time address of the byte that a mapping has at `offset`, and the reverse. */
bool lookup_address_of(const struct lookup *lookup, uint64_t offset, uint64_t *address_ret);
bool lookup_offset_of(const struct lookup *lookup, uint64_t address, uint64_t *offset_ret);

/* Sets `debug` if the code's own file lacks something that another has. Looks only once. */
struct error *lookup_find_debug_file(struct lookup *lookup);

/* binary_prepare_names(), once the debug file was sought. Does nothing without a binary. */
struct error *lookup_prepare_names(struct lookup *lookup, const struct naming *naming);

/* After that: binary_describe(). The result lasts as long as the lookup. */
struct error *lookup_describe(struct lookup *lookup, uint64_t address, enum scope_of_name scope,
			      const struct description **ret);

/* Once all is described: adds to its log what reading the binary has shown. */
struct error *lookup_complete_log(struct lookup *lookup);

/* The file whose debug information refers to companions. */
static inline const char *lookup_referrer(const struct lookup *lookup)
{
	return lookup->binary->referrer == ROLE_CODE ? lookup->code.path : lookup->debug.path;
}
