/*
 * Completes stacks that ran out of dump, from other samples of their thread.
 *
 * A first pass notes, for each frame of each thread (by its return address and stack pointer),
 * which frame called it. A cut stack is then followed on from its last frame. It is completed only
 * if every frame on the way always had the same caller, and the way ends where a whole stack did.
 */
#pragma once

#include "base/arena.h"
#include "base/table.h"
#include "unwind/frame.h"

struct seam {
	uint64_t ip, sp;
	int32_t tid;
	uint32_t callers; /* how many frames follow; set by stitcher_finish() */
	struct seam *caller;
	bool is_return_address, is_outermost;
	enum {
		SEAM_OPEN,
		SEAM_VISITED,
		SEAM_SOUND,
		SEAM_UNSOUND
	} state;
};

/* A zeroed one is empty. */
struct stitcher {
	struct table seams;
	struct arena arena;
};

/* The frames are leaf first. False if memory ran out. */
MUST_CHECK bool stitcher_learn(struct stitcher *stitcher, int32_t tid, const struct frame *frames,
			       size_t depth, bool is_complete);

/* From here on it does not change, and any thread may use it. */
void stitcher_finish(struct stitcher *stitcher);

/* The seam at `frame`, if its callers lead to the end of the stack; else NULL. */
const struct seam *stitcher_find(const struct stitcher *stitcher, int32_t tid,
				 const struct frame *frame);

void stitcher_deinit(struct stitcher *stitcher);
