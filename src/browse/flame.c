/* The flame graph, with the callers on top. Each of its lines is a box, and `indent` the row of
 * that. */
#include "browse/browser.h"
#include "render/label.h"
#include "render/quantity.h"
#include "render/shorten.h"

#define LEAST_PERCENT 0.02
#define FEW_LETTERS 24

static const char *name_of(const struct node *node)
{
	return node->kind == NODE_PLACE ? node->place->function->label
	       : node->kind == NODE_CUT ? CUT_LABEL
					: "all";
}

static const struct node *find_zoomed(const struct browser *browser)
{
	for (size_t i = 0; browser->here.zoom && i < browser->model.tree.nodes.len; i++) {
		if (path_key(browser, browser->model.tree.nodes.data[i]) == browser->here.zoom)
			return browser->model.tree.nodes.data[i];
	}
	return &browser->model.tree.root;
}

/* `start` is the weight to the left of it. */
static struct error *add_box(struct browser *browser, const struct node *node, uint32_t row,
			     uint64_t start, double scale)
{
	size_t first = (size_t)((double)start * scale + 0.5),
	       end = (size_t)((double)(start + cost_weight(node->total, browser->request->weight)) *
				      scale +
			      0.5);

	return end > first
		       ? add_line(browser,
				  (struct line){ node->kind == NODE_PLACE ? node->place : NULL,
						 .node = node, .self.period = start, .indent = row,
						 .column = first, .width = end - first })
		       : NULL;
}

/* Row by row, from left to right. */
static struct error *list_boxes(struct browser *browser)
{
	enum weight weight = browser->request->weight;
	struct error *err = need_tree(browser, (struct tree_options){ 0 }, LEAST_PERCENT);

	if (err || !browser->model.tree.root.total.samples)
		return err;

	const struct node *zoomed = find_zoomed(browser);
	double scale = (double)screen_style().width /
		       (double)max_u64(cost_weight(zoomed->total, weight), 1);
	err = add_box(browser, zoomed, 0, 0, scale);
	for (size_t i = 0; !err && i < browser->lines.len; i++) {
		struct line parent = browser->lines.data[i];
		uint64_t start = parent.self.period;

		if (browser->here.cursor == SIZE_MAX && browser->here.query[0] &&
		    matches_query(browser, name_of(parent.node)))
			browser->here.cursor = i;
		for (const struct node *node = parent.node->first_child; !err && node;
		     node = node->next_sibling) {
			err = add_box(browser, node, parent.indent + 1, start, scale);
			start += cost_weight(node->total, weight);
		}
	}
	return err;
}

/* The cost comes first, where no name can push it out. */
static void draw_titles(struct browser *browser)
{
	const struct line *line = current_line(browser);
	struct pen pen = { .color = COLOR_BOLD };
	char cost[QUANTITY_SIZE];

	if (!line)
		return;
	draw_share(browser, pen, line->node->total);
	draw_right(pen, format_cost(current_counter(browser), line->node->total, cost), 0);
	if (line->place)
		draw_function(browser, pen, line->place,
			      (size_t)subtract_saturating(screen_style().width, screen_column()));
	else
		screen_put(pen, name_of(line->node));
}

static void draw_box(struct browser *browser, const struct line *box, struct text *scratch)
{
	const char *name = name_of(box->node);
	bool is_current = box == current_line(browser),
	     is_dimmed = browser->here.query[0] && !matches_query(browser, name);
	struct pen pen = { is_current		      ? COLOR_BOLD
			   : !box->place || is_dimmed ? COLOR_DIM
			   : box->place->in_kernel    ? COLOR_KERNEL
			   : box->place->is_inlined   ? COLOR_WARM
						      : COLOR_HOT,
			   screen_style().has_color != is_current,
			   is_current && screen_style().has_color };

	screen_put(pen, is_current ? ">" : screen_style().has_unicode ? "▏" : "|");
	screen_put_field(pen,
			 (box->width < FEW_LETTERS ? abbreviate : shorten)(
				 name, (size_t)max_u64(box->width - 1, strlen("f...")), scratch),
			 box->width - 1);
}

static void draw(struct browser *browser)
{
	CLEANUP(text_deinit) struct text scratch = { 0 };
	size_t row = current_line(browser)->indent, *top = &browser->here.top,
	       height = page_height();

	*top = (size_t)max_u64(min_u64(*top, row),
			       subtract_saturating(row + 1 + height / 3, height));
	vec_for_each(box, &browser->lines) {
		if (box->indent < *top || box->indent >= *top + height)
			continue;
		screen_move(FIRST_LINE_ROW + box->indent - *top, box->column);
		draw_box(browser, box, &scratch);
	}
}

static bool is_target(const struct browser *browser, const struct line *box, struct input input)
{
	const struct line *current = current_line(browser);

	switch (input.key) {
	case INPUT_UP:
	case INPUT_WHEEL_UP:
		return box->node == current->node->parent;
	case INPUT_DOWN:
	case INPUT_WHEEL_DOWN:
		return box->node->parent == current->node;
	case INPUT_LEFT:
		return box + 1 == current && box->indent == current->indent;
	case INPUT_RIGHT:
		return box == current + 1 && box->indent == current->indent;
	default:
		return FIRST_LINE_ROW + box->indent == input.row + browser->here.top &&
		       input.column - box->column < box->width;
	}
}

static bool take(struct browser *browser, struct input input)
{
	const struct line *current = current_line(browser);

	if (current && (input.key == INPUT_ENTER ||
			(input.key == INPUT_PRESS && is_target(browser, current, input)))) {
		leave_position(browser);
		browser->here.zoom = path_key(browser, current->node);
		return true;
	}
	if (!current || !((input.key >= INPUT_UP && input.key <= INPUT_RIGHT) ||
			  (input.key >= INPUT_WHEEL_UP && input.key <= INPUT_PRESS)))
		return false;
	for (size_t i = 0; i < browser->lines.len; i++) {
		if (is_target(browser, &browser->lines.data[i], input)) {
			browser->here.cursor = i;
			break;
		}
	}
	return true;
}

static void append_options(const struct browser *browser, struct text *line)
{
	(void)browser;
	append_option(line, "output", "flame.svg");
}

const struct view flame_view = { "Flame graph",	     list_boxes,   draw_titles,
				 .draw = draw,	     .take = take, .append_options = append_options,
				 .command = "export" };
