#include "cmd/counter_choice.h"
#include "cmd/profiles.h"
#include "export/export.h"
#include "export/flame.h"

struct side_of_diff {
	struct profile *profile;
	const struct counter *counter;
	struct places places;
	struct tree tree;
};

/* "cycles:u" and "cycles:P" count the same. */
static bool counts_the_same(const struct counter *a, const struct counter *b)
{
	return equals(a->name, b->name) ||
	       (!a->is_tracepoint && !a->is_synthetic && !b->is_synthetic && a->type == b->type &&
		a->config == b->config);
}

/* One with samples goes before one without, and then one of the very same name. */
static int rank_of(const struct counter *counter, const struct profile *profile,
		   const struct counter *old)
{
	return 2 * !!profile->totals.data[counter->index].samples +
	       equals(counter->name, old->name);
}

static const struct counter *find_match(const struct profile *profile, const struct counter *old)
{
	const struct counter *best = NULL;

	vec_for_each(counter, &profile->counters) {
		if (counts_the_same(*counter, old) &&
		    (!best || rank_of(*counter, profile, old) > rank_of(best, profile, old)))
			best = *counter;
	}
	return best;
}

static struct error *read_sides(struct job *job, struct side_of_diff sides[static SIDE_COUNT])
{
	const name_list *paths = &job->options.operands;
	struct side_of_diff *new = &sides[SIDE_NEW];
	/* The addresses of one build mean nothing in the other. */
	struct profile_request request = { KEEP_FUNCTIONS, UNNAMED_BY_IMAGE, .takes_pprof = true };
	struct error *err = NULL;

	for (enum side side = 0; !err && side < SIDE_COUNT; side++)
		err = job_load_capture(job, paths->data[side], request, &sides[side].profile);
	if (!err)
		err = job_review_filter(job);
	if (!err)
		err = choose_counter(sides[SIDE_OLD].profile, "comparing", &job->warnings,
				     &sides[SIDE_OLD].counter);
	if (err)
		return err;
	new->counter = find_match(new->profile, sides[SIDE_OLD].counter);
	if (!new->counter)
		return error_new(ERROR_FORMAT, "%s: it has no event '%s' to compare",
				 paths->data[SIDE_NEW], sides[SIDE_OLD].counter->name);
	if (!equals(new->counter->name, sides[SIDE_OLD].counter->name))
		err = warnings_add(&job->warnings, "comparing the old %s with the new %s",
				   sides[SIDE_OLD].counter->name, new->counter->name);
	for (enum side side = 0; !err && side < SIDE_COUNT; side++)
		err = warn_about_unnamed(sides[side].profile, paths->data[side], &job->warnings);
	return err ? err : job_check_events(job, sides[SIDE_OLD].profile);
}

static struct cost whole_of(const struct job *job, const struct side_of_diff *side)
{
	return profile_whole(side->profile, side->counter->index, job->options.is_absolute);
}

static struct error *write_graph(struct job *job, struct side_of_diff sides[static SIDE_COUNT],
				 double old_scale)
{
	const name_list *paths = &job->options.operands;
	const char *title = arena_printf(&job->options.arena, "%s against %s",
					 paths->data[SIDE_NEW], paths->data[SIDE_OLD]);
	struct error *err = error_unless_allocated(title);

	for (struct side_of_diff *side = sides; !err && side < sides + SIDE_COUNT; side++) {
		struct tree_options options = flame_tree_options(side->counter, false);

		err = places_init(&side->places, side->profile, key_list_of(STRINGS("label")));
		if (!err)
			err = tree_build(&side->tree, &side->places, &options);
	}
	return err ? err
		   : write_flame_graph(&job->destination.writer,
				       &(struct flame_graph){
					       title, sides[SIDE_NEW].counter, job->options.weight,
					       &sides[SIDE_NEW].tree, &sides[SIDE_OLD].tree,
					       old_scale, whole_of(job, &sides[SIDE_NEW]) });
}

/* Functions that only one side has names for would seem to be new, or gone. */
static bool are_named_alike(const struct side_of_diff sides[static SIDE_COUNT])
{
	return __builtin_fabs(unnamed_percent(sides[SIDE_OLD].profile) -
			      unnamed_percent(sides[SIDE_NEW].profile)) <= MUCH_UNNAMED;
}

/*
 * What the new run's lost samples would weigh, in percent of the old
 * total. Any function may have had them all.
 */
