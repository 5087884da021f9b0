/* Names without what a rebuild changes in them. */
#pragma once

#include "base/text.h"

/* Leaves out the numbers and positions of lambdas, closures and outlined regions, and Rust's
 * hashes. */
void append_lasting_name(struct text *out, const char *name);

/* Of an image: leaves out versions and hashes, so that libfoo-1.2.so matches libfoo-1.3.so. */
void append_lasting_image(struct text *out, const char *name);
