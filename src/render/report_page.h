/* What the table and the call tree of the text report share. */
#pragma once

#include "base/text.h"
#include "render/report.h"

#define PERCENT_WIDTH 7
#define COLUMN_GAP 2

struct page {
	struct writer *out;
	const struct style *style;
	const struct report *report;
	struct report_section section;
	struct text cell, shortened; /* scratch space */
};

/* The text of a row's cell, valid until the next call. `origin` or `place` may be NULL if unused.
 */
const char *page_cell(struct page *page, enum key key, const struct origin *origin,
		      const struct place *place);

enum color place_color(const struct place *place);

/* Writes `text` in at most `width` columns, and returns how many it took. */
size_t page_put_fitted(struct page *page, const char *text, size_t width, enum color color);

/* A percentage and the gap after it. */
void page_put_percent(struct page *page, struct cost cost);

void page_put_table(struct page *page);
struct error *page_put_tree(struct page *page);
