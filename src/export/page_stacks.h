/* Fills the tables of the page from a profile. */
#pragma once

#include "export/page_sources.h"
#include "render/json.h"

/* Writes the members of page_tables.h, and "shortenedSamples". */
void page_write_stacks(struct json *json, const struct export_input *input,
		       struct page_sources *sources);
