/* The self costs as an outline, with a level for each key. */
#include "render/report_page.h"

#define LEVEL_INDENT 3
#define COUNT_WIDTH 12

/* Rows that agree in the keys up to some level. */
struct bunch {
	const struct row **rows;
	size_t count;
	struct cost cost;
};

struct level {
	struct page *page;
	size_t key;
};

static int by_key(const void *left, const void *right, void *context)
{
	const struct level *level = context;

	return compare_rows_by_key(&level->page->report->places, level->key,
				   *(const struct row *const *)left,
				   *(const struct row *const *)right);
}

/* Slices of time stay in their order. */
static int by_cost(const void *left, const void *right, void *context)
{
	const struct bunch *a = left, *b = right;
	const struct level *level = context;
	const struct report *report = level->page->report;
	int order = report->places.keys.data[level->key]->detail == DETAIL_TIME
			    ? 0
			    : compare_u64(cost_weight(b->cost, report->weight),
					  cost_weight(a->cost, report->weight));

	return order ? order : by_key(a->rows, b->rows, context);
}

static void put_line(struct level *level, const struct bunch *bunch)
{
	struct page *page = level->page;
	const struct report_options *options = page->report->options;
	const struct row *row = bunch->rows[0];
	size_t used = PERCENT_WIDTH + COLUMN_GAP + level->key * LEVEL_INDENT;

	put_repeated(page->out, ' ', level->key * LEVEL_INDENT);
	page_put_percent(page, bunch->cost);
	for (size_t i = 0; i < 2; i++) {
		if (i ? !options->shows_periods : !options->shows_counts)
			continue;
		put_unsigned(page->out, i ? bunch->cost.period : bunch->cost.samples, COUNT_WIDTH,
			     ' ');
		put_repeated(page->out, ' ', COLUMN_GAP);
		used += COUNT_WIDTH + COLUMN_GAP;
	}
	page_put_colored(
		page,
		cells_value(&page->cells,
			    (struct cell){ level->key, row->origin, row->place, row->place->dso },
			    page->style->width - (size_t)min_u64(used, page->style->width / 2)),
		level->key + 1 < options->keys.len ? COLOR_BOLD : COLOR_NONE);
	put_char(page->out, '\n');
}

/* It recurses once for each key. False if memory ran out. */
static bool put_level(struct page *page, struct bunch whole, size_t key)
{
	struct level level = { page, key };
	VEC(struct bunch) parts = { 0 };
	bool allocated = true;

	if (key == page->report->places.keys.len || !whole.count)
		return true;
	qsort_r(whole.rows, whole.count, sizeof(struct row *), by_key, &level);
	for (size_t i = 0; allocated && i < whole.count; i++) {
		if (!i || by_key(&whole.rows[i - 1], &whole.rows[i], &level))
			allocated = vec_push(&parts, (struct bunch){ .rows = &whole.rows[i] });
		if (!allocated)
			break;
		vec_last(&parts)->count++;
		cost_add(&vec_last(&parts)->cost, whole.rows[i]->tally.self);
	}
	vec_sort_with(&parts, by_cost, &level);
	vec_for_each(part, &parts) {
		if (!allocated ||
		    report_percent(page->report, &page->section, part->cost) < page_row_limit(page))
			continue;
		put_line(&level, part);
		allocated = put_level(page, *part, key + 1);
	}
	vec_free(&parts);
	return allocated;
}

struct error *page_put_hierarchy(struct page *page)
{
	const struct report_options *options = page->report->options;
	VEC(const struct row *) rows = { 0 };
	bool allocated = true;

	begin_color(page->out, page->style, COLOR_BOLD);
	put_format(page->out, "%*s%s%s", PERCENT_WIDTH, "Self",
		   options->shows_counts ? "       Samples" : "",
		   options->shows_periods ? "        Period" : "");
	for (size_t i = 0; i < options->keys.len; i++)
		put_format(page->out, "%s%s", i ? " / " : "  ", options->keys.data[i]->title);
	end_color(page->out, page->style, COLOR_BOLD);
	put_char(page->out, '\n');
	for (size_t i = 0; allocated && i < page->section.row_count; i++) {
		const struct row *row = page->section.rows[i];

		if (row->tally.self.samples &&
		    report_shows_row(page->report, &page->section, row, 0))
			allocated = vec_push(&rows, row);
	}
	allocated = allocated && put_level(page, (struct bunch){ rows.data, rows.len, { 0 } }, 0);
	vec_free(&rows);
	return error_unless_allocated(allocated);
}
