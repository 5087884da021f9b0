/* The call trees, from the callers down and from the callees up. */
#include "browse/browser.h"
#include "render/label.h"

#define LEAST_PERCENT 0.02

/* From the callers down, a node starts open if it has this much. */
#define OPEN_PERCENT 10.0

static bool is_match(const struct browser *browser, const struct node *node)
{
	return browser->here.query[0] && node->kind == NODE_PLACE &&
	       matches_query(browser, node->place->function->label);
}

static bool is_toggled(const struct browser *browser, const struct node *node)
{
	return browser->toggled.count && table_get(&browser->toggled, path_key(browser, node));
}

static bool starts_open(const struct browser *browser, const struct node *node)
{
	return browser->here.view == &top_down_view
		       ? percent_in_model(browser, node->total) >= OPEN_PERCENT
		       : node->depth > 1 && !node->parent->first_child->next_sibling;
}

/* By the index of the node. NULL if memory ran out. */
static bool *find_paths_to_matches(const struct browser *browser)
{
	const struct tree *tree = &browser->model.tree;
	bool *leads = calloc(tree->nodes.len + 1, sizeof(*leads));

	for (size_t i = 0; leads && browser->here.query[0] && i < tree->nodes.len; i++) {
		const struct node *node = tree->nodes.data[i];

		for (bool is_new = is_match(browser, node); is_new && node->parent;
		     node = node->parent) {
			is_new = !leads[node->parent->index];
			leads[node->parent->index] = true;
		}
	}
	return leads;
}

/*
 * Only a fork indents, so that deep stacks stay on the screen.
 * A line's `width` is 1 if it is open.
 */
static struct error *list_nodes(struct browser *browser)
{
	struct error *err = need_tree(
		browser,
		(struct tree_options){ .is_inverted = browser->here.view == &bottom_up_view,
				       .folds_recursion = true },
		LEAST_PERCENT);
	bool *leads = err ? NULL : find_paths_to_matches(browser), is_open = true;
	VEC(uint32_t) indents = { 0 }; /* by depth */

	if (!leads || !vec_push(&indents, 0)) {
		free(leads);
		return err ? err : error_no_memory();
	}
	for (const struct node *node = &browser->model.tree.root;
	     !err && (node = tree_next(node, is_open));) {
		uint32_t indent = indents.data[node->depth - 1] +
				  (node->depth > 1 && node->parent->first_child->next_sibling);

		is_open = (leads[node->index] || starts_open(browser, node)) !=
			  is_toggled(browser, node);
		indents.len = node->depth;
		if (browser->here.cursor == SIZE_MAX && is_match(browser, node))
			browser->here.cursor = browser->lines.len;
		err = !vec_push(&indents, indent)
			      ? error_no_memory()
			      : add_line(browser,
					 (struct line){ node->kind == NODE_PLACE ? node->place
										 : NULL,
							.node = node, .indent = indent,
							.width = is_open });
	}
	vec_free(&indents);
	free(leads);
	return err;
}

static void draw_titles(struct browser *browser)
{
	screen_put((struct pen){ .color = COLOR_BOLD },
		   browser->here.view == &top_down_view
			   ? "   Self    Total    Callers, then callees"
			   : "   Self    Callees, then callers");
}

static void draw_line(struct browser *browser, const struct line *line, struct pen pen)
{
	const struct node *node = line->node;
	bool starts_branch = node->parent->first_child->next_sibling;
	size_t width = screen_style().width;

	if (browser->here.view == &top_down_view)
		draw_share(browser, pen, node->self);
	draw_share(browser, pen, node->total);
	screen_put_field(pen, "", (size_t)min_u64(2 * (size_t)line->indent, width / 3));
	screen_put(pen, node->first_child && !line->width ? "+ "
			: !starts_branch		  ? "  "
			: node->first_child		  ? "- "
							  : ". ");
	pen.is_underlined = is_match(browser, node);
	if (line->place)
		draw_function(browser, pen, line->place,
			      (size_t)subtract_saturating(width, screen_column()));
	else
		screen_put(pen, CUT_LABEL);
}

static void toggle(struct browser *browser, const struct node *node)
{
	uint64_t key = path_key(browser, node);

	if (table_get(&browser->toggled, key))
		table_remove(&browser->toggled, hash_u64(key), browser);
	else if (!table_put(&browser->toggled, key, browser))
		writer_fail(browser->memory);
	browser->needs_lines = true;
}

static void set_all(struct browser *browser, bool are_open)
{
	table_deinit(&browser->toggled);
	vec_for_each(node, &browser->model.tree.nodes) {
		if ((*node)->first_child && starts_open(browser, *node) != are_open)
			toggle(browser, *node);
	}
	browser->needs_lines = true;
}

static bool take(struct browser *browser, struct input input)
{
	const struct line *line = current_line(browser);
	bool is_open = line && line->width && line->node->first_child;

	if (!line)
		return false;
	if (input.key == 'E' || input.key == 'C') {
		set_all(browser, input.key == 'E');
	} else if (input.key == '+' || input.key == 'e' ||
		   input.key == (is_open ? INPUT_LEFT : INPUT_RIGHT)) {
		toggle(browser, line->node);
	} else if (input.key == INPUT_RIGHT) {
		browser->here.cursor++;
	} else if (input.key == INPUT_LEFT && line->node->depth > 1) {
		while (browser->lines.data[--browser->here.cursor].node != line->node->parent)
			;
	} else {
		return false;
	}
	return true;
}

static void append_options(const struct browser *browser, struct text *line)
{
	append_option(line, "sort", "dso,symbol");
	append_option(line, "call-graph",
		      browser->here.view == &top_down_view ? "caller" : "callee");
}

const struct view top_down_view = { "Top-down", list_nodes,   draw_titles,
				    draw_line,	.take = take, .append_options = append_options };
const struct view bottom_up_view = { "Bottom-up", list_nodes,	draw_titles,
				     draw_line,	  .take = take, .append_options = append_options };
