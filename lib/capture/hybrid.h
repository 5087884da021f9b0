/* On a CPU with several kinds of core, perf records an event once for each: cpu_core/cycles/P. */
#pragma once

#include "base/util.h"

#define MAX_HYBRID_NAME 256

/* Such a name, taken apart. */
struct hybrid_name {
	char pmu[32];		     /* cpu_core */
	char event[MAX_HYBRID_NAME]; /* cycles:P */
};

/* False for any other name. */
bool split_hybrid_name(const char *name, struct hybrid_name *ret);
