#include "export/flame.h"

#include <inttypes.h>

#include "export/export.h"
#include "export/markup.h"
#include "render/label.h"
#include "render/quantity.h"
#include "render/shorten.h"

/* In pixels. flame.js has the first three too. */
#define WIDTH 1200
#define MARGIN 10
#define LETTER_WIDTH 7.3
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 76
#define FOOTER_HEIGHT 10
#define NARROWEST_BOX 0.5
#define SHADES 4

#define FEWEST_LETTERS 4
#define FEW_LETTERS 24

/* A box of wall time counts as running, or as waiting, from this share on. */
#define NEARLY_ALL 0.9

struct painter {
	struct writer *out;
	const struct flame_graph *graph;
	double scale; /* pixels for each unit of weight */
	uint32_t height;
	bool is_wall;		   /* it has both running and waiting */
	VEC(uint64_t) next_starts; /* by depth, along the current path */
	struct text shortened;
};

static double width_of(const struct painter *painter, const struct node *node)
{
	return (double)cost_weight(node->total, painter->graph->weight) * painter->scale;
}

static const char *name_of(const struct node *node)
{
	if (node->kind == NODE_PLACE)
		return node->place->function->label;
	if (node->kind == NODE_ORIGIN)
		return node->origin->comm;
	return node->kind == NODE_CUT ? CUT_LABEL : "all";
}

static void put_class_of_change(struct writer *out, const struct node_change *box)
{
	struct change change = box->change;

	if (box->kind == CHANGE_UNMATCHED)
		put(out, "unmatched");
	else if (change.is_noise)
		put(out, "same");
	else
		put_format(out, "%s s%d", change.amount > 0 ? "slower" : "faster",
			   (int)(__builtin_fabs(change.amount) /
				 (change.old > change.new ? change.old : change.new) *
				 (SHADES - 0.01)));
}

static double waiting_share(const struct painter *painter, const struct node *node)
{
	return percent_of(node->waiting, cost_weight(node->total, painter->graph->weight)) / 100;
}

static void put_class(const struct painter *painter, const struct node *node, const char *name)
{
	double waiting = waiting_share(painter, node);
	int shade = (int)(hash_bytes(name, strlen(name), 0) % SHADES);

	if (painter->graph->changes)
		put_class_of_change(painter->out, change_at(painter->graph->changes, node));
	else if (node->kind != NODE_PLACE)
		put(painter->out, node->kind == NODE_CUT ? "cut" : class_name(CLASS_OTHER));
	else if (painter->is_wall)
		put_format(painter->out, "%s s%d",
			   waiting >= NEARLY_ALL       ? "waiting"
			   : 1 - waiting >= NEARLY_ALL ? "running"
						       : "both",
			   shade);
	else
		put_format(painter->out, "%s s%d", class_name(class_of(node->place)), shade);
}

static void put_change(const struct painter *painter, const struct node_change *box)
{
	char amount[QUANTITY_SIZE];

	if (box->kind == CHANGE_UNMATCHED)
		put(painter->out, "; unmatched");
	else
		put_format(painter->out, "; %s%s%s",
			   box->kind == CHANGE_OF_FUNCTION ? "its self cost in all stacks: " : "",
			   format_change(painter->graph->counter, painter->graph->weight,
					 box->change.amount, amount),
			   box->change.is_noise ? ", within noise" : "");
}

static void put_tooltip(const struct painter *painter, const struct node *node, const char *name)
{
	const struct flame_graph *graph = painter->graph;
	char cost[QUANTITY_SIZE];

	put(painter->out, "<title>");
	put_markup(painter->out, name);
	put_format(painter->out, " (%s, %.2f%%", format_cost(graph->counter, node->total, cost),
		   percent_of(cost_weight(node->total, graph->weight),
			      cost_weight(graph->whole, graph->weight)));
	if (graph->changes)
		put_change(painter, change_at(graph->changes, node));
	if (painter->is_wall)
		put_format(painter->out, "; %.0f%% of it waiting",
			   100 * waiting_share(painter, node));
	put(painter->out, ")</title>");
}

static void put_box(struct painter *painter, const struct node *node, uint64_t start)
{
	const char *name = name_of(node);
	double x = MARGIN + (double)start * painter->scale, width = width_of(painter, node);
	uint32_t y = painter->height - FOOTER_HEIGHT - (node->depth + 1) * ROW_HEIGHT;
	size_t letters = width > LETTER_WIDTH ? (size_t)(width / LETTER_WIDTH) - 1 : 0;

	put(painter->out, "<g class=\"");
	put_class(painter, node, name);
	put(painter->out, "\">");
	put_tooltip(painter, node, name);
	put_format(painter->out,
		   "<rect x=\"%.2f\" y=\"%" PRIu32 "\" width=\"%.2f\" height=\"%d\"/>", x, y, width,
		   ROW_HEIGHT - 1);
	put_format(painter->out, "<text x=\"%.1f\" y=\"%" PRIu32 "\">", x + 3, y + ROW_HEIGHT - 5);
	if (letters >= FEWEST_LETTERS)
		put_markup(painter->out, (letters < FEW_LETTERS ? abbreviate : shorten)(
						 name, letters, &painter->shortened));
	put(painter->out, "</text></g>\n");
}

