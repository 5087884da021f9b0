/*
 * Gives one binary to all lookups that have found equal files, in one capture or in several.
 * It stands behind the evidence: each lookup finds and accepts its own files first.
 */
#pragma once

#include <stdatomic.h>

#include "base/table.h"
#include "locate/lookup.h"

struct binary_cache {
	pthread_mutex_t lock;
	struct table first_alike; /* by the size and build id of the code */
	atomic_uint_least64_t last_serial;
	bool keeps_unused; /* for a later capture */
};

/* Sets the binary of a lookup that has just found its code, and takes over its images. */
struct error *binary_cache_attach(struct binary_cache *cache, struct lookup *lookup);

/* For the two below, no other thread may run. */
void binary_cache_release(struct binary_cache *cache, struct lookup *lookup);
void binary_cache_deinit(struct binary_cache *cache);
