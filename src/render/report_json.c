#include "render/label.h"
#include "render/report.h"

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
		json_keys(json, &report->places, row->origin, row->place);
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
	json_keys(json, &report->places, node->kind == NODE_ORIGIN ? node->origin : NULL,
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
		json_keys(json, &report->functions, NULL, (*call)->place);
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
		json_keys(json, &report->functions, NULL, (*peeked)->place);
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