static bool put_boxes(struct painter *painter)
{
	const struct node *node = &painter->graph->tree->root;
	bool is_shown = true;

	if (!vec_push(&painter->next_starts, 0))
		return false;
	put_box(painter, node, 0);
	while ((node = tree_next(node, is_shown))) {
		uint64_t start = painter->next_starts.data[node->depth - 1];

		painter->next_starts.data[node->depth - 1] +=
			cost_weight(node->total, painter->graph->weight);
		is_shown = width_of(painter, node) >= NARROWEST_BOX;
		if (!is_shown)
			continue;
		painter->next_starts.len = node->depth;
		if (!vec_push(&painter->next_starts, start))
			return false;
		put_box(painter, node, start);
	}
	return true;
}

static void put_start(const struct painter *painter)
{
	put_format(painter->out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
		   "\" viewBox=\"0 0 %d %" PRIu32 "\">\n<style>\n",
		   WIDTH, painter->height, WIDTH, painter->height);
	put(painter->out, web_flame_css);
	put(painter->out, "</style>\n<rect id=\"paper\" width=\"100%\" height=\"100%\"/>\n");
}

/* It comes after the boxes, as the script moves it over them. */
static void put_heading(const struct painter *painter)
{
	const char *const *key =
		painter->graph->changes ? STRINGS("slower", "faster", "same", "unmatched")
		: painter->is_wall	? STRINGS("running", "waiting", "both", "cut")
				   : STRINGS("user", "inlined", "kernel", "jit", "windows", "cut");
	struct writer *out = painter->out;

	put_format(
		out,
		"<g id=\"heading\"><rect id=\"backdrop\" width=\"%d\" height=\"%d\"/>\n<text id=\"title\" x=\"%d\" y=\"24\">",
		WIDTH, HEADER_HEIGHT, MARGIN);
	put_markup(out, painter->graph->title);
	put(out, ": ");
	put_markup(out, painter->graph->counter->name);
	put(out, "</text>\n");
	for (int x = MARGIN; *key; key++, x += 100)
		put_format(
			out,
			"<g class=\"%s s2\"><circle cx=\"%d\" cy=\"41\" r=\"6\"/><text x=\"%d\" y=\"45\">%s</text></g>\n",
			*key, x + 6, x + 17, *key);
	put_format(
		out,
		"<text id=\"search\" x=\"%d\" y=\"45\"/>\n<text id=\"details\" x=\"%d\" y=\"67\"/></g>\n",
		WIDTH - MARGIN, MARGIN);
}

struct error *write_flame_graph(struct writer *out, const struct flame_graph *graph)
{
	const struct node *root = &graph->tree->root;
	struct painter painter = {
		.out = out,
		.graph = graph,
		.is_wall = root->waiting && root->waiting < cost_weight(root->total, graph->weight),
		.scale = (WIDTH - 2.0 * MARGIN) /
			 (double)max_u64(cost_weight(root->total, graph->weight), 1)
	};
	uint32_t depth = 0;

	vec_for_each(node, &graph->tree->nodes) {
		if (width_of(&painter, *node) >= NARROWEST_BOX)
			depth = (uint32_t)max_u64(depth, (*node)->depth);
	}
	painter.height = HEADER_HEIGHT + (depth + 1) * ROW_HEIGHT + FOOTER_HEIGHT;
	put_start(&painter);
	put(out, "<g id=\"frames\">\n");

	bool allocated = put_boxes(&painter);
	put(out, "</g>\n");
	put_heading(&painter);
	put(out, "<script><![CDATA[\n");
	put(out, web_flame_js);
	put(out, "]]></script>\n</svg>\n");
	vec_free(&painter.next_starts);
	text_deinit(&painter.shortened);
	return error_unless_allocated(allocated);
}

struct error *write_svg(struct writer *out, const struct export_input *input)
{
	struct tree_options options = { input->counter->index, .groups_by_origin = true,
					.marks_cut_stacks = true, .sorts_by_name = true };
	struct tree tree;
	struct error *err = tree_build(&tree, input->places, &options);

	if (!err)
		err = write_flame_graph(
			out, &(struct flame_graph){ .title = input->title,
						    .counter = input->counter,
						    .weight = input->weight,
						    .tree = &tree,
						    .whole = profile_whole(input->profile,
									   input->counter->index,
									   input->is_absolute) });
	tree_deinit(&tree);
	return err;
}
