/* From the names in binaries to the names in source code. */
#pragma once

#include "base/text.h"
#include "debuginfo/source_index.h"

/*
 * Appends the qualified name, without parameters, of a symbol of C++, Rust, D or OCaml; or any
 * other name as it is. A symbol version (`@GLIBC_2.2.5`) is dropped either way.
 */
void demangle(const char *name, struct text *out);
/* The same for a name of Microsoft's scheme, which starts with '?'. */
void demangle_msvc(const char *name, struct text *out);

/* The same for one language. Each is false, and appends nothing, if the name is not of that. */
bool demangle_d(const char *name, struct text *out);
bool demangle_ocaml(const char *name, struct text *out);
bool demangle_java(const char *name, struct text *out); /* as perf's JVMTI agent writes them */
bool demangle_ada(const char *name, struct text *out);	/* which a name of C may pass for */

/* How to read a name. */
enum name_scheme {
	SCHEME_BY_PREFIX,
	SCHEME_ADA,	 /* or else that */
	SCHEME_VERBATIM, /* a runtime has made it up, so it has no symbol version */
};

/* The name of a symbol as `naming` wants it, with `suffix`; interned. NULL if memory ran out. */
const char *display_name(const struct naming *naming, const char *symbol, enum name_scheme scheme,
			 const char *suffix);

bool is_rust_symbol(const char *symbol);

/* Whether two C++ symbols demangle alike, parameters and all, as a destructor's variants do. */
bool have_one_signature(const char *a, const char *b);

/*
 * Those of a C++ symbol, interned; NULL for any other, or
 * without demangling. False if memory ran out.
 */
MUST_CHECK bool demangle_parameters(const struct naming *naming, const char *symbol,
				    const char **ret);
