/* Shortens the label of a function so that it still fits no other function of the profile. */
#pragma once

#include "profile/profile.h"

struct named_function {
	uint64_t hash; /* of its name without scopes and template arguments */
	const struct function *function;
};

/* Set `profile`, and zero the rest. */
struct name_fitter {
	const struct profile *profile;
	VEC(struct named_function) index; /* by own name; built when a label is first too long */
	struct text name, shortened, result;
};

void name_fitter_deinit(struct name_fitter *fitter);

/*
 * The label and then `remark`, in `width` columns if that can be done. Valid until the next call.
 * NULL if memory ran out.
 */
const char *fit_function(struct name_fitter *fitter, const struct function *function,
			 const char *remark, size_t width);
