/* The stacks of one counter merged into a tree, from the callers down or from the callees up. */
#pragma once

#include "query/places.h"

enum node_kind {
	NODE_ROOT,
	NODE_ORIGIN,
	NODE_CUT, /* stands for the outer frames that its stacks lack */
	NODE_PLACE,
};

struct node {
	enum node_kind kind;
	uint32_t depth;
	uint32_t index; /* in the order of their making, from 1; the root has 0 */
	union {
		const void *subject;
		const struct origin *origin;
		const struct place *place;
	};
	struct cost self, total;
	uint64_t waiting; /* how much of the total's weight is of waits */
	struct node *parent, *first_child, *next_sibling;
};

struct tree_options {
	uint32_t counter;
	/* The functions with self cost come first, and their callers below them. */
	bool is_inverted;
	bool groups_by_origin; /* the first level has the origins */
	bool marks_cut_stacks;
	bool has_self_at_leaves; /* even that of a wait */
	/* A call of a function that is on the path already goes back to its node. */
	bool folds_recursion;
	bool sorts_by_name; /* instead of the costliest first */
	enum weight weight;
	uint64_t least_weight; /* nodes with less may be left out */
};

struct tree {
	struct node root;
	VEC(struct node *) nodes;
	struct table table;
	struct arena arena;
};

/* Call tree_deinit() even after an error. */
struct error *tree_build(struct tree *tree, const struct places *places,
			 const struct tree_options *options);
void tree_deinit(struct tree *tree);

/* The node after `node` in depth-first order, or NULL. Stacks are too deep to recurse over. */
const struct node *tree_next(const struct node *node, bool enters_children);

/* For whoever makes a tree of something else. It starts zeroed. NULL if memory ran out. */
struct node *tree_child(struct tree *tree, struct node *parent, enum node_kind kind,
			const void *subject);

/* After the last of those, once the nodes have their totals. */
void tree_link(struct tree *tree, struct tree_options options);
