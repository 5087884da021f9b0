/* The call tree of the text report. Only a fork indents, so that deep stacks stay on the screen. */
#include "render/label.h"
#include "render/quantity.h"
#include "render/report_page.h"
#include "render/utf8.h"

#define BRANCH_WIDTH 2

enum branch {
	BRANCH_MORE,
	BRANCH_LAST,
	BRANCH_PASSING,
	BRANCH_NONE
};

struct tree_view {
	struct page *page;
	double limit;
	size_t cost_width;
	VEC(const struct node *)
	forks; /* the current node, and its ancestors, that have siblings */
	struct text label;
};

static size_t cost_width_of(const struct page *page)
{
	enum measure measure = page->report->options->graph_measure;
	char number[QUANTITY_SIZE];

	return (size_t)max_u64(PERCENT_WIDTH,
			       !measure ? 0
					: strlen(format_count(measure == MEASURE_SAMPLES
								      ? page->section.total.samples
								      : page->section.total.period,
							      number)));
}

static bool is_shown(const struct tree_view *view, const struct node *node)
{
	uint32_t most = view->page->report->options->most_chains;
	const struct node *sibling = node ? node->parent->first_child : NULL;

	for (uint32_t rank = 1; sibling != node && rank < most; rank++)
		sibling = sibling->next_sibling;
	return node && (!most || sibling == node) &&
	       report_percent(view->page->report, &view->page->section, node->total) >= view->limit;
}

static void put_cost(const struct tree_view *view, const struct node *node, struct cost cost)
{
	struct page *page = view->page;
	const struct report *report = page->report;
	enum measure measure = report->options->graph_measure;
	char number[QUANTITY_SIZE];

	if (measure)
		put_format(page->out, "%*s%*s", (int)view->cost_width,
			   format_count(measure == MEASURE_SAMPLES ? cost.samples : cost.period,
					number),
			   COLUMN_GAP, "");
	else if (report->options->graph_style == STYLE_FRACTAL && node->parent->kind != NODE_ROOT)
		page_put_share(page,
			       percent_of(cost_weight(cost, report->weight),
					  cost_weight(node->parent->total, report->weight)),
			       cost.samples);
	else
		page_put_percent(page, cost);
}

/*
 * Siblings come costliest first, so a second one decides. The
 * top level is parted by blank lines.
 */
static bool is_at_fork(const struct tree_view *view, const struct node *node)
{
	return node->parent->kind != NODE_ROOT &&
	       is_shown(view, node->parent->first_child->next_sibling);
}

/* Returns the columns that it took. The outermost branches go if there is no room for all. */
static size_t put_branches(const struct tree_view *view, const struct node *node, size_t room)
{
	static const char *const shapes[][4] = { { "|-", "`-", "| ", "  " },
						 { "├─", "└─", "│ ", "  " } };
	const struct page *page = view->page;
	size_t count = (size_t)min_u64(view->forks.len, room / BRANCH_WIDTH);

	begin_color(page->out, page->style, COLOR_DIM);
	for (size_t i = view->forks.len - count; i < view->forks.len; i++) {
		const struct node *fork = view->forks.data[i];
		bool has_more = is_shown(view, fork->next_sibling);
		enum branch branch = has_more ? BRANCH_PASSING : BRANCH_NONE;

		if (fork == node)
			branch = has_more ? BRANCH_MORE : BRANCH_LAST;
		put(page->out, shapes[page->style->has_unicode][branch]);
	}
	end_color(page->out, page->style, COLOR_DIM);
	return count * BRANCH_WIDTH;
}

/* The values of the keys that apply to the node. The symbol stands for the image too. */
static const char *text_of(struct tree_view *view, const struct node *node, size_t room)
{
	const struct key_list *keys = &view->page->report->places.keys;
	bool is_origin = node->kind == NODE_ORIGIN;

	if (node->kind == NODE_CUT)
		return CUT_LABEL;
	text_clear(&view->label);
	for (size_t i = 0; i < keys->len; i++) {
		const struct key *key = keys->data[i];

		if (is_origin != (key->of_sample != NULL) ||
		    (!is_origin && node->place->function && equals(key->name, "dso")))
			continue;
		if (view->label.len)
			text_putc(&view->label, ' ');
		if (key->type == KEY_TYPE_ID)
			text_printf(&view->label, "%s=", key->name);
		text_puts(&view->label,
			  cells_value(&view->page->cells,
				      (struct cell){ i, node->origin, node->place, false },
				      key->type == KEY_TYPE_FUNCTION
					      ? (size_t)subtract_saturating(room, view->label.len)
					      : SIZE_MAX));
	}
	return text_string(&view->label) ? cells_fit(&view->page->cells, view->label.data, room)
					 : NULL;
}

static bool put_node(struct tree_view *view, const struct node *node)
{
	struct page *page = view->page;
	bool shows_self = page->report->options->graph == GRAPH_CALLER;
	size_t room = page->style->width -
		      (size_t)min_u64(page->style->width / 2,
				      (shows_self ? 2U : 1U) * (view->cost_width + COLUMN_GAP));
	enum color color = node->kind == NODE_PLACE ? place_color(node->place) : COLOR_BOLD;

	while (view->forks.len && (*vec_last(&view->forks))->depth >= node->depth)
		view->forks.len--;

	if (is_at_fork(view, node) && !vec_push(&view->forks, node))
		return false;
	if (node->parent->kind == NODE_ROOT && node != node->parent->first_child)
		put_char(page->out, '\n');
	if (shows_self)
		put_cost(view, node, node->self);
	put_cost(view, node, node->total);
	room -= put_branches(view, node, room / 2);

	const char *label = text_of(view, node, room);
	if (!label)
		return false;
	page_put_colored(page, label, color);
	put_char(page->out, '\n');
	return true;
}

static void put_titles(const struct tree_view *view)
{
	struct page *page = view->page;
	bool goes_down = page->report->options->graph == GRAPH_CALLER;

	begin_color(page->out, page->style, COLOR_BOLD);
	put_format(page->out, "%*s%*s", (int)view->cost_width, "Self", COLUMN_GAP, "");
	if (goes_down)
		put_format(page->out, "%*s%*s", (int)view->cost_width, "Total", COLUMN_GAP, "");
	put(page->out, goes_down ? "Callers, then callees" : "Callees, then callers");
	if (page->report->options->graph_style == STYLE_FRACTAL &&
	    !page->report->options->graph_measure)
		put(page->out, "; shares are of the parent");
	end_color(page->out, page->style, COLOR_BOLD);
	put_char(page->out, '\n');
}

struct error *page_put_tree(struct page *page)
{
	double limit = page->report->options->graph_limit;
	struct tree_view view = { .page = page,
				  .limit = limit < 0 ? GRAPH_PERCENT_LIMIT : limit,
				  .cost_width = cost_width_of(page) };
	struct tree tree;
	struct error *err = report_build_tree(page->report, &page->section, view.limit, &tree);
	bool enters = true;

	put_titles(&view);
	for (const struct node *node = &tree.root; !err && (node = tree_next(node, enters));) {
		enters = is_shown(&view, node);
		if (enters && !put_node(&view, node))
			err = error_no_memory();
	}
	put_char(page->out, '\n');
	tree_deinit(&tree);
	vec_free(&view.forks);
	text_deinit(&view.label);
	return err;
}