static double lost_percent(const struct profile *new, const struct difference *difference)
{
	double lost = difference->change.new *(double)new->lost /
		      (double)difference->totals[SIDE_NEW].samples;

	return 100 * lost / (difference->change.old > 0 ? difference->change.old : 1);
}

static struct error *suspect_lost_samples(struct job *job,
					  const struct side_of_diff sides[static SIDE_COUNT],
					  const struct difference *difference)
{
	job->regression = arena_printf(
		&job->options.arena,
		"it cannot be ruled out: %s has lost samples worth %.1f%% of the old total",
		job->options.operands.data[SIDE_NEW],
		lost_percent(sides[SIDE_NEW].profile, difference));
	return error_unless_allocated(job->regression);
}

static struct error *judge(struct job *job, const struct side_of_diff sides[static SIDE_COUNT],
			   const struct difference *difference)
{
	const struct difference_row *row;
	double percent = difference_worst_regression(difference, are_named_alike(sides), &row),
	       limit = job->options.diff.fail_over;

	if (limit < 0)
		return NULL;
	if (!difference->totals[SIDE_OLD].samples || !difference->totals[SIDE_NEW].samples)
		return error_new(ERROR_FORMAT, "--fail-over needs samples in both captures");
	if (percent <= limit && percent + lost_percent(sides[SIDE_NEW].profile, difference) > limit)
		return suspect_lost_samples(job, sides, difference);
	if (percent <= limit)
		return are_named_alike(sides)
			       ? NULL
			       : warnings_add(
					 &job->warnings,
					 "--fail-over went by the total alone, as one capture lacks names that the other has");
	job->regression = arena_printf(&job->options.arena,
				       "%s grew by %.1f%% of the old total, which is over %g%%",
				       row ? row->function->label : "the total", percent, limit);
	return error_unless_allocated(job->regression);
}

static bool wants_graph(const struct options *options)
{
	return options->output && ends_with(options->output, ".svg");
}

static struct error *compare(struct job *job, struct side_of_diff sides[static SIDE_COUNT])
{
	const struct options *options = &job->options;
	struct difference difference;
	struct diff_view view = { &difference,
				  sides[SIDE_NEW].counter,
				  options->weight,
				  options->report.percent_limit,
				  &job->warnings,
				  { sides[SIDE_OLD].profile, sides[SIDE_NEW].profile },
				  { whole_of(job, &sides[SIDE_OLD]),
				    whole_of(job, &sides[SIDE_NEW]) },
				  &options->diff };
	struct compared compared[] = { { sides[SIDE_OLD].profile, sides[SIDE_OLD].counter },
				       { sides[SIDE_NEW].profile, sides[SIDE_NEW].counter } };
	struct error *err =
		difference_init(&difference, compared, options->weight, options->diff.normalizes);

	if (!err)
		err = judge(job, sides, &difference);
	if (!err)
		err = job_open_output(job);
	if (!err && wants_graph(options))
		err = write_graph(job, sides, difference.old_scale);
	else if (!err && options->json)
		write_diff_json(&job->destination.writer, &view);
	else if (!err && options->report.separator)
		err = write_diff_separated(&job->destination.writer, &view,
					   options->report.separator);
	else if (!err)
		write_diff_text(&job->destination.writer, &job->destination.style, &view);
	difference_deinit(&difference);
	return err;
}

struct error *run_diff(struct job *job)
{
	struct side_of_diff sides[SIDE_COUNT] = { 0 };
	name_list *paths = &job->options.operands;

	/* perf record keeps the last capture under that name. */
	if (paths->len < SIDE_COUNT) {
		if (!vec_reserve(paths, SIDE_COUNT))
			return error_no_memory();
		paths->data[SIDE_NEW] = paths->len ? paths->data[0] : DEFAULT_INPUT;
		paths->data[SIDE_OLD] = DEFAULT_INPUT ".old";
		paths->len = SIDE_COUNT;
	}
	if (paths->len > SIDE_COUNT)
		return error_new(ERROR_ARGUMENT,
				 "expected two captures: the old one and the new one");
	if (wants_graph(&job->options) && job->options.json)
		return error_new(ERROR_ARGUMENT, "--json cannot go to a flame graph");

	struct error *err = read_sides(job, sides);
	if (!err)
		err = compare(job, sides);
	for (struct side_of_diff *side = sides; side < sides + SIDE_COUNT; side++) {
		tree_deinit(&side->tree);
		places_deinit(&side->places);
		profile_destroy(side->profile);
	}
	return err;
}
