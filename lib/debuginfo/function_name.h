/* The parts of a function's name that tell only which copy or instance of it this is. */
#pragma once

#include "base/text.h"

#define ELLIPSIS "..."

/* libstdc++ puts this into many names, where it says nothing to a reader. */
#define ABI_NAMESPACE "__cxx11::"

/* Its length without what compilers add to clones and parts, such as ".constprop.0" or ".cold". */
size_t length_without_clone_marks(const char *name);

/* Appends a name from a JIT compiler without the mark of the tier that compiled it. */
void append_without_tier(const char *name, struct text *out);

void append_without_abi_namespace(struct text *out, const char *name, size_t length);

/*
 * The length of what starts at the angle bracket `at` in `name`,
 * if that is part of an operator; else 0.
 */
size_t operator_length(const char *name, const char *at);

/*
 * Sets `out` to `name` with an ellipsis for the template arguments that are nested more than
 * `shown` deep, and without ABI_NAMESPACE. Gives up once it has more than `limit` bytes.
 */
void drop_template_arguments(const char *name, size_t shown, size_t limit, struct text *out);
