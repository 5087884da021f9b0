/* Folded stacks, one line each: comm;outermost;...;leaf WEIGHT */
#include <ctype.h>

#include "export/export.h"

#define SEPARATOR ';'
#define SEPARATOR_SUBSTITUTE ':'

typedef VEC(const struct node *) node_path;

/* flamegraph.pl would read such a number as the first of two weights. NULL if it has none. */
static const char *space_before_number(const char *name)
{
	const char *space = strrchr(name, ' ');

	return space && isdigit((uint8_t)space[1]) && !space[1 + strspn(space + 1, "0123456789.")]
		       ? space
		       : NULL;
}

static void put_name(struct writer *out, const char *name)
{
	const char *space = space_before_number(name);
	char *copy = space ? strdup(name) : NULL;

	if (copy)
		copy[space - name] = '_';
	else if (space)
		writer_fail(out);
	put_safe_except(out, copy ? copy : name, SEPARATOR, SEPARATOR_SUBSTITUTE);
	free(copy);
}

static void put_line(struct writer *out, const node_path *path, uint64_t weight)
{
	for (size_t i = 0; i < path->len; i++) {
		const struct node *node = path->data[i];
		const char *name = node->kind == NODE_ORIGIN ? node->origin->comm
							     : node->place->function->label;

		put_name(out, name);
		put_char(out, i + 1 < path->len ? SEPARATOR : ' ');
	}
	put_unsigned(out, weight, 0, ' ');
	put_char(out, '\n');
}

struct error *write_folded(struct writer *out, const struct export_input *input)
{
	struct tree_options options = { .counter = input->counter->index,
					.groups_by_origin = true,
					.has_self_at_leaves = true,
					.sorts_by_name = true };
	node_path path = { 0 };
	struct tree tree;
	struct error *err = tree_build(&tree, input->places, &options);

	for (const struct node *node = &tree.root; !err && (node = tree_next(node, true));) {
		path.len = (size_t)min_u64(path.len, node->depth - 1);
		if (!vec_push(&path, node))
			err = error_no_memory();
		else if (node->self.samples)
			put_line(out, &path, cost_weight(node->self, input->weight));
	}
	tree_deinit(&tree);
	vec_free(&path);
	return err;
}
