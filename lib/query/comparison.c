#include "query/comparison.h"

/* In standard deviations. Of a thousand unchanged functions, three would pass it by chance. */
#define NOISE_LIMIT 3.0

enum stack_method {
	METHOD_NONE,
	METHOD_CHAINS,
	METHOD_UNWINDING,
	METHOD_UNKNOWN,
	METHOD_COUNT,
};

static bool is_in_kernel(const struct profile *profile, const struct stack *stack)
{
	return !is_wait(stack->state) &&
	       module_is_in_kernel(stack_location(profile, stack, 0)->module);
}

bool comparison_counts(const struct comparison *comparison, const struct compared_run *run,
		       const struct stack *stack)
{
	return stack->origin->counter == run->counter->index &&
	       !(comparison->drops_kernel && is_in_kernel(run->profile, stack));
}

static bool has_kernel_samples(const struct compared_run *run)
{
	vec_for_each(stack, &run->profile->stacks) {
		if ((*stack)->origin->counter == run->counter->index &&
		    is_in_kernel(run->profile, *stack))
			return true;
	}
	return false;
}

/* A pprof profile does not say what it was allowed to sample. */
static bool must_drop_kernel(const struct comparison *comparison)
{
	bool has_any = false, lacks_any = false;

	vec_for_each(run, &comparison->runs) {
		bool has = has_kernel_samples(run);

		has_any |= has;
		lacks_any |= run->counter->excludes_kernel || (run->profile->has_imports && !has);
	}
	return has_any && lacks_any;
}

static enum stack_method method_of_stop(enum stop_reason stop)
{
	switch (stop) {
	case STOP_NOT_RECORDED:
		return METHOD_NONE;
	case STOP_CHAIN_END:
	case STOP_CHAIN_LIMIT:
	case STOP_CHAIN_GARBAGE:
	case STOP_FRAMES_SKIPPED:
	case STOP_LBR_END:
		return METHOD_CHAINS;
	case STOP_NOT_STATED:
		return METHOD_UNKNOWN;
	default:
		return METHOD_UNWINDING;
	}
}

/* By how most of its stacks end, which a pprof profile of perfsym's tells too. */
static enum stack_method method_of(const struct compared_run *run)
{
	struct quality quality = profile_quality(run->profile);
	uint64_t samples[METHOD_COUNT] = { 0 };
	enum stack_method commonest = METHOD_NONE;

	for (enum stop_reason stop = 0; stop < STOP_REASON_COUNT; stop++)
		samples[method_of_stop(stop)] += quality.stops[stop];
	for (enum stack_method method = 0; method < METHOD_COUNT; method++)
		commonest = samples[method] > samples[commonest] ? method : commonest;
	return commonest;
}

static void judge_stacks(struct comparison *comparison)
{
	uint64_t methods = 0;

	vec_for_each(run, &comparison->runs)
		methods |= run->profile->stacks.len ? BIT(method_of(run)) : 0;
	comparison->has_unlike_stacks = methods & (methods - 1);
	comparison->has_stacks = !comparison->has_unlike_stacks && methods != BIT(METHOD_NONE);
}

static double longest_tick(const struct comparison *comparison)
{
	const struct compared_run *run = comparison->runs.data;
	struct cost running = { 0 };

	if (!run || !run->profile->has_waits || comparison->weight != WEIGHT_PERIOD)
		return (double)UINT64_MAX;
	vec_for_each(stack, &run->profile->stacks) {
		if ((*stack)->state == STATE_RUNNING)
			cost_add(&running, (*stack)->cost);
	}
	return (double)running.period / (double)max_u64(running.samples, 1);
}

struct error *comparison_prepare(struct comparison *comparison)
{
	comparison->drops_kernel = must_drop_kernel(comparison);
	comparison->longest_tick = longest_tick(comparison);
	judge_stacks(comparison);
	vec_for_each(run, &comparison->runs) {
		struct cost total = { 0 };

		vec_for_each(stack, &run->profile->stacks) {
			if (comparison_counts(comparison, run, *stack))
				cost_add(&total, (*stack)->cost);
		}
		comparison->counts[run->side]++;
		comparison->counter = run->counter;
		if (!vec_push(&comparison->totals, total))
			return error_no_memory();
	}

