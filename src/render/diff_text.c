#include <stdio.h>

#include "render/diff.h"
#include "render/label.h"
#include "render/quantity.h"
#include "render/utf8.h"

#define TEXT_PERCENT_LIMIT 0.1
#define CHANGE_WIDTH 10
#define GAP 2
#define KEY_WIDTH 16 /* at most, unless it is the last */
#define NARROWEST_NAME 24
#define WIDTH_WITH_COSTS 96
#define WIDTH_WITH_SHARES 120
#define DEEPEST_INDENT 24

struct sheet {
	struct writer *out;
	const struct style *style;
	const struct diff_view *view;
	cells_list table, functions;
	double limit;
	size_t widths[MAX_KEYS];
};

static const char *format_ratio(struct change change, char buffer[static QUANTITY_SIZE])
{
	if (change.old <= 0 || change.new <= 0)
		return change.new > 0 ? "new" : change.old > 0 ? "gone" : "none";
	snprintf(buffer, QUANTITY_SIZE, "%+.*f%%", change.amount < 10 * change.old,
		 100 * change.amount / change.old);
	return buffer;
}

static size_t room_after(const struct sheet *sheet, size_t used)
{
	return (size_t)max_u64(subtract_saturating(sheet->style->width, used), NARROWEST_NAME);
}

static const char *function_of(struct sheet *sheet, const struct difference_row *row, size_t width)
{
	return cells_function(&sheet->functions.data[row->run], row->place, false, width);
}

static void put_summary(const struct sheet *sheet)
{
	const struct diff_view *view = sheet->view;
	const struct comparison *comparison = view->comparison;
	struct change change = unscaled_change_of(comparison, comparison->totals.data);
	struct writer *out = sheet->out;
	char text[QUANTITY_SIZE];

	put_safe(out, view->counter->name);
	put_format(out, ": from %s", format_cost(view->counter, change.costs[SIDE_OLD], text));
	put_format(out, " to %s", format_cost(view->counter, change.costs[SIDE_NEW], text));
	put_format(out, " (%s%s)\n", format_ratio(change, text),
		   change.is_noise ? ", within noise" : "");
	if (comparison->runs.len > SIDE_COUNT)
		put_format(out, "Costs are the means of %zu old and %zu new runs.\n",
			   comparison->counts[SIDE_OLD], comparison->counts[SIDE_NEW]);
	if (comparison->normalizes)
		put(out, "The old costs are scaled to the new total.\n");
	put_char(out, '\n');
}

/* CHANGE_WIDTH columns and a gap. */
static void put_change(const struct sheet *sheet, struct change change)
{
	enum color color = change.is_noise ? COLOR_DIM : change.amount > 0 ? COLOR_HOT : COLOR_GOOD;
	char text[QUANTITY_SIZE];

	format_change(sheet->view->counter, sheet->view->comparison->weight, change.amount, text);
	begin_color(sheet->out, sheet->style, color);
	put_format(sheet->out, "%c%*s", change.is_noise ? '~' : ' ', CHANGE_WIDTH - 1, text);
	end_color(sheet->out, sheet->style, color);
	put_repeated(sheet->out, ' ', GAP);
}

static void put_blamed(struct sheet *sheet, const struct blamed *steps, size_t count,
		       const char *before, const char *after)
{
	CLEANUP(text_deinit) struct text line = { 0 };
	size_t indent = CHANGE_WIDTH + GAP + strlen("100.00%") + GAP;

	for (size_t i = 0; i < count; i++)
		text_printf(&line, "%s%s", i ? " < " : before,
			    function_of(sheet, steps[i].row,
					room_after(sheet, indent + strlen(before))));
	text_puts(&line, after);
	put_change(sheet, (struct change){ .amount = steps->amount });
	put_format(sheet->out, "%6.2f%%%*s",
		   difference_percent(sheet->view->functions, steps->amount), GAP, "");
	if (text_string(&line))
		put_paragraph(sheet->out, sheet->style, indent, line.data);
	else
		writer_fail(sheet->out);
}

