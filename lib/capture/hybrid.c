#include "capture/hybrid.h"

#include <stdio.h>

static bool starts_with_core_pmu(const char *name)
{
	return starts_with(name, "cpu_") || starts_with(name, "armv") ||
	       starts_with(name, "apple_");
}

bool split_hybrid_name(const char *name, struct hybrid_name *ret)
{
	const char *first = strchr(name, '/'), *last = strrchr(name, '/');

	if (first == last || !starts_with_core_pmu(name) ||
	    (size_t)(first - name) >= sizeof(ret->pmu) || strlen(name) >= sizeof(ret->event))
		return false;
	snprintf(ret->pmu, sizeof(ret->pmu), "%.*s", (int)(first - name), name);
	snprintf(ret->event, sizeof(ret->event), "%.*s%s%s", (int)(last - first - 1), first + 1,
		 last[1] && last[1] != ':' ? ":" : "", last + 1);
	return true;
}
