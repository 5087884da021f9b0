#include "query/tree.h"

static bool is_same_node(const void *item, const void *key)
{
	const struct node *a = item, *b = key;

	return a->parent == b->parent && a->subject == b->subject;
}

static struct node *find_child(struct tree *tree, struct node *parent, enum node_kind kind,
			       const void *subject)
{
	struct node wanted = {
		.kind = kind, .depth = parent->depth + 1, .subject = subject, .parent = parent
	};
	uint64_t hash = hash_mix((uintptr_t)parent, (uintptr_t)subject);
	struct node *node = table_find(&tree->table, hash, is_same_node, &wanted);

	if (node)
		return node;
	node = arena_copy(&tree->arena, &wanted, sizeof(wanted));
	return node && table_insert(&tree->table, hash, node) && vec_push(&tree->nodes, node)
		       ? node
		       : NULL;
}

/* Passes NULL, which means that memory ran out, along. */
static struct node *descend(struct tree *tree, struct node *parent, enum node_kind kind,
			    const void *subject, struct cost cost)
{
	if (!parent)
		return NULL;
	/* Until the children are sorted, `first_child` is the one that was entered last. */
	if (!parent->first_child || parent->first_child->subject != subject)
		parent->first_child = find_child(tree, parent, kind, subject);
	if (parent->first_child)
		cost_add(&parent->first_child->total, cost);
	return parent->first_child;
}

static bool add_stack(struct tree *tree, const struct stack *stack, const place_stack *frames,
		      const struct tree_options *options)
{
	bool is_cut = options->marks_cut_stacks && stop_reason_is_cut(stack->stop),
	     up = options->is_inverted;
	struct node *node = &tree->root;

	cost_add(&node->total, stack->cost);
	if (options->groups_by_origin)
		node = descend(tree, node, NODE_ORIGIN, stack->origin, stack->cost);
	if (is_cut && !up)
		node = descend(tree, node, NODE_CUT, NULL, stack->cost);
	for (size_t i = 0; node && i < frames->len; i++) {
		const struct place *place = frames->data[up ? i : frames->len - 1 - i];

		if (!options->folds_recursion || node->subject != place)
			node = descend(tree, node, NODE_PLACE, place, stack->cost);
		if (node && i == (up ? 0 : frames->len - 1))
			cost_add(&node->self, stack->cost);
	}
	if (is_cut && up)
		node = descend(tree, node, NODE_CUT, NULL, stack->cost);
	return node;
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct node *a = *(const struct node *const *)left,
			  *b = *(const struct node *const *)right;
	const struct tree_options *options = context;
	int order = compare_u64((uintptr_t)a->parent, (uintptr_t)b->parent);

	if (!order && !options->sorts_by_name)
		order = compare_u64(cost_weight(b->total, options->weight),
				    cost_weight(a->total, options->weight));
	if (!order)
		order = compare_u64(b->kind, a->kind);
	if (order || a->kind == NODE_CUT)
		return order;
	return a->kind == NODE_ORIGIN ? compare_origins(a->origin, b->origin)
				      : compare_places(a->place, b->place);
}

static void link_children(struct tree *tree, struct tree_options options)
{
	struct node *previous = NULL;

	if (tree->nodes.len)
		qsort_r(tree->nodes.data, tree->nodes.len, sizeof(struct node *), compare_nodes,
			&options);
	vec_for_each(node, &tree->nodes) {
		if (previous && previous->parent == (*node)->parent)
			previous->next_sibling = *node;
		else
			(*node)->parent->first_child = *node;
		previous = *node;
	}
}

struct error *tree_build(struct tree *tree, const struct counts *counts,
			 const struct places *places, const struct tree_options *options)
{
	place_stack frames = { 0 };
	bool allocated = true;

	*tree = (struct tree){ .root.kind = NODE_ROOT };
	vec_for_each(stack, &counts->stacks) {
		if (allocated && (*stack)->origin->counter == options->counter)
			allocated = places_of_stack(places, *stack, &frames) &&
				    add_stack(tree, *stack, &frames, options);
	}
	vec_free(&frames);
	if (allocated)
		link_children(tree, *options);
	return error_unless_allocated(allocated);
}

void tree_deinit(struct tree *tree)
{
	vec_free(&tree->nodes);
	table_deinit(&tree->table);
	arena_deinit(&tree->arena);
}

const struct node *tree_next(const struct node *node, bool enters_children)
{
	if (enters_children && node->first_child)
		return node->first_child;
	while (node && !node->next_sibling)
		node = node->parent;
	return node ? node->next_sibling : NULL;
}
