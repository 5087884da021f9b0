/* The jumps by which a function may leave, by its debug information. Any thread may ask. */
#pragma once

#include "machine/dso.h"

/* Addresses are relative to the one that was asked about, so they suit any process. */
struct function_exit {
	int64_t end;	/* of the jump */
	int64_t target; /* unless it is `import` */
	const char
		*import; /* interned: the function that a jump into the PLT leads to; else NULL */
};

struct function_exits {
	bool is_known;	  /* else the rest is zero */
	bool is_complete; /* it has no other, and none through a pointer */
	int64_t entry;
	size_t count;
	struct function_exit list[];
};

/* For the function at `offset`. The result lasts as long as the files of the dso. */
struct error *dso_find_exits(struct dso *dso, uint64_t offset, const struct function_exits **ret);
