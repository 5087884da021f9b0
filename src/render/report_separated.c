/* The report for programs that were written for perf report -t. */
#include <inttypes.h>

#include "render/report_page.h"
#include "render/separated.h"

static const char *title_of(const struct report *report, const struct column_list *columns,
			    struct column column)
{
	static const char *const measures[MEASURE_COUNT] = {
		[MEASURE_SELF] = "Overhead",   [MEASURE_TOTAL] = "Children",
		[MEASURE_KERNEL] = "sys",      [MEASURE_USER] = "usr",
		[MEASURE_SAMPLES] = "Samples", [MEASURE_PERIOD] = "Period",
	};

	if (column.measure == MEASURE_SELF && report->options->is_latency)
		return "Latency";
	if (column.measure)
		return column.measure == MEASURE_SELF && columns->data[0].measure == MEASURE_TOTAL
			       ? "Self"
			       : measures[column.measure];
	return separated_title(report->options->keys.data[column.key]);
}

/* perf leaves out a key of which a filter has chosen one value. */
static bool is_elided(const struct report *report, struct column column)
{
	const struct filter *filter = report->filter;
	const char *name = column.measure ? "" : report->options->keys.data[column.key]->name;

	return (equals(name, "comm") && filter->comms.len == 1) ||
	       (equals(name, "dso") && filter->dsos.len == 1) ||
	       (equals(name, "symbol") && filter->symbols.len == 1);
}

static struct column_list shown_columns(const struct page *page)
{
	struct column_list all = report_columns(page->report, &page->section), shown = { 0 };
	bool has_key = false;

	for (size_t i = 0; i < all.len; i++) {
		if (is_elided(page->report, all.data[i]))
			continue;
		column_list_add(&shown, all.data[i]);
		has_key |= !all.data[i].measure;
	}
	return has_key ? shown : all;
}

static void put_heading(struct page *page, const struct column_list *columns)
{
	const struct profile *profile = page->report->profile;
	uint32_t first = page->section.counter->index, count = page->section.member_count;
	struct cost total = { 0 };

	for (uint32_t i = 0; i < count; i++)
		cost_add(&total, profile->totals.data[first + i]);
	put_format(page->out, "# Samples: %" PRIu64 " of event%s '", total.samples,
		   count > 1 ? "s" : "");
	for (uint32_t i = 0; i < count; i++) {
		put(page->out, i ? ", " : "");
		put_safe(page->out, profile->counters.data[first + i]->name);
	}
	put_format(page->out, "'\n# Event count (approx.): %" PRIu64 "\n#\n# ", total.period);
	for (size_t i = 0; i < columns->len; i++)
		put_format(page->out, "%s%s", i ? page->report->options->separator : "",
			   title_of(page->report, columns, columns->data[i]));
	put_char(page->out, '\n');
}

static void put_measure(struct page *page, const struct row *row, enum measure measure)
{
	for (uint32_t member = 0; member < page->section.member_count; member++) {
		struct cost cost = row_cost(member_row(row, member), measure);

		if (measure < MEASURE_SAMPLES)
			put_format(
				page->out, " %.2f%%",
				report_member_percent(page->report, &page->section, member, cost));
		else
			put_format(page->out, " %" PRIu64,
				   measure == MEASURE_SAMPLES ? cost.samples : cost.period);
	}
}

static void put_value(struct page *page, const struct row *row, uint32_t index)
{
	const struct key *key = page->report->options->keys.data[index];
	const char *separator = page->report->options->separator;
	struct key_value value =
		value_of_key(&page->report->places, index, row->origin, row->place);

	if (key->type == KEY_TYPE_FUNCTION) {
		put_separated_symbol(page->out, value.function, row->place->in_kernel, separator);
	} else if (equals(key->name, "cpu")) {
		put_format(page->out, "%.3" PRId64, value.number);
	} else {
		put(page->out, key->detail == DETAIL_DATA_SYMBOL ||
					       key->detail == DETAIL_CACHE_LINE ||
					       key->detail == DETAIL_PHYSICAL_ADDRESS
				       ? "[.] "
				       : "");
		put_separated_field(
			page->out,
			cells_value(&page->cells,
				    (struct cell){ index, row->origin, row->place, true },
				    SIZE_MAX),
			separator);
	}
}

static void put_section(struct page *page)
{
	const struct report_options *options = page->report->options;
	struct column_list columns = shown_columns(page);

	if (!options->is_quiet)
		put_heading(page, &columns);
	for (size_t i = 0; i < page->section.row_count; i++) {
		const struct row *row = page->section.rows[i];

		if (!report_shows_row(page->report, &page->section, row, options->percent_limit))
			continue;
		for (size_t index = 0; index < columns.len; index++) {
			put(page->out, index ? options->separator : "");
			if (columns.data[index].measure)
				put_measure(page, row, columns.data[index].measure);
			else
				put_value(page, row, columns.data[index].key);
		}
		put_char(page->out, '\n');
		if (has_chains(options))
			page_put_chains(page, row);
	}
	put_char(page->out, '\n');
}

struct error *write_report_separated(struct writer *out, const struct report *report)
{
	const struct style style = { .width = UINT16_MAX };
	CLEANUP(page_deinit) struct page page;
	struct error *err = page_init(&page, out, &style, report);

	if (!report->options->is_quiet)
		put_format(out, "# Total Lost Samples: %" PRIu64 "\n#\n", report->profile->lost);
	while (!err && report_next_section(report, &page.section)) {
		if (!page.section.row_count || !page.section.member_count)
			continue;
		put_section(&page);
		if (report->options->graph != GRAPH_NONE && !has_chains(report->options))
			err = page_put_tree(&page);
	}
	return err;
}
