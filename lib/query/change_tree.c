#include "query/change_tree.h"

/* Functions that return false or NULL have run out of memory. */
struct builder {
	struct change_tree *tree;
	const struct difference *difference;
	struct change_tree_options options;
};

static struct node *descend(struct builder *self, struct node *parent,
			    const struct difference_row *row, const struct matched_stack *stack)
{
	size_t runs = self->difference->comparison->runs.len;
	struct node *node =
		parent ? tree_child(&self->tree->tree, parent, row ? NODE_PLACE : NODE_CUT,
				    row ? row->place : NULL)
		       : NULL;

	if (!node || !vec_extend_zeroed(&self->tree->changes, (size_t)node->index + 1))
		return NULL;

	struct node_change *own = &self->tree->changes.data[node->index];
	own->row = row;
	if (!own->costs &&
	    !(own->costs = arena_alloc(&self->tree->tree.arena, runs * sizeof(struct cost))))
		return NULL;
	cost_add(&own->costs[stack->run], stack->stack->cost);
	return node;
}

static bool add_stack(struct builder *self, const struct matched_stack *stack)
{
	struct difference_row *const *frames = frames_of(self->difference, stack);
	struct node *node = &self->tree->tree.root;
	bool up = self->options.is_inverted;

	if (stack_is_cut(stack->stack) && !up)
		node = descend(self, node, NULL, stack);
	for (size_t i = up ? stack->stack->self_frame : 0; node && i < stack->depth; i++) {
		const struct difference_row *row = frames[up ? i : stack->depth - 1 - i];

		if (self->options.is_flame_graph || node->place != row->place)
			node = descend(self, node, row, stack);
	}
	return node;
}

/* Whether what has happened on one path has happened to the function, too. */
static bool agrees(struct change path, struct change function)
{
	return path.is_noise || (!function.is_noise && function.amount / path.amount >= 0.5);
}

static void measure(struct builder *self, struct node *node)
{
	const struct comparison *comparison = self->difference->comparison;
	struct node_change *own = &self->tree->changes.data[node->index];
	struct change path =
		change_of(comparison, node->parent ? own->costs : comparison->totals.data);
	uint64_t size = (uint64_t)__builtin_fabs(path.amount);

	node->total =
		self->options.is_flame_graph ? path.costs[SIDE_NEW] : (struct cost){ size, size };
	own->change = path;
	if (own->row && comparison->has_unlike_stacks) {
		own->change = own->row->change;
		own->kind = CHANGE_OF_FUNCTION;
	} else if (node->kind == NODE_CUT || (own->row && !self->options.is_inverted &&
					      !agrees(path, own->row->total_change))) {
		own->kind = CHANGE_UNMATCHED;
	}
	own->leads_to_change |=
		!path.is_noise && __builtin_fabs(path.amount) >= self->options.least_amount;
	if (node->parent)
		self->tree->changes.data[node->parent->index].leads_to_change |=
			own->leads_to_change;
}

struct error *change_tree_build(struct change_tree *tree, const struct difference *difference,
				struct change_tree_options options)
{
	struct builder self = { tree, difference, options };
	bool allocated = vec_extend_zeroed(&tree->changes, 1);

	vec_for_each(stack, &difference->stacks)
		allocated = allocated && add_stack(&self, stack);
	if (allocated) {
		/* A node is made after its parent. */
		for (size_t i = tree->tree.nodes.len; i--;)
			measure(&self, tree->tree.nodes.data[i]);
		measure(&self, &tree->tree.root);
		tree_link(&tree->tree,
			  (struct tree_options){ .sorts_by_name = options.is_flame_graph });
	}
	return error_unless_allocated(allocated);
}

void change_tree_deinit(struct change_tree *tree)
{
	tree_deinit(&tree->tree);
	vec_free(&tree->changes);
}
