/*
 * The lines and instructions of the hottest functions. A frame in one of those has a site, so that
 * the page can add up their costs for whatever is chosen.
 */
#pragma once

#include "base/numbering.h"
#include "export/export.h"
#include "query/annotation.h"
#include "render/json.h"

/* A zeroed one is empty. */
struct page_sources {
	const struct export_input *input;
	struct annotator annotator;
	struct findings findings;
	VEC(struct annotation) annotations;
	struct table numbers;	/* of those plus one, by module and function */
	struct numbering sites; /* each is an annotation, and an instruction or a line plus one */
};

struct error *page_sources_init(struct page_sources *sources, const struct export_input *input);
void page_sources_deinit(struct page_sources *sources);

/* Of a frame at a location, from 1; 0 if it has none. */
uint32_t page_site(struct page_sources *sources, const struct location *location, uint32_t index);

/* The members "annotations" and "sites". */
void page_write_sources(struct page_sources *sources, struct json *json);
