/* Decides which dso a mapping shows, so that each file has one however often it is mapped. */
#pragma once

#include "capture/event.h"
#include "machine/dso.h"
#include "machine/space.h"

struct registry {
	struct dso_context context;
	VEC(struct dso *) dsos; /* in the order of their first mapping */
	struct table paths;
	struct arena arena;
	struct dso *kernel, *unknown;
	struct recording recording;
	uint64_t end_time; /* of the last sample; 0 if unknown */
};

/* Call registry_deinit() even after an error. The locator and the strings are borrowed. */
struct error *registry_init(struct registry *registry, struct locator *locator,
			    struct naming naming);
void registry_deinit(struct registry *registry);

/* Whether this is the mapping of the kernel proper, which says where it was loaded. */
bool is_kernel_map(const struct map_event *map);

bool is_anonymous_map(const struct map_event *map);

/* Whether it shows a new file under a known path. Mapping it then withdraws the old one's names. */
bool registry_map_replaces_file(struct registry *registry, const struct map_event *map);

/* The dso for the anonymous code that a new process has from `parent`. NULL if memory ran out. */
struct dso *registry_inherit_anonymous(struct registry *registry, const struct dso *parent,
				       int32_t pid);

/* The pid now stands for another program, whose anonymous code gets a dso of its own. */
MUST_CHECK bool registry_renew_anonymous(struct registry *registry, int32_t pid);

/* The dso of a file that the user has named. */
struct error *registry_add_given(struct registry *registry, const char *path, struct dso **ret);

/* The dso for the code in the jitdump that an EVENT_MAP announces. */
struct error *registry_add_jitdump(struct registry *registry, const struct event *event,
				   struct dso **ret);

/* The mapping that an EVENT_MAP or an EVENT_KERNEL_SYMBOL makes. */
struct error *registry_map(struct registry *registry, const struct event *event,
			   struct mapping *ret);
struct error *registry_map_kernel_symbol(struct registry *registry,
					 const struct kernel_symbol_event *symbol,
					 struct mapping *ret);

/* No other thread may run. */
struct error *registry_identify(struct registry *registry,
				const struct recorded_build_id *recorded);
