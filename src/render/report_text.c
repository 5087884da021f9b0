/* The frame of the text report: its headings, its cells and its closing lines. */
#include <inttypes.h>

#include "render/label.h"
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/shorten.h"
#include "render/stop_text.h"
#include "render/utf8.h"

#define SMALL_PERCENT 2.0
#define MOST_STOP_REASONS 2

static const char *checked(struct page *page, const char *text)
{
	if (!text)
		writer_fail(page->out);
	return text ? text : "";
}

const char *page_fit(struct page *page, const char *text, size_t width)
{
	return page->report->options->keeps_names_whole ? text
							: shorten(text, width, &page->shortened);
}

const char *page_function(struct page *page, const struct place *place, bool has_image,
			  size_t width)
{
	const struct function *function = place->function;
	struct text *remark = &page->cell;

	text_clear(remark);
	if (function->has_namesake_elsewhere && !has_image)
		text_printf(remark, " (%s)", function->module_name);
	if (place->is_inlined)
		text_puts(remark, " (inlined)");
	return checked(page,
		       fit_function(&page->fitter, function, checked(page, text_string(remark)),
				    page->report->options->keeps_names_whole ? SIZE_MAX : width));
}

const char *page_cell(struct page *page, struct cell cell, size_t width)
{
	const struct places *places = &page->report->places;
	struct key_value value = value_of_key(places, cell.key, cell.origin, cell.place);
	enum key_type type = places->keys.data[cell.key]->type;
	struct text *text = &page->cell;

	if (type == KEY_TYPE_FUNCTION)
		return page_function(page, cell.place, cell.has_image, width);
	text_clear(text);
	if (type == KEY_TYPE_ID && value.number == ID_UNKNOWN)
		text_putc(text, '-');
	else if (type == KEY_TYPE_ID)
		text_printf(text, "%" PRId64, value.number);
	else if (!value.text)
		text_puts(text, "[unknown]");
	else
		text_puts(text, type == KEY_TYPE_TEXT ? value.text
						      : places_path_tail(places, value.text));
	if (type == KEY_TYPE_LINE && value.text)
		text_printf(text, ":%" PRId64, value.number);
	return page_fit(page, checked(page, text_string(text)), width);
}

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

void page_put_percent(struct page *page, struct cost cost)
{
	double percent = report_percent(page->report, &page->section, cost);
	enum color color = heat_of(percent);
	uint64_t hundredths = (uint64_t)(percent * 100 + 0.5);

	if (color == COLOR_NONE)
		color = cost.samples ? COLOR_NONE : COLOR_DIM;
	begin_color(page->out, page->style, color);
	put_unsigned(page->out, hundredths / 100, PERCENT_WIDTH - strlen(".00%"), ' ');
	put_char(page->out, '.');
	put_unsigned(page->out, hundredths % 100, 2, '0');
	put_char(page->out, '%');
	end_color(page->out, page->style, color);
	put_repeated(page->out, ' ', COLUMN_GAP);
}

static struct error *put_section(struct page *page)
{
	const struct report_section *section = &page->section;
	char cost[QUANTITY_SIZE];
	size_t room = page->style->width -
		      min_u64(page->style->width / 2,
			      strlen(format_cost(section->counter, section->total, cost)) + 2);

	page_put_colored(page, page_fit(page, section->counter->name, room), COLOR_BOLD);
	put_format(page->out, ": %s\n", cost);
	if (section->whole.samples != section->total.samples)
		put_format(page->out, "Percentages are of %s\n",
			   format_cost(section->counter, section->whole, cost));
	put_char(page->out, '\n');

	struct error *err = NULL;
	if (page->report->options->peeks.len) {
		err = page_put_peek(page);
	} else {
		page_put_table(page);
		put_char(page->out, '\n');
	}
	return err || page->report->options->graph == GRAPH_NONE ? err : page_put_tree(page);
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

static void describe_stacks(struct text *line, struct quality quality)
{
	char share[QUANTITY_SIZE];

	if (quality.stops[STOP_NOT_RECORDED] == quality.samples) {
		text_puts(line,
			  "No stacks were recorded; perf record --call-graph dwarf records them.");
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

static void describe_names(struct text *line, struct quality quality, uint64_t lost)
{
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
	    SMALL_PERCENT)
		text_puts(line, " Run perfsym doctor for the causes and their cures.");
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
		put(page->out, filter_is_empty(page->report->filter)
				       ? "The capture has no samples.\n"
				       : "No sample matches the filters.\n");
		return;
	}
	describe_stacks(line, quality);
	put_line(page, line);
	describe_names(line, quality, page->report->profile->lost);
	put_line(page, line);
}

struct error *write_report_text(struct writer *out, const struct style *style,
				const struct report *report)
{
	struct page page = {
		.out = out, .style = style, .report = report, .fitter.profile = report->profile
	};
	struct error *err = NULL;

	while (!err && report_next_section(report, &page.section)) {
		if (page.section.total.samples)
			err = put_section(&page);
	}
	if (!err)
		put_closing_lines(&page);
	name_fitter_deinit(&page.fitter);
	text_deinit(&page.cell);
	text_deinit(&page.shortened);
	return err;
}
