/* The table of the text report. */
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/utf8.h"

#define NARROWEST_COLUMN 7

struct column {
	const struct key *key;
	size_t width;
};

struct table_layout {
	double limit;
	bool shows_total;
	size_t count_width; /* 0 without that column */
	struct column columns[MAX_KEYS];
	size_t column_count;
};

static const char *cell_of(struct page *page, const struct row *row, size_t column, size_t width)
{
	return page_cell(page, (struct cell){ column, row->origin, row->place, row->place->dso },
			 width);
}

static void measure_columns(struct page *page, struct table_layout *layout)
{
	for (size_t i = 0; i < page->section.row_count; i++) {
		const struct row *row = page->section.rows[i];

		if (!report_shows_row(page->report, &page->section, row, layout->limit))
			continue;
		for (size_t index = 0; index < layout->column_count; index++) {
			struct column *column = &layout->columns[index];

			if (column->width < page->style->width)
				column->width = (size_t)max_u64(
					column->width,
					display_width(cell_of(page, row, index, SIZE_MAX)));
		}
	}
}

/* The column that can best spare a place, or NULL. */
static struct column *widest_column(struct table_layout *layout)
{
	struct column *widest = NULL;

	for (struct column *column = layout->columns;
	     column < layout->columns + layout->column_count; column++) {
		if (column->width > NARROWEST_COLUMN &&
		    (!widest || column->width * widest->key->importance >
					widest->width * column->key->importance))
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
				       .column_count = options->keys.len };
	char count[QUANTITY_SIZE];

	if (layout.limit < 0 && page->style->is_terminal)
		layout.limit = TERMINAL_PERCENT_LIMIT;
	/* Totals are news only where there are stacks, and keys that tell frames apart. */
	layout.shows_total =
		options->children == CHILDREN_FIRST ||
		(options->children == CHILDREN_SHOWN && page->section.counter->has_callchain &&
		 key_list_tells_frames(&options->keys));
	if (options->shows_counts)
		layout.count_width =
			(size_t)max_u64(strlen("Samples"),
					strlen(format_count(page->section.total.samples, count)));
	for (size_t i = 0; i < options->keys.len; i++)
		layout.columns[i] = (struct column){ options->keys.data[i],
						     strlen(options->keys.data[i]->title) };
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
			page->out, layout->columns[i].key->title,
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
		size_t used = page_put_colored(page, cell_of(page, row, i, column->width),
					       column->key->type == KEY_TYPE_FUNCTION
						       ? place_color(row->place)
						       : COLOR_NONE);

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
		page_put_colored(page,
				 page_fit(page, page->cell.data,
					  page->style->width - indent - PERCENT_WIDTH - COLUMN_GAP),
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
