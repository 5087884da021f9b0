/* Plays a process's jitdump into its address space, in step with the samples. */
#pragma once

#include "format/jit/jit.h"
#include "machine/dso.h"
#include "machine/space.h"

/* A zeroed one has nothing to play. */
struct jit_player {
	struct dso *dso;
	const struct jit_timeline *timeline; /* NULL until the first sample */
	size_t next;			     /* the first load that is not due */
	bool is_finished;
};

/* Whether a mapping of this path is how a JIT compiler announces its jitdump. */
bool is_jitdump_path(const char *path);

/*
 * Maps the code that was loaded up to `time`. If the capture's clock is not the jitdump's, it maps
 * all at once, but for the addresses that were used more than once.
 */
struct error *jit_player_advance(struct jit_player *player, uint64_t time, bool is_monotonic,
				 struct space **space, uint64_t *copied);
