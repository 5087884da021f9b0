#include "export/page_stacks.h"

#include "base/sorted.h"
#include "export/page_tables.h"

/* A browser cannot take much more. Past this, the lightest stacks lose their rare callers. */
#define MAX_NODES 1000000

/* A node is common if one in so many of the whole stacks passes through it. */
#define COMMON_RATIO 100

static const struct function left_out_function = { .label = "[rare calls left out]" };
static const struct place left_out = { .function = &left_out_function, .dso = "[none]" };

struct page_stacks {
	struct page_tables tables;
	const struct places *places;
	struct page_sources *sources;
	struct page_frame *frames; /* as `places` has them; zeroed until they are needed */
	VEC(const struct page_frame *) path; /* of the current stack, innermost first */
	VEC(uint32_t) visits;		     /* by node */
	uint64_t whole_stacks, shortened_samples;
	struct table rows;
};

/*
 * Sites are numbered as stacks come to them, since the order of locations differs
 * from run to run.
 */
static void fill_frames(struct page_stacks *self, uint32_t index)
{
	const struct location *location = &self->places->profile->locations.data[index];
	uint32_t start = self->places->starts[index], count = location->description->count;

	for (uint32_t i = 0; i < count; i++)
		self->frames[start + i] =
			(struct page_frame){ self->places->frames.data[start + i],
					     page_site(self->sources, location, i), i + 1 < count };
}

static bool list_path(struct page_stacks *self, const struct stack *stack)
{
	self->path.len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const uint32_t *start = &self->places->starts[stack->locations[depth]];

		if (!self->frames[start[0]].place)
			fill_frames(self, stack->locations[depth]);
		for (uint32_t i = start[0]; i < start[1]; i++) {
			if (!vec_push(&self->path, &self->frames[i]))
				return false;
		}
	}
	self->path.len = (size_t)min_u64(self->path.len, self->places->profile->max_frames);
	return true;
}

/* Adds the innermost `count` frames of the path below `node`. */
static uint32_t add_whole(struct page_stacks *self, uint32_t node, size_t count)
{
	while (count--) {
		node = page_add_node(&self->tables, node, *self->path.data[count]);
		if (vec_extend_zeroed(&self->visits, (size_t)node + 1))
			self->visits.data[node]++;
		else
			self->tables.nodes.failed = true;
	}
	return node;
}

/* Keeps the common callers, and the `kept` frames that self cost depends on. */
static uint32_t add_shortened(struct page_stacks *self, size_t kept, uint64_t samples)
{
	uint32_t node = NO_NUMBER;
	size_t left = self->path.len;

	for (; left > kept; left--) {
		uint32_t next = page_find_node(&self->tables, node, *self->path.data[left - 1]);

		if (next >= self->visits.len ||
		    self->visits.data[next] < self->whole_stacks / COMMON_RATIO)
			break;
		node = next;
	}
	if (left > kept) {
		node = page_add_node(&self->tables, node,
				     (struct page_frame){ .place = &left_out });
		self->shortened_samples += samples;
		left = kept;
	}
	while (left--)
		node = page_add_node(&self->tables, node, *self->path.data[left]);
	return node;
}

static bool add_stack(struct page_stacks *self, size_t index)
{
	const struct profile *profile = self->places->profile;
	const struct stack *stack = profile->stacks.data[index];
	struct traits traits = { .blame = blame_for(profile,
						    profile_unwound_stacks(profile)->data[index]),
				 .event = stack->origin->counter };
	/* The self cost of a wait may lie at any depth. */
	bool is_whole =
		self->tables.nodes.pairs.len < MAX_NODES || is_wait(stack->state) || !stack->depth;

	if (!list_path(self, stack))
		return false;
	self->whole_stacks += is_whole;

	uint32_t node =
		is_whole
			? add_whole(self, NO_NUMBER, self->path.len)
			: add_shortened(self, stack_location(profile, stack, 0)->description->count,
					stack->cost.samples);
	uintptr_t row = page_add_cost(&self->tables, node, stack, traits, 0);
	return table_put(&self->rows, (uintptr_t)stack, (void *)(row + 1));
}

struct ranked_stack {
	uint64_t lightness;
	size_t index;
};

static bool add_heaviest_first(struct page_stacks *self)
{
	const stack_list *stacks = &self->places->profile->stacks;
	VEC(struct ranked_stack) order = { 0 };
	bool allocated = true;

	for (size_t i = 0; allocated && i < stacks->len; i++)
		allocated = vec_push(&order,
				     (struct ranked_stack){ ~stacks->data[i]->cost.samples, i });
	allocated = allocated && vec_sort_by_key(&order);
	vec_for_each(ranked, &order)
		allocated = allocated && add_stack(self, ranked->index);
	vec_free(&order);
	return allocated;
}

void page_write_stacks(struct json *json, const struct export_input *input,
		       struct page_sources *sources)
{
	const struct profile *profile = input->profile;
	struct page_frame *frames = calloc(input->places->frames.len + 1, sizeof(*frames));
	struct page_stacks self = { .tables = { json, .strings = profile->strings },
				    .places = input->places,
				    .sources = sources,
				    .frames = frames };
	bool allocated = frames && add_heaviest_first(&self);

	free(frames);
	vec_free(&self.path);
	vec_free(&self.visits);
	page_write_tables(&self.tables, profile->capture_count > 1);
	json_number(json, "shortenedSamples", self.shortened_samples);
	if (allocated)
		page_write_timeline(json, profile, &self.rows);
	else
		writer_fail(json->out);
	table_deinit(&self.rows);
}
