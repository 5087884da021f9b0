/*
 * Puts back the functions that have left by a jump. Where a call leads to another function than the
 * next frame's, the jumps that lie on every way from the one to the other must have been taken.
 */
#pragma once

#include "machine/resolver.h"

#define MAX_TAIL_CALLS 16 /* in a row */
#define TAIL_CACHE_SIZE 4096

/* The ends of jumps, the first that was taken first. */
struct jump_path {
	uint32_t length;
	uint64_t ends[MAX_TAIL_CALLS];
};

/* A zeroed one is empty. It belongs to one thread. */
struct tail_cache {
	struct cached_jumps {
		uint64_t space_serial, return_address, callee;
		struct jump_path path;
	} entries[TAIL_CACHE_SIZE];
};

/*
 * For the frames from `first` on, whose address space the resolver has entered. `was_unwound` says
 * that their chain was made from a dump. False if memory ran out.
 */
MUST_CHECK bool restore_tail_calls(struct resolver *resolver, struct tail_cache *cache,
				   frame_list *frames, size_t first, bool was_unwound);
