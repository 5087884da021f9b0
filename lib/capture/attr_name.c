/* Names for counters that the capture leaves unnamed, as in a recording that was killed. */
#include <inttypes.h>

#include "capture/attr.h"

/* clang-format off */
static const char *const hardware_names[] = {
	"cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses",
	"bus-cycles", "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations", "minor-faults",
	"major-faults", "alignment-faults", "emulation-faults", "dummy", "bpf-output", "cgroup-switches",
};

static const char *const cache_names[] = {
	"L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch", "node",
};

/* By operation, then by access or miss. */
static const char *const cache_outcomes[][2] = {
	{ "loads", "load-misses" }, { "stores", "store-misses" }, { "prefetches", "prefetch-misses" },
};
/* clang-format on */

const char *attr_derive_name(const struct attr *attr, struct arena *arena)
{
	uint32_t type = attr->counter.type;
	uint64_t config = attr->counter.config;
	uint32_t generic = (uint32_t)config; /* the high half picks the PMU of a hybrid CPU */
	uint32_t cache = generic & 0xff, operation = (generic >> 8) & 0xff, miss = generic >> 16;
	const char *scope = "";

	if (attr->excludes_user != attr->counter.excludes_kernel)
		scope = attr->excludes_user ? ":k" : ":u";
	if (type == TYPE_HARDWARE && generic < ARRAY_SIZE(hardware_names))
		return arena_printf(arena, "%s%s", hardware_names[generic], scope);
	if (type == TYPE_SOFTWARE && config < ARRAY_SIZE(software_names))
		return arena_printf(arena, "%s%s", software_names[config], scope);
	if (type == TYPE_HW_CACHE && cache < ARRAY_SIZE(cache_names) &&
	    operation < ARRAY_SIZE(cache_outcomes) && miss <= 1)
		return arena_printf(arena, "%s-%s%s", cache_names[cache],
				    cache_outcomes[operation][miss], scope);
	if (type == TYPE_TRACEPOINT)
		return arena_printf(arena, "tracepoint-%" PRIu64, config);
	if (type == TYPE_RAW)
		return arena_printf(arena, "r%" PRIx64 "%s", config, scope);
	if (type == TYPE_BREAKPOINT)
		return arena_printf(arena, "breakpoint%s", scope);
	return arena_printf(arena, "pmu%" PRIu32 "/config=0x%" PRIx64 "/%s", type, config, scope);
}
