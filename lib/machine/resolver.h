/* From run-time addresses to sites and rules: what the walker sees of a process. One per thread. */
#pragma once

#include "machine/dso.h"
#include "machine/space.h"
#include "unwind/walk.h"

#define SITE_CACHE_BITS 15

struct resolver {
	struct unwind_space unwind_space;
	const struct space *space;
	const struct arch *arch;
	struct mapping last_hit;
	struct site *unknown; /* stands for every address outside the mappings */
	struct error *error;  /* the first one; from then on results are not to be trusted */
	struct site *cache[1 << SITE_CACHE_BITS]; /* spares taking a dso's lock */
};

/* The resolver must be zeroed. */
void resolver_init(struct resolver *resolver, struct site *unknown);

static inline void resolver_enter(struct resolver *resolver, const struct space *space,
				  const struct arch *arch)
{
	resolver->space = space;
	resolver->arch = arch;
	resolver->last_hit.end = resolver->last_hit.start;
}

/* Never NULL. */
struct site *resolver_site(struct resolver *resolver, uint64_t address);

/* NULL for the unknown site. The architecture must be one that can be unwound. */
const struct unwind_rule *resolver_rule(struct resolver *resolver, struct site *site);

/* Never NULL unless there is an error. */
const struct description *resolver_describe(struct resolver *resolver, struct site *site);
