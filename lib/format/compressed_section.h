/* Sections of debug information that are stored compressed, in ELF and in PE files. */
#pragma once

#include "base/decompress.h"

/* ".zdebug_info" goes by ".debug_info" too. */
static inline bool is_section_named(const char *stored, const char *name)
{
	return equals(stored, name) ||
	       (starts_with(stored, ".zdebug") && equals(stored + 2, name + 1));
}

/* In the older form, which the name shows. */
bool is_gnu_compressed(const char *name, struct span bytes);

/* Each fills the empty `out`. */
struct error *unpack_gnu_section(struct span bytes, struct text *out);
struct error *unpack_section(enum compression compression, struct cursor stored, uint64_t size,
			     struct text *out);
