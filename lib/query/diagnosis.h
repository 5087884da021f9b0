/* What each image, and each reason for a stack to end, costs in samples. */
#pragma once

#include "profile/profile.h"

struct module_cost {
	const struct module *module;
	uint64_t samples;	 /* whose sampled address is in it */
	uint64_t unnamed;	 /* of those, without a name */
	uint64_t ambiguous;	 /* of those, at an address that has had several functions */
	uint64_t unnamed_stacks; /* samples with any unnamed frame in it */
	uint64_t whole_stacks;	 /* samples with any frame in it, and a complete stack */
	uint64_t cut;  /* whose stack ends in it for want of its file or its unwind tables */
	uint64_t cost; /* those that are unnamed or cut, each counted once */
	uint64_t stops[STOP_REASON_COUNT];	       /* whose last frame is in it */
	const struct stack *last_unnamed, *last_whole; /* so that no stack counts twice */
};

struct stop_cost {
	enum stop_reason reason;
	uint64_t samples;
	const struct module_cost *commonest; /* the image in which most of them end */
};

/* Both lists start with the costliest. */
struct diagnosis {
	struct quality quality;
	VEC(struct module_cost) images; /* all that any stack touches */
	struct stop_cost stops[STOP_REASON_COUNT];
	size_t stop_count;

	uint64_t stitchable; /* samples cut at a location that some complete stack has too */
};

/* Call diagnosis_deinit() even after an error. */
struct error *diagnose(struct diagnosis *diagnosis, const struct profile *profile);
void diagnosis_deinit(struct diagnosis *diagnosis);

/* The images to whose `cost` a stack counts. Each may be NULL. */
struct blame {
	const struct module *unnamed, *cut;
};

struct blame blame_for(const struct profile *profile, const struct stack *stack);
