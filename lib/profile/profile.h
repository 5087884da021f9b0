/*
 * Samples counted by distinct stack, of one capture or of several: what every view is a function
 * of.
 *
 * A finished profile never changes, and refers to nothing in a machine. It borrows only the pool
 * of its strings and, through the lookups of its modules, the locator.
 */
#pragma once

#include "capture/info.h"
#include "profile/cost.h"
#include "profile/function.h"
#include "profile/module.h"
#include "profile/outcome.h"

/* What a profile is to keep. Samples that agree in all that it keeps are counted together. */
enum kept {
	KEEP_HOST = 1 << 0,
	KEEP_COMM = 1 << 1,
	KEEP_PID = 1 << 2,
	KEEP_TID = 1 << 3,
	KEEP_CPU = 1 << 4,
	KEEP_FUNCTIONS = 1 << 5, /* with inline frames and declarations */
	KEEP_LINES = 1 << 6,
	KEEP_TIMELINE = 1 << 7, /* each sample by itself too, so memory follows their number */
	KEEP_MISSING_FILES = 1 << 8,
	KEEP_SOURCES = 1 << 9, /* those of a bundle, when the capture ends */
	KEEP_PMU = 1 << 10,
	KEEP_HYBRID_COUNTERS = 1 << 11, /* one for each kind of core, as they were recorded */
	KEEP_WAKINGS = 1 << 12,		/* the waker of each stack */

	/* In origins: see attribute_waits(). */
	KEEP_WAIT = 1 << 13,
	KEEP_STATE = 1 << 14,
	KEEP_WAKER = 1 << 15,
};

#define KEEP_THREADS (KEEP_HOST | KEEP_COMM | KEEP_PID | KEEP_TID)

/* An address in a module. */
struct location {
	const struct module *module;
	uint64_t offset; /* in the file; or the run-time address of code that has none */
	const struct description *description;
	const struct function **functions; /* of the frames of that */
	bool is_inferred; /* it stands for its whole function, and so has no line */
};

/* The link-time address, if it has one. */
static inline uint64_t location_address(const struct location *location)
{
	return location->description->has_address ? location->description->address
						  : location->offset;
}

/* Something more that a sample says, such as a field of a tracepoint. */
struct detail {
	const char *text; /* interned; NULL if the sample does not say */
	int64_t number;	  /* what it is ordered by, before its text */
	uint64_t is_number;
};

/* One for each key of the request. It is interned, so it has no padding. */
struct details {
	uint64_t count;
	struct detail values[];
};

/* Strings are interned. What the profile does not keep is zero. */
struct origin {
	const char *host; /* NULL if the capture does not say */
	const char *comm;
	const char *pmu; /* the kind of core; NULL unless the CPU has several */
	const struct details *details;
	const char *parent;		  /* see assign_parents() */
	const char *wait, *state, *waker; /* see attribute_waits() */
	int32_t pid, tid, cpu;
	uint32_t counter;
};

/* Who has ended a wait. It is interned, and so are its strings. */
struct waker {
	const char *thread; /* "worker (4711): release" */
	const char *role;   /* the same without the tid */
};

struct stack {
	struct cost cost;
	const struct origin *origin; /* equal origins are one object */
	const struct waker *waker;   /* NULL if unknown */
	uint64_t longest_wait;	     /* in nanoseconds; 0 if unknown */
	uint32_t depth;
	uint32_t self_frame;  /* which has the self cost: 0 is the leaf, and inline frames count */
	uint16_t repairs;     /* a bit for each enum repair */
	uint8_t stop;	      /* enum stop_reason */
	uint8_t state;	      /* enum thread_state */
	bool starts_at_match; /* a filter took its outer frames off */
	uint32_t locations[]; /* their indices, the leaf first */
};

typedef VEC(struct stack *) stack_list;

/* Whether a view should show that it lacks its outer frames. */
static inline bool stack_is_cut(const struct stack *stack)
{
	return stop_reason_is_cut(stack->stop) && !stack->starts_at_match;
}

struct moment {
	uint64_t time; /* since the first sample of its capture. A wait has that of its end */
	uint64_t period;
	const struct stack *stack;
};

static inline uint64_t moment_start(const struct moment *moment)
{
	return subtract_saturating(moment->time,
				   is_wait(moment->stack->state) ? moment->period : 0);
}

