#include <inttypes.h>

#include "render/json.h"
#include "render/report.h"

static void write_origin_key(struct json *json, enum key key, const struct origin *origin)
{
	if (key == KEY_COMM || key == KEY_HOST)
		json_string(json, key_name(key), key == KEY_COMM ? origin->comm : origin->host);
	else if (key == KEY_CPU)
		json_id(json, key_name(key), origin->cpu);
	else
		json_id(json, key_name(key), key == KEY_PID ? origin->pid : origin->tid);
}

static void write_place_key(struct json *json, enum key key, const struct place *place)
{
	struct text line = { 0 };

	if (key != KEY_SRCLINE || !place->file) {
		json_string(json, key_name(key),
			    key == KEY_DSO	? place->dso
			    : key == KEY_SYMBOL ? place->symbol
						: place->file);
		return;
	}
	text_printf(&line, "%s:%" PRIu32, place->file, place->line);
	if (text_string(&line))
		json_string(json, key_name(key), line.data);
	else
		writer_fail(json->out);
	text_deinit(&line);
}

/* Either of `origin` and `place` may be NULL. */
static void write_keys(struct json *json, const struct report_options *options,
		       const struct origin *origin, const struct place *place)
{
	for (size_t i = 0; i < options->key_count; i++) {
		enum key key = options->keys[i];

		if ((BIT(key) & SAMPLE_KEYS) && origin)
			write_origin_key(json, key, origin);
		else if (!(BIT(key) & SAMPLE_KEYS) && place)
			write_place_key(json, key, place);
	}
	if (place) {
		json_candidates(json, place->candidates);
		json_bool(json, "inlined", place->is_inlined);
	}
}

static void write_costs(struct json *json, struct cost self, struct cost total)
{
	json_number(json, "self_samples", self.samples);
	json_number(json, "self_period", self.period);
	json_number(json, "total_samples", total.samples);
	json_number(json, "total_period", total.period);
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
		write_keys(json, report->options, row->origin, row->place);
		write_costs(json, row->tally.self, row->tally.total);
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
	write_keys(json, report->options, node->kind == NODE_ORIGIN ? node->origin : NULL,
		   node->kind == NODE_PLACE ? node->place : NULL);
	write_costs(json, node->self, node->total);
	json_close(json, '}');
}

/* A list and not nested objects: JSON readers refuse the depth that stacks reach. */
static struct error *write_tree(struct json *json, const struct report *report,
				const struct report_section *section)
{
	struct tree tree;
	struct error *err = report_build_tree(report, section, &tree);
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

static void write_quality(struct json *json, const struct report *report)
{
	struct quality quality = counts_quality(&report->counts);

	json_break(json);
	json_open(json, "stacks", '{');
	for (enum stop_reason reason = 0; reason < STOP_REASON_COUNT; reason++) {
		if (quality.stops[reason])
			json_number(json, stop_reason_name(reason), quality.stops[reason]);
	}
	json_close(json, '}');
	json_number(json, "named_samples", quality.named);
	json_number(json, "lost_samples", report->counts.lost);
	json_strings(json, "warnings", report->warnings->list.data, report->warnings->list.len);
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
		write_rows(&json, report, &section);
		if (report->options->graph != GRAPH_NONE)
			err = write_tree(&json, report, &section);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	write_quality(&json, report);
	json_end(&json);
	return err;
}
