/* Flame graphs, as SVG. */
#pragma once

#include "query/tree.h"
#include "render/writer.h"

struct flame_graph {
	const char *title;
	const struct counter *counter;
	enum weight weight;
	const struct tree *tree;

	/* For a differential one, whose colours show the change. NULL for one by kind of code. */
	const struct tree *old_tree;
	double old_scale;  /* what its costs are multiplied by */
	struct cost whole; /* that percentages are of */
};

/* For its trees. */
struct tree_options flame_tree_options(const struct counter *counter, bool groups_by_origin);

struct error *write_flame_graph(struct writer *out, const struct flame_graph *graph);
