/* The table of the text report. */
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/utf8.h"

#define NARROWEST_COLUMN 7
#define WIDTH_WITH_TIMES 100
#define ROWS_AHEAD ((size_t)2)

struct table_column {
	enum measure measure;
	uint32_t index;	       /* of the key, or of the member of the group */
	const struct key *key; /* NULL for a measure */
	size_t width;
	bool is_fixed;
};

struct table_layout {
	double limit;
	VEC(struct table_column) columns;
};

static const char *const measure_titles[MEASURE_COUNT] = {
	[MEASURE_SELF] = "Self", [MEASURE_TOTAL] = "Total",	[MEASURE_KERNEL] = "Kernel",
	[MEASURE_USER] = "User", [MEASURE_SAMPLES] = "Samples", [MEASURE_PERIOD] = "Period",
	[MEASURE_TIME] = "Time", [MEASURE_WAITS] = "Waits",	[MEASURE_LONGEST_WAIT] = "Longest",
};

static const char *cell_of(struct page *page, const struct row *row, size_t column, size_t width)
{
	return cells_value(&page->cells,
			   (struct cell){ column, row->origin, row->place, row->place->dso },
			   width);
}

/*
 * Rows are sorted, and all that they refer to is not.
 * Each step is loaded a while before the next.
 */
static const struct row *row_at(const struct page *page, size_t index)
{
	struct row *const *rows = &page->section.rows[index];

	if (index + 4 * ROWS_AHEAD >= page->section.row_count)
		return rows[0];

	const struct function *function = rows[ROWS_AHEAD]->place->function;
	prefetch(rows[4 * ROWS_AHEAD], 0, sizeof(struct row));
	prefetch(rows[3 * ROWS_AHEAD]->place, 0, 2 * CACHE_LINE);
	prefetch(rows[2 * ROWS_AHEAD]->place->function, 0,
		 sizeof(struct function) + CACHE_LINE - 1);
	if (function && rows[ROWS_AHEAD]->tally.self.samples)
		prefetch(function->label, 0,
			 min_u64(function->name_length, 8 * CACHE_LINE) + CACHE_LINE - 1);
	return rows[0];
}

static void measure_columns(struct page *page, struct table_layout *layout)
{
	for (size_t i = 0; i < page->section.row_count; i++) {
		const struct row *row = row_at(page, i);

		if (!report_shows_row(page->report, &page->section, row, layout->limit))
			continue;
		vec_for_each(column, &layout->columns) {
			if (!column->is_fixed && column->width < page->style->width)
				column->width = (size_t)max_u64(
					column->width,
					display_width(cell_of(page, row, column->index, SIZE_MAX)));
		}
	}
}

/* The column that can best spare a place, or NULL. */
static struct table_column *widest_column(struct table_layout *layout)
{
	struct table_column *widest = NULL;

	vec_for_each(column, &layout->columns) {
		if (!column->is_fixed && column->width > NARROWEST_COLUMN &&
		    (!widest || column->width * widest->key->importance >
					widest->width * column->key->importance))
			widest = column;
	}
	return widest;
}

static void fit_columns(struct table_layout *layout, size_t width)
{
	size_t used = 0;

	vec_for_each(column, &layout->columns) {
		column->width = (size_t)min_u64(column->width, width);
		used += column->width + (used ? COLUMN_GAP : 0);
	}
	for (struct table_column *column; used > width && (column = widest_column(layout)); used--)
		column->width--;
}

static struct table_column measure_column(const struct page *page, enum measure measure,
					  uint32_t member)
{
	struct cost total =
		page->report->profile->totals.data[page->section.counter->index + member];
	size_t width = PERCENT_WIDTH;
	char number[QUANTITY_SIZE];

	if (measure == MEASURE_SAMPLES || measure == MEASURE_WAITS || measure == MEASURE_PERIOD)
		width = (size_t)max_u64(
			width,
			strlen(format_count(
				measure == MEASURE_PERIOD ? total.period : total.samples, number)));
	return (struct table_column){ measure, member, NULL, width, true };
}

/* Shortening long names is most of the work on a table. False if memory ran out. */
static bool fit_names_ahead(struct page *page, const struct table_layout *layout)
{
	vec_for_each(column, &layout->columns) {
		bool has_names = column->key && column->key->type == KEY_TYPE_FUNCTION;

		for (size_t i = 0; has_names && i < page->section.row_count; i++) {
			const struct row *row = row_at(page, i);

			if (report_shows_row(page->report, &page->section, row, layout->limit) &&
			    !cells_expect_function(&page->cells, row->place, row->place->dso,
						   column->width))
				return false;
		}
	}
	return name_fitter_work_ahead(&page->cells.fitter, page->report->pool);
}

