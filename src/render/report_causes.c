/* The lines under a row of waits: where they came from, and who ended them. */
#include "query/wait_causes.h"
#include "render/report_page.h"

#define LEAST_ROW_PERCENT 10.0
#define LEAST_PERCENT 2.0
#define MOST_PATHS 4
#define MOST_WAKERS 2
#define INDENT 2
#define LONGEST_NAME 48

static double percent_in(const struct page *page, const struct wait_cause *cause)
{
	return percent_of(cause->weight, cost_weight(page->section.whole, page->report->weight));
}

static void put_cause(struct page *page, const struct wait_cause *cause)
{
	CLEANUP(text_deinit) struct text line = { 0 };

	if (cause->waker)
		text_printf(&line, "woken by %s", cause->waker);
	for (size_t i = 0; cause->callers[i]; i++) {
		const char *name = fit_function(
			&page->cells.fitter, cause->callers[i]->function, "",
			page->report->options->keeps_names_whole ? SIZE_MAX : LONGEST_NAME);

		line.failed |= !name;
		text_printf(&line, "%s %s", i ? " <" : "from", name ? name : "");
	}
	if (!text_string(&line)) {
		writer_fail(page->out);
		return;
	}
	begin_color(page->out, page->style, COLOR_DIM);
	put_format(page->out, "%*.2f%%%*s", INDENT + PERCENT_WIDTH - 1, percent_in(page, cause),
		   COLUMN_GAP, "");
	end_color(page->out, page->style, COLOR_DIM);
	put_paragraph(page->out, page->style, INDENT + PERCENT_WIDTH + COLUMN_GAP, line.data);
}

static void put_heaviest(struct page *page, const wait_cause_list *causes, size_t most)
{
	for (size_t i = 0;
	     i < min_u64(causes->len, most) && percent_in(page, &causes->data[i]) >= LEAST_PERCENT;
	     i++)
		put_cause(page, &causes->data[i]);
}

void page_put_causes(struct page *page, const struct row *row)
{
	const struct report *report = page->report;
	CLEANUP(wait_causes_deinit) struct wait_causes causes = { 0 };

	if (report_percent(report, &page->section, row->tally.self) < LEAST_ROW_PERCENT)
		return;
	if (!wait_causes_find(&causes, &(struct cause_request){ &report->places, &report->functions,
								row, report->weight }))
		writer_fail(page->out);
	put_heaviest(page, &causes.paths, MOST_PATHS);
	put_heaviest(page, &causes.wakers, MOST_WAKERS);
}
