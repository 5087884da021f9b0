/* What each image, and each reason for a stack to end, costs in samples. */
#pragma once

#include "replay/collect.h"

struct image_finding {
	const struct dso *dso;
	uint64_t samples;	 /* whose sampled address is in it */
	uint64_t unnamed;	 /* of those, without a name */
	uint64_t ambiguous;	 /* of those, at an address that has had several functions */
	uint64_t unnamed_stacks; /* samples with any unnamed frame in it */
	uint64_t cut;  /* whose stack ends in it for want of its file or its unwind tables */
	uint64_t cost; /* those that are unnamed or cut, each counted once */
	uint64_t stops[STOP_REASON_COUNT]; /* whose last frame is in it */
	const struct stack *last_stack;
};

struct stop_finding {
	enum stop_reason reason;
	uint64_t samples;
	const struct image_finding *commonest; /* the image in which most of them end */
};

/* Both lists start with the costliest. */
struct diagnosis {
	struct quality quality;
	VEC(struct image_finding) images; /* all that any stack touches */
	struct stop_finding stops[STOP_REASON_COUNT];
	size_t stop_count;
	const uint64_t *repairs; /* samples, by enum repair */
	uint64_t stitchable;	 /* samples cut at a site that some complete stack has too */
};

/* Call diagnosis_deinit() even after an error. */
struct error *diagnose(struct diagnosis *diagnosis, const struct counts *counts,
		       const struct machine *machine);
void diagnosis_deinit(struct diagnosis *diagnosis);
