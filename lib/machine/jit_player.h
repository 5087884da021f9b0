/* Plays the jitdumps of a process into its address space, in step with the samples. */
#pragma once

#include "capture/info.h"
#include "format/jit/jitdump.h"
#include "machine/dso.h"
#include "machine/space.h"

struct jit_track {
	struct dso *dso;
	const struct jit_timeline *timeline; /* NULL until it is first played */
	size_t next;			     /* the first load that is not due */
	bool is_finished;
};

/* A zeroed one has nothing to play. A process has a jitdump for each runtime in it. */
struct jit_player {
	VEC(struct jit_track) tracks;
	bool has_more;
};

/* A moment of the capture. */
struct jit_moment {
	uint64_t time;
	bool is_monotonic;		 /* by CLOCK_MONOTONIC */
	const struct trace_setup *setup; /* which converts the TSC */
};

void jit_player_deinit(struct jit_player *player);

/* Whether a mapping of this path is how a JIT compiler announces its jitdump. */
bool is_jitdump_path(const char *path);

bool jit_player_has(const struct jit_player *player, const char *path);

/* False if memory ran out. */
MUST_CHECK bool jit_player_add(struct jit_player *player, struct dso *dso);

/*
 * Maps the code that was loaded up to `now`. If the capture's clock is not a jitdump's, it maps all
 * of that at once, but for the addresses that were used more than once.
 */
struct error *jit_player_advance(struct jit_player *player, struct jit_moment now,
				 struct space **space, uint64_t *copied);