	double goal = unscaled_change_of(comparison, comparison->totals.data).new;
	for (size_t i = 0; i < comparison->totals.len; i++) {
		uint64_t own = cost_weight(comparison->totals.data[i], comparison->weight);

		comparison->runs.data[i].scale =
			comparison->normalizes && own ? goal / (double)own : 1;
	}
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	vec_for_each(run, &comparison->runs)
		profile_destroy(run->profile);
	vec_free(&comparison->runs);
	vec_free(&comparison->totals);
}

/* Of the runs of one side. */
struct summary {
	double count, mean;
	double counting; /* the variance of the mean, if samples arrive at random */
	double squares;	 /* the sum of the squared distances from the mean */
	struct cost cost;
};

static struct summary summarize(const struct comparison *comparison, enum side side,
				const struct cost *costs, bool scales)
{
	struct summary summary = { 0 };
	size_t first = side == SIDE_NEW ? comparison->counts[SIDE_OLD] : 0,
	       count = comparison->counts[side];

	for (size_t i = first; i < first + count; i++) {
		double weight = (double)cost_weight(costs[i], comparison->weight) *
				(scales ? comparison->runs.data[i].scale : 1);
		double distance = weight - summary.mean,
		       tick = weight / (double)max_u64(costs[i].samples, 1);

		summary.mean += distance / ++summary.count;
		summary.squares += distance * (weight - summary.mean);
		summary.counting +=
			weight *
			(tick < comparison->longest_tick ? tick : comparison->longest_tick) /
			(double)(count * count);
		cost_add(&summary.cost, costs[i]);
	}
	if (count > 1)
		summary.cost =
			(struct cost){ add_saturating(summary.cost.samples, count / 2) / count,
				       add_saturating(summary.cost.period, count / 2) / count };
	return summary;
}

/*
 * Student's t for the chance that NOISE_LIMIT has in a normal distribution, by
 * Fisher's expansion.
 */
static double student_limit(double freedom)
{
	return NOISE_LIMIT + (7.5 + (17.25 + 30.2 / freedom) / freedom) / freedom;
}

/* The square of the least change that Welch's test tells from the spread between the runs. */
static double squared_spread(struct summary old, struct summary new)
{
	if (old.count + new.count < 3 || old.squares + new.squares <= 0)
		return 0;
	if (old.count < 2 || new.count < 2) { /* A single run is taken to vary as the others do. */
		double freedom = old.count + new.count - 2, limit = student_limit(freedom);

		return limit * limit * (old.squares + new.squares) / freedom *
		       (1 / old.count + 1 / new.count);
	}

	double a = old.squares / (old.count - 1) / old.count,
	       b = new.squares / (new.count - 1) / new.count;
	double limit = student_limit((a + b) * (a + b) /
				     (a * a / (old.count - 1) + b * b / (new.count - 1)));
	return limit * limit * (a + b);
}

static struct change measure(const struct comparison *comparison, const struct cost *costs,
			     bool scales)
{
	struct summary old = summarize(comparison, SIDE_OLD, costs, scales),
		       new = summarize(comparison, SIDE_NEW, costs, scales);
	double amount = new.mean - old.mean;

	return (struct change){ { old.cost, new.cost },
				old.mean,
				new.mean,
				amount,
				.is_noise =
					amount *amount <= NOISE_LIMIT *NOISE_LIMIT *(
								  old.counting + new.counting) ||
					amount *amount <= squared_spread(old, new) };
}

struct change change_of(const struct comparison *comparison, const struct cost *costs)
{
	return measure(comparison, costs, true);
}

struct change unscaled_change_of(const struct comparison *comparison, const struct cost *costs)
{
	return measure(comparison, costs, false);
}
