#include <stdio.h>

#include "render/diff.h"
#include "render/label.h"

static void write_real(struct json *json, const char *key, double value)
{
	char number[64];

	snprintf(number, sizeof(number), "%.15g", value);
	json_literal(json, key, number);
}

static void write_change(struct json *json, struct change change)
{
	json_number(json, "old_samples", change.costs[SIDE_OLD].samples);
	json_number(json, "new_samples", change.costs[SIDE_NEW].samples);
	json_number(json, "old_period", change.costs[SIDE_OLD].period);
	json_number(json, "new_period", change.costs[SIDE_NEW].period);
	write_real(json, "change", change.amount);
	json_bool(json, "within_noise", change.is_noise);
}

static void open_row(struct json *json, const struct difference *difference,
		     const struct difference_row *row)
{
	json_break(json);
	json_open(json, NULL, '{');
	if (row)
		json_keys(json, &difference->places.data[row->run], row->origin, row->place);
}

static void write_row(struct json *json, const struct diff_view *view,
		      const struct difference_row *row)
{
	open_row(json, view->table, row);
	write_change(json, row->change);
	write_real(json, "old_percent", diff_share(view, row, SIDE_OLD));
	write_real(json, "new_percent", diff_share(view, row, SIDE_NEW));
	json_number(json, "old_total_period", row->total_change.costs[SIDE_OLD].period);
	json_number(json, "new_total_period", row->total_change.costs[SIDE_NEW].period);
	if (view->comparison->has_unlike_stacks) {
		json_null(json, "total_change");
		json_null(json, "total_within_noise");
	} else {
		write_real(json, "total_change", row->total_change.amount);
		json_bool(json, "total_within_noise", row->total_change.is_noise);
	}
	json_close(json, '}');
}

static void open_blamed(struct json *json, const struct diff_view *view, struct blamed blamed)
{
	open_row(json, view->functions, blamed.row);
	write_real(json, "change", blamed.amount);
	write_real(json, "percent", difference_percent(view->functions, blamed.amount));
}

static void write_regression(struct json *json, const struct diff_view *view,
			     const struct regression *regression)
{
	open_blamed(json, view, regression->function);
	json_string(json, "cost", regression->is_self ? "self" : "total");
	json_open(json, "callers", '[');
	vec_for_each(path, &regression->paths) {
		for (size_t i = 0; i < path->depth; i++) {
			open_blamed(json, view, path->steps[i]);
			json_open(json, "callers", '[');
		}
		for (size_t i = 0; i < path->depth; i++) {
			json_close(json, ']');
			json_close(json, '}');
		}
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_tree(struct json *json, const struct diff_view *view)
{
	bool is_shown = true;

	json_open(json, "tree", '[');
	for (const struct node *node = &view->tree->tree.root;
	     (node = tree_next(node, is_shown));) {
		const struct node_change *own = change_at(view->tree, node);

		is_shown = own->leads_to_change;
		if (!is_shown)
			continue;
		open_row(json, view->functions, own->row);
		json_number(json, "depth", node->depth - 1);
		if (node->kind == NODE_CUT)
			json_bool(json, "cut", true);
		write_change(json, own->change);
		json_close(json, '}');
	}
	json_close(json, ']');
}

void write_diff_json(struct writer *out, const struct diff_view *view)
{
	static const char *const verdicts[] = { [GATE_PASS] = "pass",
						[GATE_REGRESSION] = "regression",
						[GATE_UNDECIDED] = "undecided" };
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_number(&json, "schema", JSON_SCHEMA);
	json_string(&json, "event", view->counter->name);
	json_number(&json, "old_runs", view->comparison->counts[SIDE_OLD]);
	json_number(&json, "new_runs", view->comparison->counts[SIDE_NEW]);
	write_change(&json, view->table->change);
	json_string(&json, "verdict", verdicts[view->verdict]);
	json_open(&json, "regressions", '[');
	vec_for_each(regression, &view->regressions->list)
		write_regression(&json, view, regression);
	json_close(&json, ']');
	json_open(&json, "rows", '[');
	vec_for_each(row, &view->table->rows) {
		if (diff_shows_row(view, *row, view->layout->percent_limit))
			write_row(&json, view, *row);
	}
	json_close(&json, ']');
	if (view->tree)
		write_tree(&json, view);
	json_break(&json);
	json_warnings(&json, view->warnings);
	json_end(&json);
}
