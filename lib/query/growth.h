/*
 * How much more a function really costs:
 * what has only moved to it, or come into view, is left out.
 */
#pragma once

#include "query/difference.h"

/*
 * For a difference by function. Returns the growth of each row, by its index, to be freed; NULL if
 * memory ran out. It is 0 where noise could explain it.
 */
double *find_growths(const struct difference *difference);
