/*
 * Runs code without knowing its data: each register is what some register held at the start, or a
 * word that was then in memory, plus a constant. That shows where a function keeps its return
 * address and its caller's registers.
 */
#pragma once

#include "base/vec.h"
#include "unwind/reach.h"

#define MAX_FOLLOWED 4096 /* instructions, on all paths together */
#define MAX_STORES 24

/* The terms below this one are the registers at the start. */
#define TERM_UNKNOWN ARCH_MAX_REGISTERS

struct symbolic {
	uint32_t term;
	int32_t offset;
};

struct store {
	struct symbolic address, value;
};

/* One way through the code, up to `offset`. */
struct code_path {
	uint64_t offset;
	struct symbolic registers[ARCH_MAX_REGISTERS];
	struct store stores[MAX_STORES]; /* to the stack */
	uint32_t store_count;
	struct symbolic sp_at_call; /* the last one; TERM_UNKNOWN if there was none */
	bool is_after_call;
	uint16_t pushed; /* since the last call, and so probably for the next */
	bool guesses_pop;
	uint16_t
		to_pop; /* the arguments that this call takes off the stack, once it has returned */
	bool has_just_popped; /* since the last jump, as before a tail call */
	bool has_left_frame;  /* the one that the frame pointer pointed to at the start */
	bool realigns;	      /* it has passed a HINT_REALIGNS */
	bool is_doubtful;     /* it may have run on into code that it never reaches */
};

typedef VEC(struct code_path) code_paths;

/* A zeroed one with a decoder is ready. Running out of memory only ends the exploration early. */
struct explorer {
	struct decoder *decoder;
	struct reaches *callees; /* NULL unless a function may pop its arguments */
	uint64_t end;		 /* of the function, which no path falls through; 0 if unknown */
	uint64_t goal;		 /* paths also stop there, if `has_goal` */
	bool has_goal;
	bool is_incomplete; /* some path was given up */

	code_paths sure, doubtful;
	struct table seen;
	/*
	 * For each later term: where it was loaded from, which is
	 * TERM_UNKNOWN if it was computed.
	 */
	VEC(struct symbolic) terms;
};

void explorer_deinit(struct explorer *explorer);

/* The path that has done nothing yet. */
struct code_path path_from(uint64_t offset);

void explorer_add(struct explorer *explorer, const struct code_path *path);

/* Has the path make a call. `target` is 0 if it is indirect. */
void explorer_call(struct explorer *explorer, struct code_path *path, uint64_t target);

/*
 * Follows the paths, the doubtful ones last, until one is at the goal or at an instruction that may
 * leave the function. That is also a call after the frame was left, and a jump out of the code,
 * which counts as a computed one without a size. False once none is left.
 */
bool explorer_next(struct explorer *explorer, struct code_path *path_ret,
		   struct instruction *instruction_ret);

/* The word at `address`, after the path. */
struct symbolic explorer_load(struct explorer *explorer, const struct code_path *path,
			      struct symbolic address);

/* Where the term of `value` lay in memory at the start; TERM_UNKNOWN if it did not. */
struct symbolic explorer_source(const struct explorer *explorer, struct symbolic value);

/* Whether it is the word that the frame pointer pointed to at the start. */
bool explorer_is_next_link(const struct explorer *explorer, struct symbolic value);

static inline bool is_start_register(struct symbolic value)
{
	return value.term < TERM_UNKNOWN;
}

static inline struct symbolic symbolic_plus(struct symbolic value, int64_t amount)
{
	if (__builtin_add_overflow(value.offset, amount, &value.offset))
		value.term = TERM_UNKNOWN;
	return value;
}