/* False if memory ran out. */
static bool plan_table(struct page *page, struct table_layout *layout)
{
	const struct report_options *options = page->report->options;
	struct column_list columns = report_columns(page->report, &page->section);

	for (size_t i = 0; i < columns.len; i++) {
		struct column column = columns.data[i];
		const struct key *key = column.measure ? NULL : options->keys.data[column.key];
		size_t width = i < options->widths.len ? (size_t)options->widths.data[i].first : 0;

		if (column.measure == MEASURE_TIME && page->style->width < WIDTH_WITH_TIMES)
			continue;
		if (key &&
		    !vec_push(&layout->columns,
			      (struct table_column){ MEASURE_NONE, column.key, key,
						     width ? width : strlen(key->title), width }))
			return false;
		for (uint32_t member = 0; !key && member < page->section.member_count; member++) {
			if (!vec_push(&layout->columns,
				      measure_column(page, column.measure, member)))
				return false;
		}
	}
	measure_columns(page, layout);
	fit_columns(layout, page->style->width);
	return fit_names_ahead(page, layout);
}

/* In a group, the title of a measure stands over its first member. */
static void put_titles(struct page *page, const struct table_layout *layout)
{
	begin_color(page->out, page->style, COLOR_BOLD);
	vec_for_each(column, &layout->columns) {
		bool is_last = column == vec_last(&layout->columns);

		if (column->key)
			put_left_aligned(
				page->out,
				column->is_fixed
					? cells_fit(&page->cells, column->key->title, column->width)
					: column->key->title,
				is_last ? 0 : column->width + COLUMN_GAP);
		else
			put_format(page->out, "%*s%*s", (int)column->width,
				   column->index ? "" : measure_titles[column->measure],
				   is_last ? 0 : COLUMN_GAP, "");
	}
	end_color(page->out, page->style, COLOR_BOLD);
	put_char(page->out, '\n');
}

static void put_measure(struct page *page, const struct table_column *column, const struct row *row)
{
	struct cost cost = row_cost(member_row(row, column->index), column->measure);
	char text[QUANTITY_SIZE];

	if (column->measure < MEASURE_SAMPLES) {
		page_put_share(
			page,
			report_member_percent(page->report, &page->section, column->index, cost),
			cost.samples);
		return;
	}
	if (column->measure >= MEASURE_TIME)
		put_format(page->out, "%*s", (int)column->width,
			   !cost.period ? "-"
					: (column->measure == MEASURE_WAITS
						   ? format_count
						   : format_duration)(cost.period, text));
	else
		put_unsigned(page->out,
			     column->measure == MEASURE_SAMPLES ? cost.samples : cost.period,
			     column->width, ' ');
	put_repeated(page->out, ' ', COLUMN_GAP);
}

static void put_row(struct page *page, const struct table_layout *layout, const struct row *row)
{
	/* Scripts know a row from a folded stack by the space that it starts with. */
	put(page->out, has_chains(page->report->options) ? " " : "");
	vec_for_each(column, &layout->columns) {
		if (!column->key) {
			put_measure(page, column, row);
			continue;
		}

		size_t used = page_put_colored(
			page, cell_of(page, row, column->index, column->width),
			column->key->type == KEY_TYPE_FUNCTION ? place_color(row->place)
							       : COLOR_NONE);
		if (column != vec_last(&layout->columns))
			put_repeated(page->out, ' ',
				     column->width - (size_t)min_u64(used, column->width) +
					     COLUMN_GAP);
	}
	put_char(page->out, '\n');
	if (has_chains(page->report->options))
		page_put_chains(page, row);
	if (page->report->options->explains_waits && row->waits)
		page_put_causes(page, row);
}

static void put_remainder(struct page *page, const struct table_layout *layout, uint64_t rows,
			  struct cost self)
{
	size_t indent = layout->columns.len > 1 && layout->columns.data[1].measure == MEASURE_TOTAL
				? PERCENT_WIDTH + COLUMN_GAP
				: 0;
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
		page_put_colored(
			page,
			cells_fit(&page->cells, page->cell.data,
				  page->style->width - indent - PERCENT_WIDTH - COLUMN_GAP),
			COLOR_DIM);
	put_char(page->out, '\n');
}

void page_put_table(struct page *page)
{
	struct table_layout layout = { .limit = page_row_limit(page) };
	struct cost hidden_self = { 0 };
	uint64_t hidden_rows = 0;

	if (!plan_table(page, &layout))
		writer_fail(page->out);
	put(page->out, has_chains(page->report->options) ? " " : "");
	put_titles(page, &layout);
	for (size_t i = 0; i < page->section.row_count; i++) {
		const struct row *row = row_at(page, i);

		if (report_shows_row(page->report, &page->section, row, layout.limit)) {
			put_row(page, &layout, row);
		} else if (report_shows_row(page->report, &page->section, row, 0)) {
			cost_add(&hidden_self, row->tally.self);
			hidden_rows++;
		}
	}
	if (hidden_rows)
		put_remainder(page, &layout, hidden_rows, hidden_self);
	vec_free(&layout.columns);
}
