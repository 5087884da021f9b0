/* The frame of the text report: its headings and its closing lines. */
#include <inttypes.h>

#include "render/label.h"
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/stop_text.h"
#include "render/utf8.h"

#define SMALL_PERCENT 2.0
#define MUCH_IDLE 10.0
#define MOST_STOP_REASONS 2

enum color place_color(const struct place *place)
{
	if (place->is_unknown)
		return COLOR_DIM;
	return place->in_kernel ? COLOR_KERNEL : COLOR_NONE;
}

size_t page_put_colored(struct page *page, const char *text, enum color color)
{
	begin_color(page->out, page->style, color);
	put_safe(page->out, text);
	end_color(page->out, page->style, color);
	return display_width(text);
}

void page_put_share(struct page *page, double percent, bool has_samples)
{
	enum color color = heat_of(percent);
	uint64_t hundredths = (uint64_t)(percent * 100 + 0.5);

	if (color == COLOR_NONE)
		color = has_samples ? COLOR_NONE : COLOR_DIM;
	begin_color(page->out, page->style, color);
	put_unsigned(page->out, hundredths / 100, PERCENT_WIDTH - strlen(".00%"), ' ');
	put_char(page->out, '.');
	put_unsigned(page->out, hundredths % 100, 2, '0');
	put_char(page->out, '%');
	end_color(page->out, page->style, color);
	put_repeated(page->out, ' ', COLUMN_GAP);
}

void page_put_percent(struct page *page, struct cost cost)
{
	page_put_share(page, report_percent(page->report, &page->section, cost), cost.samples);
}

double page_row_limit(const struct page *page)
{
	double limit = page->report->options->percent_limit;

	return limit < 0 && page->style->is_terminal ? TERMINAL_PERCENT_LIMIT : limit;
}

static void put_heading(struct page *page, uint32_t index)
{
	const struct profile *profile = page->report->profile;
	const struct counter *counter = profile->counters.data[index];
	struct cost total = profile->totals.data[index],
		    whole = profile_whole(profile, index, page->report->is_absolute);
	char cost[QUANTITY_SIZE];
	size_t room = page->style->width - min_u64(page->style->width / 2,
						   strlen(format_cost(counter, total, cost)) + 2);

	page_put_colored(page, cells_fit(&page->cells, counter->name, room), COLOR_BOLD);
	put_format(page->out, ": %s\n", cost);
	if (whole.samples != total.samples)
		put_format(page->out, "Percentages are of %s\n", format_cost(counter, whole, cost));
}

static struct error *put_section(struct page *page)
{
	const struct report_options *options = page->report->options;
	struct error *err = NULL;

	for (uint32_t member = 0; member < page->section.member_count; member++)
		put_heading(page, page->section.counter->index + member);
	if (options->is_latency)
		put(page->out, "Each sample is divided by the number of threads that ran then.\n");
	put_char(page->out, '\n');
	if (options->peeks.len)
		err = page_put_peek(page);
	else if (options->is_hierarchy)
		err = page_put_hierarchy(page);
	else
		page_put_table(page);
	put(page->out, options->peeks.len ? "" : "\n");
	return err || options->graph == GRAPH_NONE || has_chains(options) ? err
									  : page_put_tree(page);
}

static enum stop_reason commonest_stop(const uint64_t stops[static STOP_REASON_COUNT])
{
	enum stop_reason commonest = STOP_COMPLETE;

	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++) {
		if (stops[reason] > stops[commonest])
			commonest = reason;
	}
	return commonest;
}

