/* Flame graphs, as SVG. */
#pragma once

#include "query/change_tree.h"
#include "render/writer.h"

struct flame_graph {
	const char *title;
	const struct counter *counter;
	enum weight weight;
	const struct tree *tree;

	const struct change_tree
		*changes;  /* of that tree, for colours by change; NULL for those by kind of code */
	struct cost whole; /* that percentages are of */
};

struct error *write_flame_graph(struct writer *out, const struct flame_graph *graph);
