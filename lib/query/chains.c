#include "query/chains.h"

struct chain_builder {
	struct chains *chains;
	struct table known;
	VEC(struct chain *) list;
	place_stack frames;
};

static uint64_t row_key(const struct origin *origin, const struct place *place)
{
	return hash_mix((uintptr_t)origin, (uintptr_t)place);
}

/* `frames` has those of the stack. */
static bool add_stack(struct chain_builder *self, const struct stack *stack,
		      const struct place *row)
{
	size_t size = self->frames.len * sizeof(struct place *);
	uint64_t key = hash_bytes(self->frames.data, size, row_key(stack->origin, row));
	struct chain *chain = table_get(&self->known, key);

	if (!chain) {
		chain = arena_alloc(&self->chains->arena, sizeof(*chain) + size);
		if (!chain || !table_put(&self->known, key, chain) || !vec_push(&self->list, chain))
			return false;
		*chain = (struct chain){ stack->origin, row, .depth = self->frames.len };
		memcpy(chain->frames, self->frames.data, size);
	}
	cost_add(&chain->cost, stack->cost);
	return true;
}

static int compare_chains(const void *left, const void *right, void *context)
{
	const struct chain *a = *(const struct chain *const *)left,
			   *b = *(const struct chain *const *)right;
	const enum weight *weight = context;
	int order = compare_u64(cost_weight(b->cost, *weight), cost_weight(a->cost, *weight));

	for (size_t i = 0; !order && i < a->depth && i < b->depth; i++)
		order = compare_places(a->frames[i], b->frames[i]);
	return order ? order : compare_u64(a->depth, b->depth);
}

struct error *chains_build(struct chains *chains, const struct places *rows,
			   const struct places *frames, enum weight weight)
{
	struct chain_builder self = { .chains = chains };
	bool allocated = true;

	vec_for_each(stack, &rows->profile->stacks)
		allocated = allocated && places_of_stack(frames, *stack, &self.frames) &&
			    add_stack(&self, *stack, self_place(rows, *stack));
	vec_sort_with(&self.list, compare_chains, &weight);
	for (size_t i = self.list.len; allocated && i--;) {
		struct chain *chain = self.list.data[i];
		uint64_t key = row_key(chain->origin, chain->place);

		chain->next = table_get(&chains->firsts, key);
		table_remove(&chains->firsts, hash_u64(key), chain->next);
		allocated = table_put(&chains->firsts, key, chain);
	}
	table_deinit(&self.known);
	vec_free(&self.list);
	vec_free(&self.frames);
	return error_unless_allocated(allocated);
}

void chains_deinit(struct chains *chains)
{
	table_deinit(&chains->firsts);
	arena_deinit(&chains->arena);
}

const struct chain *first_chain(const struct chains *chains, const struct row *row)
{
	return table_get(&chains->firsts, row_key(row->origin, row->place));
}
