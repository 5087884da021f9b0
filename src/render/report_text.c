/* The frame of the text report: its headings, its cells and its closing lines. */
#include <inttypes.h>

#include "render/label.h"
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define SMALL_PERCENT 2.0
#define MOST_STOP_REASONS 2

static void format_id(struct text *cell, int32_t id)
{
	if (id == ID_UNKNOWN)
		text_putc(cell, '-');
	else
		text_printf(cell, "%" PRId32, id);
}

static void append_symbol(struct text *cell, const struct place *place)
{
	text_puts(cell, shown_name(place->symbol, place->candidates));
	if (place->is_inlined)
		text_puts(cell, " (inlined)");
}

const char *page_cell(struct page *page, enum key key, const struct origin *origin,
		      const struct place *place)
{
	struct text *cell = &page->cell;

	text_clear(cell);
	if (key == KEY_HOST)
		return origin->host ? origin->host : "[unknown]";
	if (key == KEY_COMM)
		return origin->comm;
	if (key == KEY_DSO)
		return dso_name_of(place->dso);
	if ((BIT(key) & SOURCE_KEYS) && (key == KEY_SRCFILE || !place->file))
		return place->file ? source_base_name(place->file) : "[unknown]";
	if (key == KEY_SRCLINE)
		text_printf(cell, "%s:%" PRIu32, source_base_name(place->file), place->line);
	else if (key == KEY_SYMBOL && !place->symbol && !place->candidates)
		append_unnamed_label(cell, place->dso);
	else if (key == KEY_SYMBOL)
		append_symbol(cell, place);
	else
		format_id(cell, key == KEY_PID	 ? origin->pid
				: key == KEY_TID ? origin->tid
						 : origin->cpu);
	if (text_string(cell))
		return cell->data;
	writer_fail(page->out);
	return "";
}

enum color place_color(const struct place *place)
{
	if (!place->symbol && !place->file)
		return COLOR_DIM;
	return place->in_kernel ? COLOR_KERNEL : COLOR_NONE;
}

size_t page_put_fitted(struct page *page, const char *text, size_t width, enum color color)
{
	if (!page->report->options->keeps_names_whole)
		text = shorten(text, width, &page->shortened);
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

	page_put_fitted(page, section->counter->name, room, COLOR_BOLD);
	put_format(page->out, ": %s\n\n", cost);
	page_put_table(page);
	put_char(page->out, '\n');
	return page->report->options->graph == GRAPH_NONE ? NULL : page_put_tree(page);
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
	struct quality quality = counts_quality(&page->report->counts);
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
	describe_names(line, quality, page->report->counts.lost);
	put_line(page, line);
}

struct error *write_report_text(struct writer *out, const struct style *style,
				const struct report *report)
{
	struct page page = { .out = out, .style = style, .report = report };
	struct error *err = NULL;

	while (!err && report_next_section(report, &page.section)) {
		if (page.section.total.samples)
			err = put_section(&page);
	}
	if (!err)
		put_closing_lines(&page);
	text_deinit(&page.cell);
	text_deinit(&page.shortened);
	return err;
}
