/*
 * Whether a function's frame is part of the frame-pointer chain at some instruction. It is not at
 * the function's start and end, on paths that need no frame, and in most leaves. Nothing before the
 * instruction says so reliably, but the code after it does: this follows it to the first
 * instruction that builds the frame, relies on it, or returns.
 */
#pragma once

#include "disasm/decoder.h"

struct frame_state {
	enum {
		FRAME_UNKNOWN,
		FRAME_LINKED,
		FRAME_PENDING,	  /* it is yet to be linked */
		FRAME_GONE,	  /* the function returns without linking one */
		FRAME_REALIGNING, /* see HINT_REALIGNS */
	} kind;
	int32_t stack_change; /* until the instruction that tells */
};

struct frame_state look_ahead(struct decoder decoder, uint64_t address);

static inline bool is_frameless(struct frame_state state)
{
	return state.kind != FRAME_UNKNOWN && state.kind != FRAME_LINKED;
}
