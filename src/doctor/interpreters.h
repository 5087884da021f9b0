/* Interpreters, whose stacks show their own loop in place of the program's functions. */
#pragma once

#include "profile/profile.h"

struct interpreter {
	const char *language;
	const char *const *loops; /* the functions that run the program */
	bool names_all;		  /* once it names any generated code, it names all functions so */
	const char *cure;
};

struct hidden_program {
	const struct interpreter *interpreter;
	uint64_t samples;
};

typedef VEC(struct hidden_program) hidden_programs;

/* Appends those that hide the functions of a notable share of the samples. False if memory ran out.
 */
MUST_CHECK bool find_hidden_programs(const struct profile *profile, hidden_programs *programs);
