/* How the formats name and colour a place. */
#pragma once

#include "base/text.h"
#include "query/places.h"

#define CUT_LABEL "[stack cut short]"

enum code_class {
	CLASS_USER,
	CLASS_INLINED,
	CLASS_KERNEL,
	CLASS_JIT,
	CLASS_WINDOWS,
	CLASS_OTHER, /* no code: a thread, or the mark of a cut stack */
	CLASS_COUNT,
};

enum code_class class_of(const struct place *place);
const char *class_name(enum code_class code_class);

/* "[libc.so.6]" for an image with this path; "[unknown]" for NULL. */
void append_unnamed_label(struct text *text, const char *path);

/* The symbol, or else that label, in `scratch`. If memory ran out it is empty, and `scratch`
 * failed. */
const char *label_of(const char *symbol, const char *path, struct text *scratch);
