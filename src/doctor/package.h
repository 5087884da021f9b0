/* Which package a file came from, so that `doctor` can name its debug package. */
#pragma once

#include "base/text.h"

/* The name of the installed Debian package that has the file, if any, is appended to `name`. */
void find_debian_package(const char *path, struct text *name);
