/* What the data address of a sample belongs to. For the thread that reads the capture. */
#pragma once

#include "machine/machine.h"

/* Set the machine, and zero the rest. */
struct data_names {
	struct machine *machine;
	struct table processes; /* by pid: the space of all their mappings, executable or not */
	struct table regions;	/* by path: a dso that stands for those, and has no file */
};

void data_names_deinit(struct data_names *names);

/* Takes every event that is no sample. False if memory ran out. */
MUST_CHECK bool data_names_apply(struct data_names *names, const struct event *event);

/* The strings are interned; each is NULL if unknown. */
struct data_name {
	const char *region; /* the path of a file, or "[heap]" and the like */
	const char *variable;
	uint64_t offset; /* in the variable */
};

struct error *name_data_address(struct data_names *names, const struct event *sample,
				const struct sample_setting *setting, struct data_name *ret);
