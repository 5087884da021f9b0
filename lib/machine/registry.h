/* Decides which dso a mapping shows, so that each file has one however often it is mapped. */
#pragma once

#include "capture/event.h"
#include "machine/dso.h"
#include "machine/path_history.h"
#include "machine/space.h"
#include "machine/threads.h"

struct registry {
	struct dso_context context;
	VEC(struct dso *) dsos; /* in the order of their first mapping */
	struct table paths;
	struct arena arena;
	struct dso *kernel, *unknown;
	struct recording recording;
	const struct thread_table *threads; /* for the lineage of a process; may be NULL */
	anonymous_ranges anonymous;
	struct table anonymous_seen; /* by a hash of each */
	bool has_whole_histories;    /* the histories of its paths are whole already */
};

/* Call registry_deinit() even after an error. The locator and the strings are borrowed. */
struct error *registry_init(struct registry *registry, struct locator *locator,
			    struct naming naming);
void registry_deinit(struct registry *registry);

/* Whether this is the mapping of the kernel proper, which says where it was loaded. */
bool is_kernel_map(const struct map_event *map);

bool is_anonymous_map(const struct map_event *map);

/*
 * Adds what an event says to the history of its path, unless that is whole already, and corrects
 * the dsos there. If registry_may_withdraw(), no other thread may run.
 */
struct error *registry_learn(struct registry *registry, const struct event *event);
bool registry_may_withdraw(struct registry *registry, const struct event *event);

/* For a pass ahead over the capture: the same without the corrections. */
struct error *registry_foresee(struct registry *registry, const struct event *event);
void registry_end_foresight(struct registry *registry);

/* Once all events have been learnt or foreseen. */
void registry_end_capture(struct registry *registry);

/* Whether the rest of the capture could change which file is right for this EVENT_MAP. */
struct error *registry_is_unsettled(struct registry *registry, const struct event *event,
				    bool *ret);

/* Dates the mappings that perf found in /proc, by the first sample. No worker may run. */
void registry_start_sampling(struct registry *registry, uint64_t time);

/* The dso for the anonymous code that a new process has from `parent`. */
struct error *registry_inherit_anonymous(struct registry *registry, const struct dso *parent,
					 const struct event *fork, struct dso **ret);

/* The pid now stands for another program, whose anonymous code gets a dso of its own. */
MUST_CHECK bool registry_renew_anonymous(struct registry *registry, int32_t pid);

/*
 * Destroys each dso that `is_in_use` does not have, by its index. Whatever remembers a site must
 * forget it, and no other thread may run. The others get new indices.
 */
void registry_keep_only(struct registry *registry, const bool *is_in_use);

/* The dso for all code of virtual machines. NULL if memory ran out. */
struct dso *registry_add_guest(struct registry *registry);

/* The dso of a file that the user has named. */
struct error *registry_add_given(struct registry *registry, const char *path, struct dso **ret);

/* The dso for the code in the jitdump that an EVENT_MAP announces. */
struct error *registry_add_jitdump(struct registry *registry, const struct event *event,
				   struct dso **ret);

static inline struct mapped_range range_of_map(const struct map_event *map)
{
	return (struct mapped_range){ .start = map->start,
				      .end = add_saturating(map->start, map->size),
				      .file_offset = map->file_offset,
				      .is_executable = map->executable };
}

/* The mapping that an EVENT_MAP or an EVENT_KERNEL_SYMBOL makes. */
struct error *registry_map(struct registry *registry, const struct event *event,
			   struct mapped_range range, struct mapping *ret);
struct error *registry_map_kernel_symbol(struct registry *registry,
					 const struct kernel_symbol_event *symbol,
					 struct mapping *ret);
