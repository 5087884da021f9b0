#include "query/tree.h"

static bool is_same_node(const void *item, const void *key)
{
	const struct node *a = item, *b = key;

	return a->parent == b->parent && a->subject == b->subject;
}

struct node *tree_child(struct tree *tree, struct node *parent, enum node_kind kind,
			const void *subject)
{
	struct node wanted = { .kind = kind,
			       .depth = parent->depth + 1,
			       .index = (uint32_t)tree->nodes.len + 1,
			       .subject = subject,
			       .parent = parent };
	uint64_t hash = hash_mix((uintptr_t)parent, (uintptr_t)subject);
	struct node *node = table_find(&tree->table, hash, is_same_node, &wanted);

	if (node)
		return node;
	node = arena_copy(&tree->arena, &wanted, sizeof(wanted));
	return node && table_insert(&tree->table, hash, node) && vec_push(&tree->nodes, node)
		       ? node
		       : NULL;
}

/* NULL if memory ran out. */
static struct node *descend(struct tree *tree, struct node *parent, enum node_kind kind,
			    const void *subject, struct cost cost)
{
	/* Until the children are sorted, `first_child` is the one that was entered last. */
	if (!parent->first_child || parent->first_child->subject != subject)
		parent->first_child = tree_child(tree, parent, kind, subject);
	if (parent->first_child)
		cost_add(&parent->first_child->total, cost);
	return parent->first_child;
}

/*
 * Most nodes of a large tree are too light to be shown. A first pass adds each stack's weight to a
 * counter for each of its paths. Paths share counters, so a light counter proves a light node.
 */
#define COUNTER_BITS 16

struct step {
	enum node_kind kind;
	const void *subject;
};

struct builder {
	struct tree *tree;
	const struct places *places;
	const struct tree_options *options;
	uint64_t *counters;  /* NULL if all nodes are wanted */
	uint32_t *positions; /* by place: where on the path it was last */
	place_stack frames;
	VEC(struct step) path; /* of the current stack */
	size_t sampled;	       /* the step that has its self cost */
};

static void add_place(struct builder *self, const struct place *place, bool may_fold)
{
	uint32_t *position = &self->positions[place->index];

	if (may_fold && *position < self->path.len && self->path.data[*position].subject == place)
		self->path.len = *position;
	*position = (uint32_t)self->path.len;
	self->path.data[self->path.len++] = (struct step){ NODE_PLACE, place };
}

static void add_upwards(struct builder *self, const struct stack *stack)
{
	self->sampled = self->path.len;
	for (size_t i = stack->self_frame; i < self->frames.len; i++)
		add_place(self, self->frames.data[i], self->options->folds_recursion);
}

/* What a wait calls must not lead back above the step that has its cost. */
static void add_downwards(struct builder *self, const struct stack *stack)
{
	size_t self_frame = self->options->has_self_at_leaves ? 0 : stack->self_frame;

	for (size_t i = self->frames.len; i--;) {
		const struct place *place = self->frames.data[i];

		add_place(self, place,
			  self->options->folds_recursion &&
				  (i >= self_frame ||
				   self->positions[place->index] >= self->sampled));
		if (i == self_frame)
			self->sampled = self->path.len - 1;
	}
}

static bool find_path(struct builder *self, const struct stack *stack)
{
	const struct tree_options *options = self->options;
	bool is_cut = options->marks_cut_stacks && stack_is_cut(stack), up = options->is_inverted;
	const place_stack *frames = &self->frames;

	self->path.len = 0;
	if (!places_of_stack(self->places, stack, &self->frames) ||
	    !vec_reserve(&self->path, frames->len + 2))
		return false;
	if (options->groups_by_origin)
		self->path.data[self->path.len++] = (struct step){ NODE_ORIGIN, stack->origin };
	if (is_cut && !up)
		self->path.data[self->path.len++] = (struct step){ NODE_CUT, NULL };
	(up ? add_upwards : add_downwards)(self, stack);
	if (is_cut && up)
		self->path.data[self->path.len++] = (struct step){ NODE_CUT, NULL };
	return true;
}

/* `hash` is that of the path so far. */
static uint64_t *next_counter(const struct builder *self, uint64_t *hash, const struct step *step)
{
	*hash = hash_u64(*hash + (uintptr_t)step->subject + 1);
	return &self->counters[*hash >> (64 - COUNTER_BITS)];
}

static bool weigh_stack(struct builder *self, const struct stack *stack)
{
	uint64_t hash = 0;

	vec_for_each(step, &self->path) {
		uint64_t *counter = next_counter(self, &hash, step);

		*counter =
			add_saturating(*counter, cost_weight(stack->cost, self->options->weight));
	}
	return true;
}

static bool add_stack(struct builder *self, const struct stack *stack)
{
	struct node *node = &self->tree->root;
	uint64_t hash = 0, waiting = is_wait(stack->state)
					     ? cost_weight(stack->cost, self->options->weight)
					     : 0;

	cost_add(&node->total, stack->cost);
	node->waiting += waiting;
	for (size_t i = 0; i < self->path.len; i++) {
		const struct step *step = &self->path.data[i];

		if (self->counters &&
		    *next_counter(self, &hash, step) < self->options->least_weight)
			break;
		node = descend(self->tree, node, step->kind, step->subject, stack->cost);
		if (!node)
			return false;
		node->waiting += waiting;
		if (i == self->sampled)
			cost_add(&node->self, stack->cost);
	}
	return true;
}

static bool visit_stacks(struct builder *self,
			 bool (*visit)(struct builder *self, const struct stack *stack))
{
	vec_for_each(stack, &self->places->profile->stacks) {
		if ((*stack)->origin->counter == self->options->counter &&
		    !(find_path(self, *stack) && visit(self, *stack)))
			return false;
	}
	return true;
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

void tree_link(struct tree *tree, struct tree_options options)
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

struct error *tree_build(struct tree *tree, const struct places *places,
			 const struct tree_options *options)
{
	struct builder self = { .tree = tree,
				.places = places,
				.options = options,
				.positions = calloc((size_t)places->count + 1, sizeof(uint32_t)) };
	bool allocated = self.positions;

	*tree = (struct tree){ .root.kind = NODE_ROOT };
	if (allocated && options->least_weight) {
		self.counters = calloc(BIT(COUNTER_BITS), sizeof(uint64_t));
		allocated = self.counters && visit_stacks(&self, weigh_stack);
	}
	allocated = allocated && visit_stacks(&self, add_stack);
	if (allocated)
		tree_link(tree, *options);
	free(self.counters);
	free(self.positions);
	vec_free(&self.frames);
	vec_free(&self.path);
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
