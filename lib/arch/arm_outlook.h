/* What 32-bit ARM code is about to do with its stack pointer, before it next branches. */
#pragma once

#include "base/cursor.h"

/* Places are offsets from the present stack pointer. */
struct arm_outlook {
	enum {
		OUTLOOK_NOTHING,     /* that tells more than `sp` */
		OUTLOOK_PUSHES_LINK, /* to `place` */
		OUTLOOK_POPS_LINK,   /* or the program counter, from `place` */
		OUTLOOK_RETURNS,     /* to the link register */
		OUTLOOK_SETS_FRAME,  /* the frame pointer, to `place` */
	} kind;
	int32_t place;
	int32_t sp;	   /* by then */
	bool leaves_frame; /* it starts with mov sp, r7, so places are offsets from r7 instead */
};

struct arm_outlook arm_look_ahead(struct span code, uint64_t offset);
