/*
 * An index in front of another, which remembers its answers. So many threads can work them out
 * ahead, and the cache can keep them for the next run, which then need not read the file at all.
 */
#pragma once

#include "debuginfo/source_index.h"

/* Takes `inner`, which can fork. `*ret` is NULL after an error. */
struct error *memo_index_open(struct source_index *inner, const struct naming *naming,
			      struct source_index **ret);
