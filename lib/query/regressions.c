#include "query/regressions.h"

#include "query/growth.h"

#define MOST_REGRESSIONS 16
#define MOST_PATHS 5

/* Shares of the largest growth that is left: for a self cost to be named, and for a total. */
#define SELF_SHARE 0.25
#define TOTAL_SHARE 0.4

/* Shares of the growth of what they call: for a caller to be named, and for one further out. */
#define CALLER_SHARE 0.1
#define ONWARD_SHARE 0.8

/* A stack of the current regression. */
struct claim {
	const struct matched_stack *stack;
	const struct difference_row *callers[CALLER_DEPTH];
};

/* Functions that return false have run out of memory. */
struct finder {
	const struct difference *difference;
	const double *growths;
	size_t run_count;
	bool *is_claimed;    /* by stack */
	struct cost *costs;  /* by row, as a row has them: scratch space */
	size_t *last_stacks; /* by row, plus one */
	VEC(struct claim) claims;
};

static struct cost *costs_of(const struct finder *self, const struct difference_row *row)
{
	return &self->costs[2 * self->run_count * row->index];
}

static void clear_costs(struct finder *self)
{
	memset(self->costs, 0,
	       2 * self->run_count * self->difference->rows.len * sizeof(struct cost));
}

static void count_unclaimed(struct finder *self)
{
	const struct difference *difference = self->difference;

	clear_costs(self);
	memset(self->last_stacks, 0, difference->rows.len * sizeof(size_t));
	for (size_t i = 0; i < difference->stacks.len; i++) {
		const struct matched_stack *stack = &difference->stacks.data[i];

		for (size_t depth = 0; !self->is_claimed[i] && depth < stack->depth; depth++) {
			const struct difference_row *row = frames_of(difference, stack)[depth];

			if (depth == stack->stack->self_frame)
				cost_add(&costs_of(self, row)[stack->run], stack->stack->cost);
			if (self->last_stacks[row->index] != i + 1 &&
			    depth >= stack->stack->self_frame)
				cost_add(&costs_of(self, row)[self->run_count + stack->run],
					 stack->stack->cost);
			self->last_stacks[row->index] =
				depth >= stack->stack->self_frame ? i + 1 : 0;
		}
	}
}

/* What is left of its growth. */
static struct change left_of(const struct finder *self, const struct difference_row *row,
			     bool is_self)
{
	double limit = self->growths[row->index];
	struct change change = { 0 };

	if (limit > 0 && (is_self || self->difference->comparison->has_stacks))
		change = change_of(self->difference->comparison,
				   costs_of(self, row) + (is_self ? 0 : self->run_count));
	change.amount = growth_of(change) < limit ? growth_of(change) : limit;
	return change;
}

static struct blamed find_largest(const struct finder *self, bool is_self)
{
	struct blamed largest = { 0 };

	vec_for_each(row, &self->difference->rows) {
		double amount = left_of(self, *row, is_self).amount;

		if (amount > largest.amount)
			largest = (struct blamed){ *row, amount };
	}
	return largest;
}

/* A callee costs less than its caller. Where they cost the same, the one with more self cost is the
 * inner. */
static struct blamed find_innermost(const struct finder *self, double least)
{
	struct blamed innermost = { 0 };
	double lightest = 0;

	vec_for_each(row, &self->difference->rows) {
		struct change left = left_of(self, *row, false);
		double weight = left.new - (*row)->change.new / 1024;

		if (left.amount >= least && (!innermost.row || weight < lightest)) {
			innermost = (struct blamed){ *row, left.amount };
			lightest = weight;
		}
	}
	return innermost;
}

/* Its row is NULL if nothing is left that has grown by `least`. */
static struct regression choose_next(struct finder *self, double least)
{
	count_unclaimed(self);

	struct blamed own = find_largest(self, true), whole = find_largest(self, false);
	if (own.amount >= least && own.amount >= SELF_SHARE * whole.amount)
		return (struct regression){ own, .is_self = true };
	return (struct regression){
		.function = whole.row ? find_innermost(self, TOTAL_SHARE * whole.amount > least
								     ? TOTAL_SHARE * whole.amount
								     : least)
				      : whole
	};
}

/* Code that has only system code above it, such as main, has those for its callers. */
static void list_callers(struct claim *claim, struct difference_row *const *frames, size_t depth)
{
	size_t count = 0;

	for (size_t i = 1; i < depth && count < CALLER_DEPTH; i++) {
		if (!frames[i]->place->is_system && frames[i] != frames[0] &&
		    frames[i] != frames[i - 1])
			claim->callers[count++] = frames[i];
	}
	if (!count && depth > 1 && frames[1] != frames[0])
		claim->callers[0] = frames[1];
}

