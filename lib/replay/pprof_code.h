/* The mappings, locations and functions of a pprof profile, as those of a profile of ours. */
#pragma once

#include "capture/pprof.h"
#include "profile/builder.h"

/* Set the first three members, and zero the rest. After a fault, results mean nothing. */
struct pprof_code {
	const struct pprof_index *index;
	struct profile_builder *builder;
	struct naming naming;

	struct error *fault;	/* the first; whoever takes it owns it */
	struct table modules;	/* by the id of a mapping */
	struct table locations; /* by id: the index in the profile, plus one */
	source_stack frames;
};

void pprof_code_deinit(struct pprof_code *self);

/* Keeps the first, and says whether there was none. */
bool pprof_check(struct pprof_code *self, struct error *err);

/* Interned, by its index in the table; NULL if it is empty. */
const char *pprof_string(struct pprof_code *self, uint64_t number);

/* Before the first location. */
void pprof_add_modules(struct pprof_code *self);

/* Its index in the profile. The id 0 stands for an address of which nothing is known. */
uint32_t pprof_location(struct pprof_code *self, uint64_t id);
