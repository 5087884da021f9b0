/* Interpreters, whose stacks show their own loop in place of the program's functions. */
#pragma once

#include "profile/profile.h"

struct interpreter {
	const char *language;
	const char *const *loops; /* the functions that run the program */
	const char
		*cured_prefix; /* of the names that its cure brings; NULL if nothing shows that */
	const char *cure;
};

struct hidden_program {
	const struct interpreter *interpreter;
	uint64_t samples;
};

typedef VEC(struct hidden_program) hidden_programs;

/* Appends those that hide the functions of many samples. False if memory ran out. */
MUST_CHECK bool find_hidden_programs(const struct profile *profile, hidden_programs *programs);
