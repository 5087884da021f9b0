/*
 * The contents of a file or a pipe, from start to end, unpacked if it is compressed whole.
 *
 * libarchive could do that, but it drops what it has unpacked before a cut, and ignores gzip's CRC.
 */
#pragma once

#include "base/decompress.h"
#include "base/sink.h"

/* A zeroed one may be deinitialized. */
struct unpacker {
	int fd; /* borrowed, unless the rest was stored */
	bool has_stored_rest;
	enum compression compression;
	uint64_t stored_size, size; /* read so far, and delivered so far */
	struct error *damage;	    /* why it ended early, if it did; owned */

	struct decompressor *decompressor; /* NULL between two compressed streams */
	uint8_t *buffer;
	struct span stored; /* in `buffer`, and not yet used */
	struct text ahead;  /* what was peeked at */
};

struct error *unpacker_init(struct unpacker *unpacker, int fd);
void unpacker_deinit(struct unpacker *unpacker);

/* Shows the first `size` bytes, or all if there are fewer. Only before any is read. */
struct error *unpacker_peek(struct unpacker *unpacker, size_t size, struct span *ret);

/* Reads at least one byte, unless it is at the end. Damage is such an end. */
struct error *unpacker_read(struct unpacker *unpacker, void *buffer, size_t room, size_t *got_ret);

/* Reads all the rest. */
struct error *unpacker_drain(struct unpacker *unpacker, struct sink *sink);

/*
 * Takes all the rest out of the pipe now, into a temporary
 * file that later reads are served from.
 */
struct error *unpacker_store_rest(struct unpacker *unpacker);
