/* What to show for code that has no name. */
#pragma once

#include "base/text.h"
#include "machine/dso.h"

/* "[libc.so.6]" for an image with this path; "[unknown]" for NULL. */
static inline void append_unnamed_label(struct text *text, const char *path)
{
	const char *name = path ? dso_name_of(path) : "[unknown]";

	text_printf(text, name[0] == '[' ? "%s" : "[%s]", name);
}
