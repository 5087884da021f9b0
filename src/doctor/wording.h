/* The library's findings in words, with their cures. */
#pragma once

#include "render/warnings.h"

/* Adds a warning for each finding, and empties `findings`. Many about files become a count. */
struct error *word_findings(struct findings *findings, struct warnings *warnings);

/* How the user can overrule this reason for refusing a file; "" if there is no way. */
const char *cure_for_refusal(const char *reason);
