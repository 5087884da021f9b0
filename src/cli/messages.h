/* What goes to standard error. */
#pragma once

#include "locate/lookup.h"

/* Writes "perfsym: KIND MESSAGE" to standard error. */
void print_message(const char *kind, const char *message);

/* Writes each file that was tried to standard error. */
void print_attempts(const struct lookup *lookup);
