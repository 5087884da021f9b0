/* Which samples to make of a hardware trace: perf's --itrace. */
#pragma once

#include "base/error.h"

struct itrace {
	enum {
		ITRACE_NEVER,
		ITRACE_IF_ALONE,  /* if the capture has nothing else to show */
		ITRACE_FOR_FILES, /* only to learn which code it needs */
		ITRACE_IF_ANY,
		ITRACE_REQUIRED, /* and the capture's own samples are left out */
	} use;
	bool instructions, branches, calls, returns, gaps, stacks, is_quick;
	enum {
		PERIOD_DEFAULT,
		PERIOD_INSTRUCTIONS,
		PERIOD_TICKS,
		PERIOD_NANOSECONDS
	} unit;
	uint64_t period;
	uint32_t max_stack; /* 0: no limit */
};

#define ITRACE_DEFAULT                                                                             \
	((struct itrace){ .use = ITRACE_IF_ALONE, .instructions = true, .stacks = true })

/* `letters` is such as "i100usg". NULL gives the default samples. */
struct error *itrace_parse(const char *letters, struct itrace *ret);
