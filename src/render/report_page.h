/* What the table and the call tree of the text report share. */
#pragma once

#include "base/text.h"
#include "query/chains.h"
#include "render/name_fitter.h"
#include "render/report.h"

#define PERCENT_WIDTH 7
#define COLUMN_GAP 2
#define GRAPH_PERCENT_LIMIT 0.5

struct page {
	struct writer *out;
	const struct style *style;
	const struct report *report;
	struct report_section section;
	struct name_fitter fitter;
	struct chains chains;	     /* of all rows, if the style of the graph has them */
	struct text cell, shortened; /* scratch space */
};

/* Its `origin` or `place` may be NULL if the key does not look at it. */
struct cell {
	size_t key; /* its index among those of the report */
	const struct origin *origin;
	const struct place *place;
	bool has_image; /* the image is shown beside it */
};

/* The text of a cell, in `width` columns if that can be done. It is valid until the next call. */
const char *page_cell(struct page *page, struct cell cell, size_t width);

/* The same for the function of a place. */
const char *page_function(struct page *page, const struct place *place, bool has_image,
			  size_t width);

/* The same for any text. */
const char *page_fit(struct page *page, const char *text, size_t width);

enum color place_color(const struct place *place);

/* Returns how many columns it took. */
size_t page_put_colored(struct page *page, const char *text, enum color color);

/* A percentage and the gap after it. */
void page_put_percent(struct page *page, struct cost cost);

void page_put_share(struct page *page, double percent, bool has_samples);

/* Call page_deinit() even after an error. */
struct error *page_init(struct page *page, struct writer *out, const struct style *style,
			const struct report *report);
void page_deinit(struct page *page);

/* The limit that the table goes by, in percent. */
double page_row_limit(const struct page *page);

void page_put_table(struct page *page);
void page_put_chains(struct page *page, const struct row *row);
void page_put_causes(struct page *page, const struct row *row);
struct error *page_put_hierarchy(struct page *page);
struct error *page_put_tree(struct page *page);
struct error *page_put_peek(struct page *page);