static void describe_stacks(struct text *line, struct quality quality, bool has_waits)
{
	char share[QUANTITY_SIZE];

	if (quality.stops[STOP_NOT_RECORDED] == quality.samples) {
		text_puts(
			line,
			has_waits
				? "None of this time has a stack."
				: "No stacks were recorded; perf record --call-graph dwarf records them.");
		return;
	}
	if (quality.stops[STOP_NOT_STATED] == quality.samples) {
		text_puts(line, "The profile does not say whether its stacks are whole.");
		return;
	}
	text_printf(line, "Stacks: %s are complete",
		    format_share(quality.stops[STOP_COMPLETE], quality.samples, share));
	quality.stops[STOP_COMPLETE] = 0;
	for (size_t i = 0; i < MOST_STOP_REASONS; i++) {
		enum stop_reason reason = commonest_stop(quality.stops);

		if (quality.stops[reason])
			text_printf(line, ", %s %s",
				    format_share(quality.stops[reason], quality.samples, share),
				    stop_reason_text(reason));
		quality.stops[reason] = 0;
	}
	text_putc(line, '.');
}

static void describe_names(struct text *line, struct quality quality, const struct profile *profile)
{
	uint64_t lost = profile->lost;
	char number[QUANTITY_SIZE];

	text_printf(line, "Samples: %s have a name",
		    format_share(quality.named, quality.samples, number));
	if (lost)
		text_printf(line, "; %s more were lost while recording",
			    format_count(lost, number));
	text_putc(line, '.');

	uint64_t cut = 0;
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++)
		cut += stop_reason_is_cut(reason) && reason != STOP_MAX_STACK
			       ? quality.stops[reason]
			       : 0;
	if (percent_of(max_u64(cut, quality.samples - quality.named), quality.samples) >
		    SMALL_PERCENT &&
	    !profile->has_imports)
		text_puts(line, " Run perfsym doctor for the causes and their cures.");
}

static void describe_idleness(struct text *line, const struct profile *profile)
{
	struct cost all = { 0 };
	char share[QUANTITY_SIZE];

	vec_for_each(total, &profile->totals)
		cost_add(&all, *total);
	if (percent_of(profile->idle.waited, all.period) >= MUCH_IDLE &&
	    profile->idle.waited < all.period)
		text_printf(line,
			    "Idle: %s of this time is of %" PRIu64
			    " thread%s that hardly ran; --hide-idle leaves that out.",
			    format_share(profile->idle.waited, all.period, share),
			    profile->idle.threads, profile->idle.threads == 1 ? "" : "s");
}

static void put_line(struct page *page, struct text *line)
{
	if (text_string(line))
		put_paragraph(page->out, page->style, 0, line->data);
	else
		writer_fail(page->out);
	text_clear(line);
}

static void put_closing_lines(struct page *page)
{
	struct quality quality = profile_quality(page->report->profile);
	struct text *line = &page->cell;

	text_clear(line);
	if (!quality.samples) {
		put(page->out,
		    filter_is_empty(page->report->filter) ? "The capture has no samples.\n"
		    : page->report->filter->hides_idle && page->report->profile->idle.threads
			    ? "No sample is left without the idle threads.\n"
			    : "No sample matches the filters.\n");
		return;
	}
	describe_stacks(line, quality, page->report->profile->has_waits);
	put_line(page, line);
	describe_names(line, quality, page->report->profile);
	put_line(page, line);
	if (filter_is_empty(page->report->filter))
		describe_idleness(line, page->report->profile);
	if (line->len)
		put_line(page, line);
}

struct error *page_init(struct page *page, struct writer *out, const struct style *style,
			const struct report *report)
{
	*page = (struct page){ .out = out,
			       .style = style,
			       .report = report,
			       .cells = { &report->places, out, report->options->keeps_names_whole,
					  report->options->keeps_paths_whole,
					  .fitter.profile = report->profile } };
	return has_chains(report->options) ? chains_build(&page->chains, &report->places,
							  &report->functions, report->weight)
					   : NULL;
}

void page_deinit(struct page *page)
{
	chains_deinit(&page->chains);
	cells_deinit(&page->cells);
	text_deinit(&page->cell);
}

struct error *write_report_text(struct writer *out, const struct style *style,
				const struct report *report)
{
	CLEANUP(page_deinit) struct page page;
	struct error *err = page_init(&page, out, style, report);

	while (!err && report_next_section(report, &page.section)) {
		if (page.section.row_count && page.section.member_count)
			err = put_section(&page);
	}
	if (!err)
		put_closing_lines(&page);
	return err;
}
