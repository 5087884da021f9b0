#include "export/flame.h"

#include <inttypes.h>

#include "export/export.h"
#include "export/markup.h"
#include "query/difference.h"
#include "render/label.h"
#include "render/quantity.h"
#include "render/shorten.h"

/* In pixels. flame.js has the first three too. */
#define WIDTH 1200
#define MARGIN 10
#define LETTER_WIDTH 7.3
#define ROW_HEIGHT 18
#define HEADER_HEIGHT 58
#define FOOTER_HEIGHT 30
#define NARROWEST_BOX 0.5
#define SHADES 4

#define FEWEST_LETTERS 4
#define FEW_LETTERS 24

/* The current path through the tree. */
struct level {
	uint64_t next_start;
	const struct node *twin; /* in the old tree; NULL if it has none */
};

struct painter {
	struct writer *out;
	const struct flame_graph *graph;
	double scale; /* pixels for each unit of weight */
	uint32_t height;
	VEC(struct level) levels;
	struct text shortened;
};

struct tree_options flame_tree_options(const struct counter *counter, bool groups_by_origin)
{
	return (struct tree_options){ .counter = counter->index,
				      .groups_by_origin = groups_by_origin,
				      .marks_cut_stacks = true,
				      .sorts_by_name = true };
}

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

static struct change change_of(const struct painter *painter, const struct node *node)
{
	const struct node *twin = vec_last(&painter->levels)->twin;

	return change_between(twin ? twin->total : (struct cost){ 0 }, node->total,
			      painter->graph->old_scale, painter->graph->weight);
}

static void put_class(const struct painter *painter, const struct node *node, const char *name)
{
	if (painter->graph->old_tree) {
		struct change change = change_of(painter, node);
		double ratio = (change.amount < 0 ? -change.amount : change.amount) /
			       (change.old > change.new ? change.old : change.new);

		if (change.is_noise)
			put(painter->out, "same");
		else
			put_format(painter->out, "%s s%d", change.amount > 0 ? "slower" : "faster",
				   (int)(ratio * (SHADES - 0.01)));
	} else if (node->kind == NODE_PLACE) {
		put_format(painter->out, "%s s%d", class_name(class_of(node->place)),
			   (int)(hash_bytes(name, strlen(name), 0) % SHADES));
	} else {
		put(painter->out, node->kind == NODE_CUT ? "cut" : class_name(CLASS_OTHER));
	}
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
	if (graph->old_tree) {
		struct change change = change_of(painter, node);

		put_format(painter->out, "; %s%s",
			   format_change(graph->counter, graph->weight, change.amount, cost),
			   change.is_noise ? ", within noise" : "");
	}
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

static const struct node *find_twin(const struct node *old_parent, const struct node *node)
{
	const struct node *twin = old_parent ? old_parent->first_child : NULL;

	while (twin && (twin->kind != node->kind ||
			(twin->kind == NODE_PLACE &&
			 !is_same_function(twin->place->function, node->place->function))))
		twin = twin->next_sibling;
	return twin;
}

static bool put_boxes(struct painter *painter)
{
	const struct flame_graph *graph = painter->graph;
	const struct node *node = &graph->tree->root;
	bool is_shown = true;

	if (!vec_push(&painter->levels,
		      (struct level){ 0, graph->old_tree ? &graph->old_tree->root : NULL }))
		return false;
	put_box(painter, node, 0);
	while ((node = tree_next(node, is_shown))) {
		struct level *parent = &painter->levels.data[node->depth - 1];
		struct level level = { .next_start = parent->next_start };

		parent->next_start += cost_weight(node->total, graph->weight);
		is_shown = width_of(painter, node) >= NARROWEST_BOX;
		if (!is_shown)
			continue;
		level.twin = find_twin(parent->twin, node);
		painter->levels.len = node->depth;
		if (!vec_push(&painter->levels, level))
			return false;
		put_box(painter, node, level.next_start);
	}
	return true;
}

static void put_header(const struct painter *painter)
{
	const char *const *key = painter->graph->old_tree ? STRINGS("slower", "faster", "same")
							  : STRINGS("user", "inlined", "kernel",
								    "jit", "windows", "cut");

	put_format(painter->out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
		   "\" viewBox=\"0 0 %d %" PRIu32 "\">\n<style>\n",
		   WIDTH, painter->height, WIDTH, painter->height);
	put(painter->out, web_flame_css);
	put_format(
		painter->out,
		"</style>\n<rect id=\"paper\" width=\"100%%\" height=\"100%%\"/>\n<text id=\"title\" x=\"%d\" y=\"24\">",
		MARGIN);
	put_markup(painter->out, painter->graph->title);
	put(painter->out, ": ");
	put_markup(painter->out, painter->graph->counter->name);
	put(painter->out, "</text>\n");
	for (int x = MARGIN; *key; key++, x += 90)
		put_format(
			painter->out,
			"<g class=\"%s s2\"><circle cx=\"%d\" cy=\"41\" r=\"6\"/><text x=\"%d\" y=\"45\">%s</text></g>\n",
			*key, x + 6, x + 17, *key);
	put_format(painter->out, "<text id=\"details\" x=\"%d\" y=\"%" PRIu32 "\"/>\n", MARGIN,
		   painter->height - MARGIN);
}

struct error *write_flame_graph(struct writer *out, const struct flame_graph *graph)
{
	const struct node *root = &graph->tree->root;
	struct painter painter = { .out = out,
				   .graph = graph,
				   .scale = (WIDTH - 2.0 * MARGIN) /
					    (double)max_u64(cost_weight(root->total, graph->weight),
							    1) };
	uint32_t depth = 0;

	vec_for_each(node, &graph->tree->nodes) {
		if (width_of(&painter, *node) >= NARROWEST_BOX)
			depth = (uint32_t)max_u64(depth, (*node)->depth);
	}
	painter.height = HEADER_HEIGHT + (depth + 1) * ROW_HEIGHT + FOOTER_HEIGHT;
	put_header(&painter);
	put(out, "<g id=\"frames\">\n");

	bool allocated = put_boxes(&painter);
	put(out, "</g>\n<script><![CDATA[\n");
	put(out, web_flame_js);
	put(out, "]]></script>\n</svg>\n");
	vec_free(&painter.levels);
	text_deinit(&painter.shortened);
	return error_unless_allocated(allocated);
}

struct error *write_svg(struct writer *out, const struct export_input *input)
{
	struct tree_options options = flame_tree_options(input->counter, true);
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