/* The strings are interned. Each member is NULL if unknown, or if the captures differ in it. */
struct recorded_machine {
	const char *hostname, *arch_name, *os_release;
	const struct arch *arch;
};

typedef VEC(struct cost) cost_list;

/* The threads that slept through nearly all of their time: see replay/waiter.h. */
struct idleness {
	uint64_t threads, waited; /* the second in nanoseconds */
};

struct profile {
	uint32_t kept;	   /* enum kept */
	size_t max_frames; /* which inline frames count towards */
	struct string_pool *strings;

	VEC(struct module *) modules;
	VEC(struct function *) functions;
	VEC(struct location) locations; /* their order differs from run to run */
	stack_list stacks;		/* in the order of their first sample */
	stack_list unshaped_stacks;	/* of a filtered profile: the same samples, as unwound */
	VEC(struct moment) timeline;	/* by capture, then by time */

	counter_list counters;
	cost_list totals, unfiltered_totals; /* by counter */
	uint64_t lost;			     /* samples */
	uint64_t started_at, duration; /* in nanoseconds, the first since 1970; 0 if unknown */
	uint32_t capture_count;
	struct idleness idle;
	bool has_waits;
	bool has_imports; /* some of it came from a pprof profile, whose modules have no lookup */
	struct recorded_machine machine;
	missing_files missing;

	struct profile *base; /* that it was derived from, and whose contents it shares */
	bool borrows_base;    /* else it owns that */
	struct arena arena;
};

/*
 * One with all that `base` has but its locations, its stacks and its timeline. It owns the base,
 * unless `borrows_base` is set. NULL if memory ran out.
 */
struct profile *profile_derive(struct profile *base);

/* Accepts NULL. No other thread may run. */
void profile_destroy(struct profile *profile);

static inline void profile_destroy_at_exit(struct profile **profile)
{
	profile_destroy(*profile);
}

static inline const struct location *stack_location(const struct profile *profile,
						    const struct stack *stack, uint32_t depth)
{
	return &profile->locations.data[stack->locations[depth]];
}

/* One of the frames of a stack. */
struct frame_position {
	uint32_t depth; /* of its location */
	uint32_t index; /* among the frames of that */
};

static inline struct frame_position self_position(const struct profile *profile,
						  const struct stack *stack)
{
	struct frame_position self = { 0, stack->self_frame };

	while (self.index &&
	       self.index >= stack_location(profile, stack, self.depth)->description->count)
		self.index -= stack_location(profile, stack, self.depth++)->description->count;
	return self;
}

/* For a loop over all locations: starts to load the frames of one that will soon come. */
static ALWAYS_INLINE void prefetch_location_after(const struct profile *profile,
						  const struct location *location)
{
	const size_t distance = 8;

	if ((size_t)(location - profile->locations.data) + distance < profile->locations.len)
		prefetch(location[distance].description, 0, description_size(2));
}

/* The same, and for the functions of a location that comes sooner. */
static ALWAYS_INLINE void prefetch_functions_after(const struct profile *profile,
						   const struct location *location)
{
	const size_t distance = 4;

	prefetch_location_after(profile, location);
	if ((size_t)(location - profile->locations.data) + 2 * distance >= profile->locations.len)
		return;
	prefetch(location[2 * distance].functions, 0, 1);
	for (uint32_t i = 0; i < location[distance].description->count; i++)
		prefetch(location[distance].functions[i], 0,
			 sizeof(struct function) + CACHE_LINE - 1);
}

/* What percentages are of: the chosen samples of a counter, or else all of them. */
static inline struct cost profile_whole(const struct profile *profile, uint32_t counter,
					bool is_absolute)
{
	return is_absolute ? profile->unfiltered_totals.data[counter]
			   : profile->totals.data[counter];
}

/* The stacks to judge the unwinding by. */
static inline const stack_list *profile_unwound_stacks(const struct profile *profile)
{
	return profile->base && !profile->borrows_base ? &profile->unshaped_stacks
						       : &profile->stacks;
}

/* A time after all its moments; 0 unless each of its samples has one. */
uint64_t profile_timeline_end(const struct profile *profile);

/* How good the stacks are, in samples. Those of Wine's watchpoint count only if they are all. */
struct quality {
	uint64_t samples;
	uint64_t named; /* those whose self cost goes to a name */
	uint64_t stops[STOP_REASON_COUNT];
	uint64_t repairs[REPAIR_COUNT];
};

struct quality profile_quality(const struct profile *profile);
