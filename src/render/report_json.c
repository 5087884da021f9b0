#include <inttypes.h>

#include "render/label.h"
#include "render/report.h"

static void write_line(struct json *json, const char *name, struct key_value value)
{
	CLEANUP(text_deinit) struct text line = { 0 };

	text_printf(&line, "%s:%" PRId64, value.text, value.number);
	if (text_string(&line))
		json_string(json, name, line.data);
	else
		writer_fail(json->out);
}

static void write_value(struct json *json, const struct key *key, struct key_value value)
{
	if (key->type == KEY_TYPE_FUNCTION)
		json_function(json, value.function);
	else if (key->type == KEY_TYPE_ID)
		json_id(json, key->name, (int32_t)value.number);
	else if (key->detail && value.detail->is_number)
		json_literal(json, key->name, value.text);
	else if (key->type == KEY_TYPE_LINE && value.text)
		write_line(json, key->name, value);
	else
		json_string(json, key->name, value.text);
}

/* Either of `origin` and `place` may be NULL. */
static void write_keys(struct json *json, const struct places *places, const struct origin *origin,
		       const struct place *place)
{
	for (size_t i = 0; i < places->keys.len; i++) {
		const struct key *key = places->keys.data[i];

		if (key->of_sample ? origin != NULL : place != NULL)
			write_value(json, key, value_of_key(places, i, origin, place));
	}
	if (!place)
		return;
	/* Without the key dso, rows of two images would read alike. */
	if (place->function && !place->dso && place->function->has_namesake_elsewhere)
		json_string(json, "image", place->function->module_name);
	json_bool(json, "inlined", place->is_inlined);
}

static void write_costs(struct json *json, struct cost self, struct cost total)
{
	json_number(json, "self_samples", self.samples);
	json_number(json, "self_period", self.period);
	json_number(json, "total_samples", total.samples);
	json_number(json, "total_period", total.period);
}

static void write_waits(struct json *json, const struct row *row)
{
	json_number(json, "waits", row->waits);
	if (row->longest_wait || !row->waits)
		json_number(json, "longest_wait", row->longest_wait);
	else
		json_null(json, "longest_wait");
}

static void write_rows(struct json *json, const struct report *report,
		       const struct report_section *section)
{
	json_open(json, "rows", '[');
	for (size_t i = 0; i < section->row_count; i++) {
		const struct row *row = section->rows[i];

		if (!report_shows_row(report, section, row, report->options->percent_limit))
			continue;
		json_break(json);
		json_open(json, NULL, '{');
		write_keys(json, &report->places, row->origin, row->place);
		write_costs(json, row->tally.self, row->tally.total);
		if (report->profile->has_waits)
			write_waits(json, row);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_node(struct json *json, const struct report *report, const struct node *node)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_number(json, "depth", node->depth - 1);
	if (node->kind == NODE_CUT)
		json_bool(json, "cut", true);
	write_keys(json, &report->places, node->kind == NODE_ORIGIN ? node->origin : NULL,
		   node->kind == NODE_PLACE ? node->place : NULL);
	write_costs(json, node->self, node->total);
	json_close(json, '}');
}

/* A list and not nested objects: JSON readers refuse the depth that stacks reach. */
static struct error *write_tree(struct json *json, const struct report *report,
				const struct report_section *section)
{
	struct tree tree;
	struct error *err = report_build_tree(report, section, report->options->graph_limit, &tree);
	bool is_shown = true;

	json_open(json, "tree", '[');
	for (const struct node *node = &tree.root; !err && (node = tree_next(node, is_shown));) {
		is_shown = report_percent(report, section, node->total) >=
			   report->options->graph_limit;
		if (is_shown)
			write_node(json, report, node);
	}
	json_close(json, ']');
	tree_deinit(&tree);
	return err;
}

static void write_calls(struct json *json, const struct report *report, const char *key,
			const call_list *calls)
{
	json_open(json, key, '[');
	vec_for_each(call, calls) {
		json_break(json);
		json_open(json, NULL, '{');
		write_keys(json, &report->functions, NULL, (*call)->place);
		json_number(json, "samples", (*call)->cost.samples);
		json_number(json, "period", (*call)->cost.period);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static struct error *write_peek(struct json *json, const struct report *report,
				const struct report_section *section)
{
	CLEANUP(peek_deinit) struct peek peek = { 0 };
	struct error *err = report_build_peek(report, section, &peek);

	if (err)
		return err;
	json_open(json, "peek", '[');
	vec_for_each(peeked, &peek.functions) {
		json_break(json);
		json_open(json, NULL, '{');
		write_keys(json, &report->functions, NULL, (*peeked)->place);
		write_costs(json, (*peeked)->tally.self, (*peeked)->tally.total);
		write_calls(json, report, "callers", &(*peeked)->callers);
		write_calls(json, report, "callees", &(*peeked)->callees);
		json_close(json, '}');
	}
	json_close(json, ']');
	return NULL;
}

static void write_quality(struct json *json, const struct report *report)
{
	struct quality quality = profile_quality(report->profile);

	json_break(json);
	json_open(json, "stacks", '{');
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++) {
		if (quality.stops[reason])
			json_number(json, stop_reason_name(reason), quality.stops[reason]);
	}
	json_close(json, '}');
	json_number(json, "named_samples", quality.named);
	json_number(json, "lost_samples", report->profile->lost);
	json_warnings(json, report->warnings);
}

struct error *write_report_json(struct writer *out, const struct report *report)
{
	struct json json = { .out = out };
	struct error *err = NULL;

	json_open(&json, NULL, '{');
	json_number(&json, "schema", JSON_SCHEMA);
	json_open(&json, "events", '[');
	for (struct report_section section = { 0 };
	     !err && report_next_section(report, &section);) {
		if (!filter_accepts_counter(report->filter, section.counter))
			continue;
		json_break(&json);
		json_open(&json, NULL, '{');
		json_string(&json, "name", section.counter->name);
		json_number(&json, "samples", section.total.samples);
		json_number(&json, "period", section.total.period);
		if (report->is_absolute) {
			json_number(&json, "unfiltered_samples", section.whole.samples);
			json_number(&json, "unfiltered_period", section.whole.period);
		}
		write_rows(&json, report, &section);
		if (report->options->peeks.len)
			err = write_peek(&json, report, &section);
		if (!err && report->options->graph != GRAPH_NONE)
			err = write_tree(&json, report, &section);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	write_quality(&json, report);
	json_end(&json);
	return err;
}
