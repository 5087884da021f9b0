/* The table of the text report. */
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/utf8.h"

#define NARROWEST_COLUMN 7

struct column {
	enum key key;
	size_t width;
};

struct table_layout {
	double limit;
	bool shows_total;
	size_t count_width; /* 0 without that column */
	struct column columns[KEY_COUNT];
	size_t column_count;
};

static const struct {
	const char *title;
	size_t importance; /* when room is short, widths tend towards these proportions */
} column_kinds[KEY_COUNT] = {
	[KEY_HOST] = { "Host", 3 },	[KEY_COMM] = { "Command", 2 },
	[KEY_PID] = { "PID", 100 },	[KEY_TID] = { "TID", 100 },
	[KEY_CPU] = { "CPU", 100 },	[KEY_DSO] = { "Image", 3 },
	[KEY_SYMBOL] = { "Symbol", 7 }, [KEY_SRCLINE] = { "Line", 5 },
	[KEY_SRCFILE] = { "File", 4 },
};

static void measure_columns(struct page *page, struct table_layout *layout)
{
	for (size_t i = 0; i < page->section.row_count; i++) {
		const struct row *row = page->section.rows[i];

		if (!report_shows_row(page->report, &page->section, row, layout->limit))
			continue;
		for (struct column *column = layout->columns;
		     column < layout->columns + layout->column_count; column++)
			column->width = (size_t)max_u64(
				column->width, display_width(page_cell(page, column->key,
								       row->origin, row->place)));
	}
}

/* The column that can best spare a place, or NULL. */
static struct column *widest_column(struct table_layout *layout)
{
	struct column *widest = NULL;

	for (struct column *column = layout->columns;
	     column < layout->columns + layout->column_count; column++) {
		if (column->width > NARROWEST_COLUMN &&
		    (!widest || column->width * column_kinds[widest->key].importance >
					widest->width * column_kinds[column->key].importance))
			widest = column;
	}
	return widest;
}

static void fit_columns(struct table_layout *layout, size_t width)
{
	size_t used = (layout->shows_total ? 2U : 1U) * (size_t)(PERCENT_WIDTH + COLUMN_GAP) +
		      layout->count_width;

	for (size_t i = 0; i < layout->column_count; i++) {
		layout->columns[i].width = (size_t)min_u64(layout->columns[i].width, width);
		used += layout->columns[i].width + (i || layout->count_width ? COLUMN_GAP : 0);
	}
	for (struct column *column; used > width && (column = widest_column(layout)); used--)
		column->width--;
}

static struct table_layout plan_table(struct page *page)
{
	const struct report_options *options = page->report->options;
	struct table_layout layout = { .limit = options->percent_limit,
				       .column_count = options->key_count };
	char count[QUANTITY_SIZE];

	if (layout.limit < 0 && page->style->is_terminal)
		layout.limit = TERMINAL_PERCENT_LIMIT;
	/* Totals are news only where there are stacks, and keys that tell frames apart. */
	layout.shows_total =
		options->children == CHILDREN_FIRST ||
		(options->children == CHILDREN_SHOWN && page->section.counter->has_callchain &&
		 (page->report->counts.keys & ~SAMPLE_KEYS));
	if (options->shows_counts)
		layout.count_width =
			(size_t)max_u64(strlen("Samples"),
					strlen(format_count(page->section.total.samples, count)));
	for (size_t i = 0; i < options->key_count; i++)
		layout.columns[i] = (struct column){ options->keys[i],
						     strlen(column_kinds[options->keys[i]].title) };
	measure_columns(page, &layout);
	fit_columns(&layout, page->style->width);
	return layout;
}

static void put_titles(struct page *page, const struct table_layout *layout)
{
	begin_color(page->out, page->style, COLOR_BOLD);
	put_format(page->out, "%*s%*s", PERCENT_WIDTH, "Self", COLUMN_GAP, "");
	if (layout->shows_total)
		put_format(page->out, "%*s%*s", PERCENT_WIDTH, "Total", COLUMN_GAP, "");
	if (layout->count_width)
		put_format(page->out, "%*s%*s", (int)layout->count_width, "Samples", COLUMN_GAP,
			   "");
	for (size_t i = 0; i < layout->column_count; i++)
		put_left_aligned(
			page->out, column_kinds[layout->columns[i].key].title,
			i + 1 < layout->column_count ? layout->columns[i].width + COLUMN_GAP : 0);
	end_color(page->out, page->style, COLOR_BOLD);
	put_char(page->out, '\n');
}

static void put_row(struct page *page, const struct table_layout *layout, const struct row *row)
{
	page_put_percent(page, row->tally.self);
	if (layout->shows_total)
		page_put_percent(page, row->tally.total);
	if (layout->count_width) {
		put_unsigned(page->out, row->tally.self.samples, layout->count_width, ' ');
		put_repeated(page->out, ' ', COLUMN_GAP);
	}
	for (size_t i = 0; i < layout->column_count; i++) {
		const struct column *column = &layout->columns[i];
		size_t used = page_put_fitted(
			page, page_cell(page, column->key, row->origin, row->place), column->width,
			column->key == KEY_SYMBOL ? place_color(row->place) : COLOR_NONE);

		if (i + 1 < layout->column_count)
			put_repeated(page->out, ' ',
				     column->width - (size_t)min_u64(used, column->width) +
					     COLUMN_GAP);
	}
	put_char(page->out, '\n');
}

static void put_remainder(struct page *page, const struct table_layout *layout, uint64_t rows,
			  struct cost self)
{
	size_t indent = layout->shows_total ? PERCENT_WIDTH + COLUMN_GAP : 0;
	char count[QUANTITY_SIZE];

	text_clear(&page->cell);
	text_printf(&page->cell, "in %s more row%s below %g%%", format_count(rows, count),
		    rows == 1 ? "" : "s", layout->limit);
	if (page->cell.len + indent + strlen(" (see --percent-limit)") + PERCENT_WIDTH +
		    COLUMN_GAP <=
	    page->style->width)
		text_puts(&page->cell, " (see --percent-limit)");
	page_put_percent(page, self);
	put_repeated(page->out, ' ', indent);
	if (text_string(&page->cell))
		page_put_fitted(page, page->cell.data,
				page->style->width - indent - PERCENT_WIDTH - COLUMN_GAP,
				COLOR_DIM);
	put_char(page->out, '\n');
}

void page_put_table(struct page *page)
{
	struct table_layout layout = plan_table(page);
	struct cost hidden_self = { 0 };
	uint64_t hidden_rows = 0;

	put_titles(page, &layout);
	for (size_t i = 0; i < page->section.row_count; i++) {
		const struct row *row = page->section.rows[i];

		if (report_shows_row(page->report, &page->section, row, layout.limit)) {
			put_row(page, &layout, row);
		} else if (report_shows_row(page->report, &page->section, row, 0)) {
			cost_add(&hidden_self, row->tally.self);
			hidden_rows++;
		}
	}
	if (hidden_rows)
		put_remainder(page, &layout, hidden_rows, hidden_self);
}