static bool claim_stacks(struct finder *self, const struct regression *regression)
{
	const struct difference *difference = self->difference;

	self->claims.len = 0;
	for (size_t i = 0; i < difference->stacks.len; i++) {
		const struct matched_stack *stack = &difference->stacks.data[i];
		struct difference_row *const *frames = frames_of(difference, stack);
		size_t depth = stack->stack->self_frame,
		       end = regression->is_self ? depth + 1 : stack->depth;

		while (depth < end && frames[depth] != regression->function.row)
			depth++;
		if (self->is_claimed[i] || depth == end)
			continue;
		self->is_claimed[i] = true;
		if (!vec_push(&self->claims, (struct claim){ .stack = stack }))
			return false;
		list_callers(vec_last(&self->claims), frames + depth, stack->depth - depth);
	}
	return true;
}

/* Counts the claims that come along `path` for the caller that follows that. */
static void count_callers(struct finder *self, const struct caller_path *path)
{
	clear_costs(self);
	vec_for_each(claim, &self->claims) {
		size_t depth = 0;

		while (depth < path->depth && claim->callers[depth] == path->steps[depth].row)
			depth++;
		if (depth == path->depth && claim->callers[depth])
			cost_add(&costs_of(self, claim->callers[depth])[claim->stack->run],
				 claim->stack->stack->cost);
	}
}

/* Takes the caller that has grown most out of the counts. Its row is NULL if that is less than
 * `share` of `whole`. */
static struct blamed take_caller(struct finder *self, double share, double whole)
{
	struct blamed largest = { 0 };

	vec_for_each(row, &self->difference->rows) {
		struct change change =
			change_of(self->difference->comparison, costs_of(self, *row));

		/* What a caller did itself before has only moved. */
		if (change.old <= 0 && self->difference->comparison->has_stacks &&
		    (*row)->total_change.amount < change.amount)
			change.amount = (*row)->total_change.amount;
		if (change.amount >= share * whole && change.amount > largest.amount &&
		    (!change.is_noise || change.amount >= whole / 2))
			largest = (struct blamed){ *row, change.amount };
	}
	if (largest.row)
		memset(costs_of(self, largest.row), 0, self->run_count * sizeof(struct cost));
	return largest;
}

static bool find_paths(struct finder *self, struct regression *regression)
{
	count_callers(self, &(struct caller_path){ 0 });
	while (regression->paths.len < MOST_PATHS) {
		struct blamed caller = take_caller(self, CALLER_SHARE, regression->function.amount);

		if (!caller.row)
			break;
		if (!vec_push(&regression->paths, (struct caller_path){ { caller }, 1 }))
			return false;
	}
	vec_for_each(path, &regression->paths) {
		for (; path->depth < CALLER_DEPTH; path->depth++) {
			count_callers(self, path);
			path->steps[path->depth] =
				take_caller(self, ONWARD_SHARE, path->steps[0].amount);
			if (!path->steps[path->depth].row)
				break;
		}
	}
	return true;
}

static int by_amount(const void *left, const void *right)
{
	const struct blamed *a = left, *b = right;
	int order = (a->amount < b->amount) - (a->amount > b->amount);

	return order ? order : compare_difference_rows(a->row, b->row);
}

static bool find_all(struct finder *self, struct regressions *regressions, double least)
{
	while (regressions->list.len < MOST_REGRESSIONS) {
		struct regression next = choose_next(self, least);

		if (!next.function.row)
			break;
		if (!vec_push(&regressions->list, next) || !claim_stacks(self, &next) ||
		    (!self->difference->comparison->has_unlike_stacks &&
		     !find_paths(self, vec_last(&regressions->list))))
			return false;
	}
	vec_sort(&regressions->list, by_amount);
	return true;
}

struct error *regressions_find(struct regressions *regressions, const struct difference *difference,
			       double least_percent)
{
	size_t runs = difference->comparison->runs.len, rows = difference->rows.len + 1;
	struct finder self = { difference,
			       regressions->growths = find_growths(difference),
			       runs,
			       .is_claimed = calloc(difference->stacks.len + 1, sizeof(bool)),
			       .costs = calloc(2 * runs * rows, sizeof(struct cost)),
			       .last_stacks = calloc(rows, sizeof(size_t)) };
	bool allocated =
		self.growths && self.is_claimed && self.costs && self.last_stacks &&
		find_all(&self, regressions, least_percent / difference_percent(difference, 1));

	free(self.is_claimed);
	free(self.costs);
	free(self.last_stacks);
	vec_free(&self.claims);
	return error_unless_allocated(allocated);
}

void regressions_deinit(struct regressions *regressions)
{
	vec_for_each(regression, &regressions->list)
		vec_free(&regression->paths);
	vec_free(&regressions->list);
	free(regressions->growths);
}
