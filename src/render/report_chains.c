/*
 * The stacks under a row, in the styles flat and folded.
 * Scripts read those, so they are as perf's.
 */
#include "render/report_page.h"

#define FLAT_INDENT 11

static void put_figure(struct page *page, struct cost cost)
{
	enum measure measure = page->report->options->graph_measure;

	if (measure)
		put_unsigned(page->out, measure == MEASURE_SAMPLES ? cost.samples : cost.period, 0,
			     ' ');
	else
		put_format(page->out, "%.2f%%", report_percent(page->report, &page->section, cost));
}

static void put_chain(struct page *page, const struct chain *chain)
{
	const struct report_options *options = page->report->options;
	bool is_flat = options->graph_style == STYLE_FLAT;

	put_repeated(page->out, ' ', is_flat ? FLAT_INDENT : 0);
	put_figure(page, chain->cost);
	for (size_t i = 0; i < chain->depth; i++) {
		const struct place *place =
			chain->frames[options->graph == GRAPH_CALLEE ? i : chain->depth - 1 - i];

		put(page->out, is_flat ? "\n                " : i ? ";" : " ");
		put_safe_except(page->out, place->function->label, ';', is_flat ? ';' : ':');
	}
	put(page->out, is_flat ? "\n\n" : "\n");
}

void page_put_chains(struct page *page, const struct row *row)
{
	const struct report_options *options = page->report->options;
	double limit = options->graph_limit < 0 ? GRAPH_PERCENT_LIMIT : options->graph_limit;
	uint32_t count = 0;

	for (const struct chain *chain = first_chain(&page->chains, row);
	     chain && (!options->most_chains || count < options->most_chains) &&
	     report_percent(page->report, &page->section, chain->cost) >= limit;
	     chain = chain->next, count++)
		put_chain(page, chain);
}
