/* From the names in binaries to the names in source code. */
#pragma once

#include "base/text.h"
#include "debuginfo/source_index.h"

/*
 * Appends the qualified name, without parameters, of a C++ or Rust symbol; or any other name as it
 * is. A symbol version (`@GLIBC_2.2.5`) is dropped either way.
 */
void demangle(const char *name, struct text *out);
/* The same for a name of Microsoft's scheme, which starts with '?'. */
void demangle_msvc(const char *name, struct text *out);

/* The name of a symbol as `naming` wants it, with `suffix`; interned. NULL if memory ran out. */
const char *display_name(const struct naming *naming, const char *symbol, const char *suffix);

bool is_rust_symbol(const char *symbol);

/* Those of a C++ symbol, interned; NULL for any other, or without demangling. False if memory ran
 * out. */
MUST_CHECK bool demangle_parameters(const struct naming *naming, const char *symbol,
				    const char **ret);
