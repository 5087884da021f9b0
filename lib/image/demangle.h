/* From the names in binaries to the names in source code. */
#pragma once

#include "base/text.h"

/*
 * Appends the qualified name, without parameters, of a C++ or Rust symbol; or any other name as it
 * is. A symbol version (`@GLIBC_2.2.5`) is dropped either way.
 */
void demangle(const char *name, struct text *out);

/* The same without demangling. */
void strip_symbol_version(const char *name, struct text *out);
