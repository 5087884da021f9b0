/* Where a sampled memory access was served, in the words that readers of perf's output know. */
#pragma once

#include "base/text.h"

enum data_source_part {
	SOURCE_OPERATION,
	SOURCE_LEVEL,
	SOURCE_SNOOP,
	SOURCE_TLB,
	SOURCE_LOCK,
	SOURCE_BLOCK,
	SOURCE_PART_COUNT,
};

/* Appends one part of a sample's `data_source`, such as "L2 hit"; "N/A" if the CPU does not say. */
void append_data_source(struct text *out, uint64_t data_source, enum data_source_part part);