static void put_regressions(struct sheet *sheet)
{
	if (!sheet->view->regressions->list.len)
		return;
	put_title(sheet->out, sheet->style, "    Slower   Of old  Function");
	vec_for_each(regression, &sheet->view->regressions->list) {
		put_blamed(sheet, &regression->function, 1, "",
			   regression->is_self ? "" : ", with what it calls");
		vec_for_each(path, &regression->paths)
			put_blamed(sheet, path->steps, path->depth, "  through ", "");
	}
	put_char(sheet->out, '\n');
}

static bool has_totals(const struct sheet *sheet)
{
	const struct diff_view *view = sheet->view;

	return view->comparison->has_stacks && view->layout->children != CHILDREN_HIDDEN &&
	       key_list_tells_frames(&view->layout->keys);
}

static bool shows_row(const struct sheet *sheet, const struct difference_row *row)
{
	return (row->change.old > 0 || row->change.new > 0 ||
		(has_totals(sheet) && !row->total_change.is_noise)) &&
	       diff_shows_row(sheet->view, row, sheet->limit);
}

static const char *cell_of(struct sheet *sheet, const struct difference_row *row, size_t key,
			   size_t width)
{
	return cells_value(&sheet->table.data[row->run],
			   (struct cell){ key, row->origin, row->place, row->place->dso }, width);
}

/* Also sets the widths. */
static void put_titles(struct sheet *sheet)
{
	const struct report_options *layout = sheet->view->layout;
	CLEANUP(text_deinit) struct text line = { 0 };

	text_printf(&line, "%*s  ", CHANGE_WIDTH, "Self");
	if (has_totals(sheet))
		text_printf(&line, "%*s  ", CHANGE_WIDTH, "Total");
	text_puts(&line, "  Ratio  ");
	if (sheet->style->width >= WIDTH_WITH_COSTS)
		text_puts(&line, "      Old        New  ");
	if (sheet->style->width >= WIDTH_WITH_SHARES)
		text_puts(&line, "  Old %    New %  ");
	for (size_t key = 0; key < layout->keys.len; key++) {
		size_t *width = &sheet->widths[key];
		bool is_last = key + 1 == layout->keys.len;

		*width = is_last ? room_after(sheet, line.len)
				 : strlen(layout->keys.data[key]->title);
		vec_for_each(row, &sheet->view->table->rows) {
			if (!is_last && shows_row(sheet, *row))
				*width = (size_t)max_u64(
					*width,
					display_width(cell_of(sheet, *row, key,
							      layout->keys.data[key]->type ==
									      KEY_TYPE_FUNCTION
								      ? NARROWEST_NAME
								      : KEY_WIDTH)));
		}
		text_printf(&line, "%-*s", is_last ? 0 : (int)(*width + GAP),
			    layout->keys.data[key]->title);
	}
	if (text_string(&line))
		put_title(sheet->out, sheet->style, line.data);
	else
		writer_fail(sheet->out);
}

static void put_row(struct sheet *sheet, const struct difference_row *row)
{
	const struct diff_view *view = sheet->view;
	struct change change = has_totals(sheet) && view->layout->children == CHILDREN_FIRST
				       ? row->total_change
				       : row->change;
	enum weight weight = view->comparison->weight;
	struct writer *out = sheet->out;
	char text[QUANTITY_SIZE];

	put_change(sheet, row->change);
	if (has_totals(sheet))
		put_change(sheet, row->total_change);
	put_format(out, "%7s  ", format_ratio(change, text));
	for (enum side side = 0; sheet->style->width >= WIDTH_WITH_COSTS && side < SIDE_COUNT;
	     side++)
		put_format(out, "%9s  ",
			   format_weight(view->counter, weight,
					 side == SIDE_OLD ? change.old : change.new, text));
	for (enum side side = 0; sheet->style->width >= WIDTH_WITH_SHARES && side < SIDE_COUNT;
	     side++)
		put_format(out, "%6.2f%%  ",
			   percent_of(cost_weight(change.costs[side], weight),
				      cost_weight(view->wholes[side], weight)));
	for (size_t key = 0; key < view->layout->keys.len; key++)
		put_left_aligned(out, cell_of(sheet, row, key, sheet->widths[key]),
				 key + 1 < view->layout->keys.len ? sheet->widths[key] + GAP : 0);
	put_char(out, '\n');
}

