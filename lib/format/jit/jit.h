/* What JIT compilers write about their code. Each function takes over `contents`. */
#pragma once

#include "base/text.h"
#include "format/image.h"

/* perf-PID.map. Its offsets are run-time addresses. It has no times, so entries may overlap. */
struct error *perf_map_image(struct text *contents, struct image **ret);

/* Code that appeared at `start`. Each load has offsets of its own, as addresses are used again. */
struct jit_load {
	uint64_t time; /* by CLOCK_MONOTONIC */
	uint64_t start, size;
	uint64_t offset;
};

struct jit_timeline {
	VEC(struct jit_load) loads; /* by time */
	bool has_times;
};

/* jit-PID.dump. The timeline lasts as long as the image. */
struct error *jitdump_image(struct text *contents, struct image **ret);

/* NULL if the image is no jitdump. */
const struct jit_timeline *jitdump_timeline(const struct image *image);
