/* Shortens the label of a function so that it still fits no other function of the profile. */
#pragma once

#include "profile/profile.h"

#define FITTING_PARTS 32 /* a power of two */

struct pool;

struct named_function {
	uint64_t hash; /* of its name without scopes and template arguments */
	const struct function *function;

	/* Its name and parameters without the ABI namespace; NULL until they are needed. */
	const char *signature;
	uint32_t name_length, length;
};

/* Set `profile`, and zero the rest. */
struct name_fitter {
	const struct profile *profile;
	VEC(struct named_function) index; /* by own name; built when a label is first too long */
	const struct function *function;  /* the current one */
	size_t first_rival, rivals_end;	  /* in `index`: those that may read as it does */
	size_t searches;		  /* for words that tell a name from its rivals */
	struct table expected;		  /* by function */
	struct arena arena, part_arenas[FITTING_PARTS];
	struct text name, plain, shortened, result;
};

void name_fitter_deinit(struct name_fitter *fitter);

/*
 * The label and then `remark`, in `width` columns if that can be done. Valid until the next call.
 * NULL if memory ran out.
 */
const char *fit_function(struct name_fitter *fitter, const struct function *function,
			 const char *remark, size_t width);

/* Announces a call of fit_function(). False if memory ran out. */
MUST_CHECK bool name_fitter_expect(struct name_fitter *fitter, const struct function *function,
				   const char *remark, size_t width);

/*
 * Does the work of the announced calls on all threads. That changes no label. `pool` may be NULL.
 * False if memory ran out.
 */
MUST_CHECK bool name_fitter_work_ahead(struct name_fitter *fitter, struct pool *pool);
