/*
 * jit-PID.dump: each piece of code that a JIT compiler made, with its bytes, lines and call frame
 * information. Run-time addresses are used again, so each piece has addresses of its own here.
 */
#pragma once

#include "base/text.h"
#include "format/image.h"

/* Code that appeared at `start`. */
struct jit_load {
	uint64_t time;
	uint64_t start, size;
	uint64_t offset; /* its address in the image */
};

struct jit_timeline {
	VEC(struct jit_load) loads; /* by time */
	bool is_timed_by_tsc;	    /* and not by CLOCK_MONOTONIC */
};

/* Takes over `contents`. */
struct error *jitdump_image(struct text *contents, struct image **ret);

/* NULL if the image is no jitdump. It lasts as long as the image. */
const struct jit_timeline *jitdump_timeline(const struct image *image);

/* For a jitdump only: what to add to an address to get the one that the code at `address` first had
 * at run time. */
uint64_t jitdump_bias_at(const struct image *image, uint64_t address);
