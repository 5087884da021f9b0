/* zlib, gzip, zstd and xz behind one interface. */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZLIB,
	COMPRESSION_ZSTD,
	COMPRESSION_XZ
};

/* By the first bytes of a file. gzip counts as zlib. */
enum compression compression_of(struct span start);

/* An error if `stored_size` bytes cannot honestly unpack to `size`. */
struct error *check_growth(uint64_t stored_size, uint64_t size);

/*
 * Appends to `out`. Reserving the size there first, if known,
 * saves copying. More than `limit` is an error.
 */
struct error *decompress(enum compression compression, struct span input, size_t limit,
			 struct text *out);

/* The same, piece by piece. */
struct decompressor;

struct decompression {
	struct span input;
	uint8_t *output;
	size_t room;
	bool is_done;	   /* the compressed stream has ended, though more input may follow */
	bool expects_more; /* so that it is no error to have used up the input */
};

/* NULL if memory ran out. */
struct decompressor *decompressor_create(enum compression compression);

/* Accepts NULL. */
void decompressor_destroy(struct decompressor *decompressor);

/* Moves `input` and `output` on, also before an error. It is one if neither can move. */
struct error *decompressor_step(struct decompressor *decompressor, struct decompression *state);
