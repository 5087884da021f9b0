#include "replay/branches.h"

#include "capture/sample.h"

/* Names may be withdrawn until the end, so branches are counted by their sites first. */
struct edge {
	struct edge_key {
		const struct site *from, *to;
		const char *comm;
		uint64_t counter;
	} key;
	struct branch_row row;
};

struct edges {
	struct table table;
	struct arena arena;
};

static bool is_same_edge(const void *item, const void *key)
{
	return !memcmp(item, key, sizeof(struct edge_key));
}

/* NULL if memory ran out. */
static struct edge *edge_for(struct edges *edges, struct edge_key key)
{
	uint64_t hash = hash_bytes(&key, sizeof(key), 0);
	struct edge *edge = table_find(&edges->table, hash, is_same_edge, &key);

	if (edge)
		return edge;
	edge = arena_copy(&edges->arena, &(struct edge){ .key = key }, sizeof(*edge));
	return edge && table_insert(&edges->table, hash, edge) ? edge : NULL;
}

static void add_to_row(struct branch_row *sum, const struct branch_row *more)
{
	sum->count += more->count;
	sum->mispredicted += more->mispredicted;
	sum->cycles += more->cycles;
	sum->timed += more->timed;
}

static bool count_sample(struct edges *edges, const struct unwound *sample)
{
	struct branch_reader reader = sample_branches(&sample->event);
	struct branch branch;

	for (size_t i = 0; i < sample->branch_count && branch_next(&reader, &branch); i++) {
		const struct frame *ends = branch_ends(sample, i);

		if (!branch.from && !branch.to)
			continue; /* a register of the CPU that was not filled yet */

		struct edge *edge = edge_for(
			edges, (struct edge_key){ ends[0].site, ends[1].site, sample->setting.comm,
						  sample->event.sample.counter->index });
		if (!edge)
			return false;
		add_to_row(&edge->row, &(struct branch_row){ .count = 1,
							     .mispredicted = branch.is_mispredicted,
							     .cycles = branch.cycles,
							     .timed = branch.cycles != 0 });
	}
	return true;
}

static struct branch_end end_at(const struct site *site, struct branch_keys keys)
{
	const struct source_frame *frame = site_description(site)->frames;

	return (struct branch_end){ keys.dso ? site->dso->identity.path : NULL,
				    keys.symbol ? frame->function : NULL,
				    keys.file ? frame->file : NULL, keys.line ? frame->line : 0,
				    keys.symbol ? frame->candidates : NULL };
}

static int compare_ends(const struct branch_end *a, const struct branch_end *b)
{
	int order = compare_strings(a->dso, b->dso);

	order = order ? order : compare_strings(a->symbol, b->symbol);
	order = order ? order : compare_candidates(a->candidates, b->candidates);
	order = order ? order : compare_strings(a->file, b->file);
	return order ? order : compare_u64(a->line, b->line);
}

static int by_names(const void *left, const void *right)
{
	const struct branch_row *a = left, *b = right;
	int order = compare_u64(a->counter, b->counter);

	order = order ? order : compare_strings(a->comm, b->comm);
	order = order ? order : compare_ends(&a->from, &b->from);
	return order ? order : compare_ends(&a->to, &b->to);
}

static int by_count(const void *left, const void *right)
{
	const struct branch_row *a = left, *b = right;

	return a->counter == b->counter && a->count != b->count ? compare_u64(b->count, a->count)
								: by_names(a, b);
}

static bool make_rows(struct branch_counts *counts, const struct edges *edges)
{
	size_t kept = 0;

	table_for_each(slot, &edges->table) {
		struct edge *edge = slot->item;

		edge->row.counter = (uint32_t)edge->key.counter;
		edge->row.comm = counts->keys.comm ? edge->key.comm : NULL;
		edge->row.from = end_at(edge->key.from, counts->keys);
		edge->row.to = end_at(edge->key.to, counts->keys);
		if (!vec_push(&counts->rows, edge->row))
			return false;
	}
	vec_sort(&counts->rows, by_names);
	vec_for_each(row, &counts->rows) {
		if (kept && !by_names(&counts->rows.data[kept - 1], row))
			add_to_row(&counts->rows.data[kept - 1], row);
		else
			counts->rows.data[kept++] = *row;
	}
	counts->rows.len = kept;
	vec_sort(&counts->rows, by_count);
	return true;
}

struct error *branch_counts_collect(struct branch_counts *counts, struct pipeline *pipeline,
				    struct branch_keys keys)
{
	struct edges edges = { 0 };
	struct unwound_list samples;
	struct error *err = NULL;

	*counts = (struct branch_counts){ .keys = keys };
	while (!err && !(err = pipeline_next(pipeline, &samples)) && samples.len) {
		for (size_t i = 0; !err && i < samples.len; i++)
			err = error_unless_allocated(count_sample(&edges, &samples.data[i]));
	}
	if (!err)
		err = pipeline_describe_sites(pipeline);
	if (!err)
		err = error_unless_allocated(make_rows(counts, &edges));
	table_deinit(&edges.table);
	arena_deinit(&edges.arena);
	return err;
}

void branch_counts_deinit(struct branch_counts *counts)
{
	vec_free(&counts->rows);
}
