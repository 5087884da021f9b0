/* What the table and the call tree of the text report share. */
#pragma once

#include "base/text.h"
#include "query/chains.h"
#include "render/cells.h"
#include "render/report.h"

#define PERCENT_WIDTH 7
#define COLUMN_GAP 2
#define GRAPH_PERCENT_LIMIT 0.5

struct page {
	struct writer *out;
	const struct style *style;
	const struct report *report;
	struct report_section section;
	struct cells cells;
	struct chains chains; /* of all rows, if the style of the graph has them */
	struct text cell;     /* scratch space */
};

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
