/* Why stacks end, in words. */
#pragma once

#include "profile/outcome.h"

/* The end of a sentence that starts "These stacks…". */
const char *stop_reason_text(enum stop_reason reason);
