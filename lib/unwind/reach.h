/*
 * The code that a call can lead to before it returns: that of its target, and of all that this
 * jumps to. It shows whether a word on the stack can be the return address of some frame.
 */
#pragma once

#include "base/arena.h"
#include "disasm/decoder.h"

enum likelihood {
	IMPOSSIBLE,
	UNLIKELY, /* or nothing is known of the call */
	POSSIBLE,
	CERTAIN,
};

/* Both count from the target of the call. */
struct stretch {
	int32_t start, end;
};

struct reach {
	bool forwards;	 /* it may jump to any other function */
	bool is_partial; /* it has more code, as behind a switch */
	bool returns;
	uint16_t popped; /* the bytes of arguments that its return takes off the stack */
	uint32_t count;
	struct stretch stretches[]; /* sorted */
};

/* Those of one image. A zeroed one is empty. */
struct reaches {
	struct table by_address;
	struct arena arena;
};

void reaches_deinit(struct reaches *reaches);

/* Of the function at `offset`. It lasts as long as `reaches`. NULL if memory ran out. */
const struct reach *reach_of(struct reaches *reaches, struct decoder *decoder, uint64_t offset);

/* Whether it leads to the byte that lies `distance` after its start. */
enum likelihood reach_leads_to(const struct reach *reach, int64_t distance);
