/* What the call before a return address says. Any thread may call these. */
#pragma once

#include "machine/dso.h"
#include "machine/space.h"

struct call_site {
	struct call call;
	/* For a direct call into the PLT: the function that it leads to, interned. */
	const char *import;
	bool is_to_plt;
	bool is_resolved;		   /* `import` was looked for */
	const struct reach *_Atomic reach; /* see site_find_reach() */
};

/* `site` is that of a return address less one. */
struct error *site_find_call(struct site *site, const struct call_site **ret);

/* For a site whose call is direct: where that can lead. */
struct error *site_find_reach(struct site *site, const struct reach **ret);

/*
 * Sets `*ret` to the address at which `space` has the function
 * of this interned name; 0 if unknown.
 */
struct error *space_find_export(const struct space *space, const char *name, uint64_t *ret);

/* A function that a call has entered. */
struct callee {
	struct site *site; /* an inferred one; NULL if the call is not direct */
	uint32_t site_id;
	uint64_t ip;
};

/* The target of the call at `site`, which returns to `ip` in `space`; also through the PLT. */
struct error *site_find_callee(struct site *site, const struct space *space, uint64_t ip,
			       struct callee *ret);
