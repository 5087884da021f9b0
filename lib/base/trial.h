/* For a library that may crash or hang on what it is given. */
#pragma once

#include "base/util.h"

/* Whether `work` returns within seconds, in a copy of this process. False too if there can be none.
 */
bool survives_trial(void (*work)(void *context), void *context);
