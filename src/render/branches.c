#include "render/branches.h"

#include <inttypes.h>

#include "render/json.h"
#include "render/label.h"
#include "render/quantity.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define NUMBERS_WIDTH 38
#define NARROWEST_END 24

/* The rows of one counter. */
struct section {
	const struct branch_row *rows, *end;
	uint64_t total;
};

static bool next_section(const struct branch_view *view, struct section *section)
{
	const struct branch_row *first = section->end ? section->end : view->counts->rows.data;
	size_t left = view->counts->rows.len -
		      (size_t)(section->end ? first - view->counts->rows.data : 0);

	*section = (struct section){ first, first, 0 };
	for (; left && section->end->counter == first->counter; left--)
		section->total += section->end++->count;
	return section->end != first;
}

static void cut_at_limit(struct section *section, double limit)
{
	while (section->end > section->rows &&
	       percent_of(section->end[-1].count, section->total) < limit)
		section->end--;
}

static const char *text_of(const struct branch_view *view, const struct branch_end *end,
			   struct text *text)
{
	struct branch_keys keys = view->counts->keys;

	text_clear(text);
	if (end->symbol || end->candidates)
		text_puts(text, shown_name(end->symbol, end->candidates));
	else if (keys.symbol || keys.dso)
		append_unnamed_label(text, end->dso, 0);
	if (end->symbol && end->dso)
		text_printf(text, " (%s)", dso_name_of(end->dso));
	if (keys.file)
		text_printf(text, "%s%s", text->len ? " " : "",
			    end->file ? source_base_name(end->file) : "?");
	if (end->line)
		text_printf(text, ":%" PRIu32, end->line);
	if (!text_string(text))
		writer_fail(view->out);
	return text->failed ? "" : text->data;
}

static void put_numbers(struct writer *out, const struct branch_row *row, uint64_t total)
{
	char count[QUANTITY_SIZE];

	put_format(out, "%6.2f%% %10s %9.1f%% ", percent_of(row->count, total),
		   format_count(row->count, count), percent_of(row->mispredicted, row->count));
	if (row->timed)
		put_format(out, "%7.1f  ", (double)row->cycles / (double)row->timed);
	else
		put(out, "      -  ");
}

static void put_section(const struct branch_view *view, const struct section *section)
{
	size_t comm_width = view->counts->keys.comm ? strlen("Command") : 0,
	       from_width = strlen("From");
	struct text text = { 0 }, shortened = { 0 };

	for (const struct branch_row *row = section->rows; row < section->end; row++) {
		comm_width = (size_t)max_u64(comm_width, row->comm ? display_width(row->comm) : 0);
		from_width = (size_t)max_u64(from_width,
					     display_width(text_of(view, &row->from, &text)));
	}
	comm_width += comm_width ? 2 : 0;

	size_t room =
		view->options->keeps_names_whole
			? SIZE_MAX
			: (size_t)max_u64(NARROWEST_END, (view->style->width -
							  min_u64(view->style->width,
								  NUMBERS_WIDTH + comm_width + 4)) /
								 2);
	from_width = (size_t)min_u64(from_width, room) + 2;
	begin_color(view->out, view->style, COLOR_BOLD);
	put(view->out, "  Share      Count     Missed  Cycles  ");
	put_left_aligned(view->out, comm_width ? "Command" : "", comm_width);
	put_left_aligned(view->out, "From", from_width);
	put(view->out, "To");
	end_color(view->out, view->style, COLOR_BOLD);
	for (const struct branch_row *row = section->rows; row < section->end; row++) {
		put_char(view->out, '\n');
		put_numbers(view->out, row, section->total);
		put_left_aligned(view->out, row->comm ? row->comm : "", comm_width);
		put_left_aligned(view->out,
				 shorten(text_of(view, &row->from, &text), room, &shortened),
				 from_width);
		put_safe(view->out, shorten(text_of(view, &row->to, &text), room, &shortened));
	}
	put(view->out, "\n\n");
	text_deinit(&text);
	text_deinit(&shortened);
}

void write_branches_text(const struct branch_view *view)
{
	double limit = view->options->percent_limit;
	char count[QUANTITY_SIZE];

	for (struct section section = { 0 }; next_section(view, &section);) {
		struct section shown = section;

		put_safe(view->out, view->counters->data[section.rows->counter]->name);
		put_format(view->out, ": %s branches\n\n", format_count(section.total, count));
		cut_at_limit(&shown, limit < 0 && view->style->is_terminal ? TERMINAL_PERCENT_LIMIT
									   : limit);
		put_section(view, &shown);
	}
	put(view->out,
	    view->counts->rows.len
		    ? "Missed is the share that was mispredicted. Cycles is the mean since the branch before.\n"
		    : "There are no branches.\n");
}

static void write_end(struct json *json, const char *key, const struct branch_end *end)
{
	json_open(json, key, '{');
	json_string(json, "dso", end->dso);
	json_string(json, "symbol", end->symbol);
	json_candidates(json, end->candidates);
	json_string(json, "file", end->file);
	json_known_number(json, "line", end->line);
	json_close(json, '}');
}

static void write_row(struct json *json, const struct branch_row *row)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "comm", row->comm);
	write_end(json, "from", &row->from);
	write_end(json, "to", &row->to);
	json_number(json, "count", row->count);
	json_number(json, "mispredicted", row->mispredicted);
	json_number(json, "cycles", row->cycles);
	json_close(json, '}');
}

void write_branches_json(const struct branch_view *view)
{
	struct json json = { .out = view->out };

	json_open(&json, NULL, '{');
	json_number(&json, "schema", JSON_SCHEMA);
	json_open(&json, "events", '[');
	for (struct section section = { 0 }; next_section(view, &section);) {
		struct section shown = section;

		json_open(&json, NULL, '{');
		json_string(&json, "name", view->counters->data[section.rows->counter]->name);
		json_number(&json, "branches", section.total);
		json_open(&json, "rows", '[');
		cut_at_limit(&shown, view->options->percent_limit);
		for (const struct branch_row *row = shown.rows; row < shown.end; row++)
			write_row(&json, row);
		json_close(&json, ']');
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_warnings(&json, view->warnings);
	json_end(&json);
}
