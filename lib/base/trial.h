/* For a library that may crash or hang on what it is given. */
#pragma once

#include "base/error.h"

/*
 * Whether `work` returns within seconds, in a copy of this
 * process. An error if there can be none.
 */
struct error *run_trial(void (*work)(void *context), void *context, bool *survives_ret);