static size_t put_table(struct sheet *sheet)
{
	size_t hidden = 0, shown = 0;

	put_titles(sheet);
	vec_for_each(row, &sheet->view->table->rows) {
		shown += shows_row(sheet, *row);
		if (shows_row(sheet, *row))
			put_row(sheet, *row);
		else if (!sheet->view->options->only_old || (*row)->change.old > 0)
			hidden += __builtin_fabs((*row)->change.amount) > 0;
	}
	put(sheet->out, shown ? "\n" : "Nothing has changed enough to be shown.\n\n");
	return hidden;
}

static bool is_at_fork(const struct change_tree *tree, const struct node *node)
{
	size_t count = 0;

	for (const struct node *child = node->parent->first_child; child && count < 2;
	     child = child->next_sibling)
		count += change_at(tree, child)->leads_to_change;
	return count > 1;
}

/* Only a fork indents, so that deep stacks stay on the screen. False if memory ran out. */
static bool put_tree(struct sheet *sheet)
{
	const struct change_tree *tree = sheet->view->tree;
	VEC(size_t) indents = { 0 }; /* by depth */
	bool enters = true, allocated = vec_push(&indents, 0);

	put_title(sheet->out, sheet->style,
		  sheet->view->layout->graph == GRAPH_CALLER ? "     Total  Callers, then callees"
							     : "      Self  Callees, then callers");
	for (const struct node *node = &tree->tree.root;
	     allocated && (node = tree_next(node, enters));) {
		const struct node_change *own = change_at(tree, node);

		enters = own->leads_to_change;
		if (!enters)
			continue;

		bool forks = is_at_fork(tree, node);
		size_t indent = (size_t)min_u64(indents.data[node->depth - 1] + (forks ? GAP : 0),
						DEEPEST_INDENT);
		indents.len = node->depth;
		allocated = vec_push(&indents, indent);
		put_change(sheet, own->change);
		put_format(sheet->out, "%*s", (int)indent, forks ? "- " : "");
		put_safe(sheet->out,
			 own->row ? function_of(sheet, own->row,
						room_after(sheet, CHANGE_WIDTH + GAP + indent))
				  : CUT_LABEL);
		put_char(sheet->out, '\n');
	}
	put_char(sheet->out, '\n');
	vec_free(&indents);
	return allocated;
}

static void put_legend(const struct sheet *sheet, size_t hidden)
{
	const struct diff_view *view = sheet->view;

	put_format(sheet->out, "The ratio is of the %s cost. ~ marks a change within %s.\n",
		   has_totals(sheet) && view->layout->children == CHILDREN_FIRST ? "total" : "self",
		   view->comparison->runs.len > SIDE_COUNT ? "the spread of the runs"
							   : "sampling noise");
	if (hidden)
		put_format(
			sheet->out,
			"%zu more changed by less than %g%% of the total (see --percent-limit).\n",
			hidden, sheet->limit);
}

struct error *write_diff_text(struct writer *out, const struct style *style,
			      const struct diff_view *view)
{
	struct sheet sheet = { out, style, view,
			       .limit = view->layout->percent_limit < 0
						? TEXT_PERCENT_LIMIT
						: view->layout->percent_limit };
	bool allocated = diff_cells_init(&sheet.table, out, view, view->table) &&
			 diff_cells_init(&sheet.functions, out, view, view->functions);

	if (allocated) {
		put_summary(&sheet);
		put_regressions(&sheet);

		size_t hidden = put_table(&sheet);
		allocated = !view->tree || put_tree(&sheet);
		put_legend(&sheet, hidden);
	}
	diff_cells_deinit(&sheet.table);
	diff_cells_deinit(&sheet.functions);
	return error_unless_allocated(allocated);
}
