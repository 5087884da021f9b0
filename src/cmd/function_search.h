/* The function that the user has named. */
#pragma once

#include "query/functions.h"

/*
 * Keeps the functions that `text` names: as perfsym prints one, mangled, without its scopes, or by
 * a part that only one name has. Overloads and other namesakes all stay. An error lists near names.
 */
struct error *choose_by_name(const struct profile *profile, function_list *functions,
			     const char *text);
