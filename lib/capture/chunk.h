/*
 * Reference-counted pieces of a capture, in which records are read in place.
 *
 * Ordering may need to hold any amount of data, so memory is bounded here: past a budget, a chunk
 * that was scanned is handed back to the page cache at the same address. One that came from a pipe
 * or the decompressor goes to a temporary file first.
 */
#pragma once

#include "base/error.h"

struct chunk_store {
	struct chunk *spares;
	size_t resident;
	int spill_fd; /* -1 until needed */
	uint64_t spill_size;
	bool cannot_spill;
};

struct chunk {
	uint32_t references;
	bool is_buffer, evicted;
	uint8_t *data;
	size_t size;
	uint64_t spill_offset;
	struct chunk_store *store;
	struct chunk *next_spare;
};

void chunk_store_init(struct chunk_store *store);

/* Every chunk must have been released. */
void chunk_store_deinit(struct chunk_store *store);

/* Both give the caller one reference. `offset` is a multiple of the page size. */
struct error *chunk_map(struct chunk_store *store, int fd, uint64_t offset, size_t size,
			struct chunk **ret);
struct error *chunk_allocate(struct chunk_store *store, size_t min_size, struct chunk **ret);

/* Drops the reference of whoever filled and scanned the chunk. Accepts NULL. */
void chunk_leave(struct chunk *chunk);

/* For chunk_put() only. */
void chunk_release(struct chunk *chunk);

/* Both accept NULL. */
static inline struct chunk *chunk_get(struct chunk *chunk)
{
	if (chunk)
		chunk->references++;
	return chunk;
}

static inline void chunk_put(struct chunk *chunk)
{
	if (chunk && --chunk->references == 0)
		chunk_release(chunk);
}
