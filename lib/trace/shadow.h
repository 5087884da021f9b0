/* A thread's call stack, as far as its traced branches tell it. A zeroed one is empty. */
#pragma once

#include "base/vec.h"
#include "capture/event.h"

/* Past this depth the outer half is forgotten. */
#define SHADOW_MAX_DEPTH 4096

struct shadow_frame {
	uint64_t address; /* where it will go on */
	enum trace_step made_by;
};

typedef VEC(struct shadow_frame) shadow_stack;

struct taken_branch {
	enum trace_step step;
	uint64_t from, to; /* each is 0 if unknown */
	uint8_t size;	   /* of the instruction at `from`; 0 if that did not run */
};

/* False if memory ran out. */
MUST_CHECK bool shadow_follow(shadow_stack *stack, const struct taken_branch *branch);

#define CHECKPOINT_FRAMES 16

/* The top of a stack where a transaction starts. Not knowing it is the same as an empty stack. */
struct shadow_checkpoint {
	size_t depth;
	struct shadow_frame top[CHECKPOINT_FRAMES];
};

void shadow_save(const shadow_stack *stack, struct shadow_checkpoint *checkpoint);

/* Uses up the checkpoint. */
void shadow_roll_back(shadow_stack *stack, struct shadow_checkpoint *checkpoint);
