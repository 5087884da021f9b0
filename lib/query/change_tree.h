/* The stacks of a difference by function, merged into a tree. */
#pragma once

#include "query/difference.h"
#include "query/tree.h"

struct node_change {
	const struct difference_row *row; /* NULL unless the node is a place */
	struct cost *costs;		  /* by run */
	struct change change;
	enum {
		CHANGE_OF_PATH,
		/* The function's own change disagrees, so its callers may only look different. */
		CHANGE_UNMATCHED,
		/* Stacks are unlike: it is that of the function's self cost, anywhere. */
		CHANGE_OF_FUNCTION,
	} kind;
	/* It, or a node below it, has changed beyond noise and by the least amount. */
	bool leads_to_change;
};

struct change_tree_options {
	bool is_inverted;
	/* A flame graph orders nodes by name, with the new costs as totals; a tree by change. */
	bool is_flame_graph;
	double least_amount;
};

/* A zeroed one is empty. */
struct change_tree {
	struct tree tree;
	VEC(struct node_change) changes; /* by the index of the node */
};

struct error *change_tree_build(struct change_tree *tree, const struct difference *difference,
				struct change_tree_options options);
void change_tree_deinit(struct change_tree *tree);

static inline const struct node_change *change_at(const struct change_tree *tree,
						  const struct node *node)
{
	return &tree->changes.data[node->index];
}
