/* The recorded machine over time. Events go in one by one, on one thread. */
#pragma once

#include "capture/info.h"
#include "machine/registry.h"
#include "machine/threads.h"

struct machine {
	const struct capture_info *info;
	struct registry registry;
	struct thread_table threads;
	struct space *kernel_space;
	struct space *guest_space; /* one mapping for all of any guest; NULL until one is sampled */
	windows_images given_images; /* by --pe-image */
	uint64_t last_serial;	     /* of a space */
	uint64_t copied_bytes;	     /* by all changes to shared address spaces so far */

	const char *hostname;	 /* interned; NULL while unknown */
	const struct arch *arch; /* likewise */
	bool arch_is_stated;
	struct space *searched_for_arch; /* in vain */
	bool has_description, has_seen_sample;
	bool is_in_use; /* by other threads: from the first sample on, unless set earlier */
};

/* Where a sample happened. The spaces are borrowed, and may change with the next event. */
struct sample_setting {
	const char *comm;
	struct space *user_space, *kernel_space;
	struct space *space_before_exec;
	const struct arch *arch;
	const struct system_call_entry *last_entry; /* of its thread; NULL if none is known */
};

/* Call machine_deinit() even after an error. The arguments are borrowed. */
struct error *machine_init(struct machine *machine, const struct capture_info *info,
			   struct locator *locator, struct naming naming);
void machine_deinit(struct machine *machine);

/*
 * Whether the event changes which files are right, so that no
 * worker may run while it is applied.
 */
bool machine_needs_quiet(struct machine *machine, const struct event *event);

/* Whether later events could change which file is right for the code that this one maps. */
struct error *machine_is_unsettled(struct machine *machine, const struct event *event, bool *ret);

/* For any event but a sample. */
struct error *machine_apply(struct machine *machine, const struct event *event);

struct error *machine_place_sample(struct machine *machine, const struct event *event,
				   struct sample_setting *ret);
