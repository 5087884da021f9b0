#include "cmd/counter_choice.h"
#include "cmd/gate.h"
#include "cmd/profiles.h"
#include "export/flame.h"
#include "export/html.h"

/* In percent of the old total. */
#define LEAST_REGRESSION 1.0
#define LEAST_IN_TREE 0.5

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

static struct error *choose_counters(struct job *job, struct comparison *comparison)
{
	struct compared_run *first = comparison->runs.data;
	const char *other_name = NULL;
	struct error *err =
		choose_counter(first->profile, "comparing", &job->warnings, &first->counter);

	for (struct compared_run *run = first + 1; !err && run < first + comparison->runs.len;
	     run++) {
		run->counter = find_match(run->profile, first->counter);
		if (!run->counter)
			return error_new(ERROR_FORMAT, "%s: it has no event '%s' to compare",
					 run->path, first->counter->name);
		if (!equals(run->counter->name, first->counter->name))
			other_name = run->counter->name;
	}
	if (!err && other_name)
		err = warnings_add(&job->warnings, "comparing the old %s with the new %s",
				   first->counter->name, other_name);
	return err ? err : job_check_events(job, first->profile);
}

static struct error *warn_about_limits(struct job *job, const struct comparison *comparison)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < comparison->runs.len;
	     i += comparison->counts[comparison->runs.data[i].side])
		err = warn_about_unnamed(comparison->runs.data[i].profile,
					 comparison->runs.data[i].path, &job->warnings);
	if (!err && comparison->drops_kernel)
		err = warnings_add(
			&job->warnings,
			"samples in the kernel are left out, as not all runs have recorded them");
	if (!err && comparison->has_unlike_stacks)
		err = warnings_add(
			&job->warnings,
			"only self costs are compared, as the stacks were not all recorded in one way");
	return err;
}

static bool wants_page(const struct options *options)
{
	return options->output &&
	       (ends_with(options->output, ".html") || ends_with(options->output, ".htm"));
}

static struct error *read_runs(struct job *job, struct comparison *comparison)
{
	const struct options *options = &job->options;
	/* The addresses of one build mean nothing in the other. */
	struct profile_request request = { KEEP_FUNCTIONS | key_list_needs(&options->report.keys) |
						   (wants_page(options) ? KEEP_COMM | KEEP_WAIT
									: 0),
					   UNNAMED_BY_IMAGE, .takes_pprof = true };
	struct error *err = NULL;

	if (!vec_extend_zeroed(&comparison->runs, options->operands.len) || !comparison->runs.data)
		return error_no_memory();
	job->options.pipeline.details.keys = options->report.keys;
	for (size_t i = 0; !err && i < comparison->runs.len; i++) {
		struct compared_run *run = &comparison->runs.data[i];

		run->path = options->operands.data[i];
		run->side = i < options->diff.paths[SIDE_OLD].len ? SIDE_OLD : SIDE_NEW;
		err = job_load_capture(job, run->path, request, &run->profile);
	}
	if (!err)
		err = job_review_filter(job);
	if (!err)
		err = choose_counters(job, comparison);
	if (!err)
		err = comparison_prepare(comparison);
	return err ? err : warn_about_limits(job, comparison);
}

static struct error *find_wholes(const struct job *job, struct diff_view *view)
{
	const struct comparison *comparison = view->comparison;
	cost_list wholes = { 0 };

	if (!vec_reserve(&wholes, comparison->runs.len))
		return error_no_memory();
	vec_for_each(run, &comparison->runs) {
		if (job->options.is_absolute)
			wholes.data[wholes.len++] =
				profile_whole(run->profile, run->counter->index, true);
	}

	struct change change =
		change_of(comparison, wholes.len ? wholes.data : comparison->totals.data);
	memcpy(view->wholes, change.costs, sizeof(view->wholes));
	vec_free(&wholes);
	return NULL;
}

static bool wants_graph(const struct options *options)
{
	return options->output && ends_with(options->output, ".svg");
}

static struct error *write_picture(struct job *job, const struct diff_view *view)
{
	const name_list *paths = view->options->paths;
	const char *title = arena_printf(
		&job->options.arena, "%s%s against %s%s", path_base(paths[SIDE_NEW].data[0]),
		paths[SIDE_NEW].len > 1 ? " and others" : "", path_base(paths[SIDE_OLD].data[0]),
		paths[SIDE_OLD].len > 1 ? " and others" : "");
	struct writer *out = &job->destination.writer;

	if (!title)
		return error_no_memory();
	return wants_page(&job->options)
		       ? write_diff_html(out, view, title, &job->options.given)
		       : write_flame_graph(
				 out, &(struct flame_graph){ title, view->counter,
							     job->options.weight, &view->tree->tree,
							     view->tree, view->wholes[SIDE_NEW] });
}

static struct error *write_view(struct job *job, struct diff_view view)
{
	const struct options *options = &job->options;
	double limit =
		options->report.graph_limit < 0 ? LEAST_IN_TREE : options->report.graph_limit;
	struct change_tree_options shape = { !wants_graph(options) &&
						     options->report.graph == GRAPH_CALLEE,
					     wants_graph(options),
					     limit / difference_percent(view.functions, 1) };
	CLEANUP(change_tree_deinit) struct change_tree tree = { 0 };
	struct writer *out = &job->destination.writer;
	struct error *err = NULL;

	if (wants_graph(options) ||
	    (options->report.graph != GRAPH_NONE && !view.comparison->has_unlike_stacks)) {
		view.tree = &tree;
		err = change_tree_build(&tree, view.functions, shape);
	}
	if (err || (err = job_open_output(job)))
		return err;
	if (wants_graph(options) || wants_page(options))
		return write_picture(job, &view);
	if (options->report.separator)
		return write_diff_separated(out, &view);
	if (!options->json)
		return write_diff_text(out, &job->destination.style, &view);
	write_diff_json(out, &view);
	return NULL;
}

static struct error *compare(struct job *job, const struct comparison *comparison)
{
	const struct options *options = &job->options;
	CLEANUP(difference_deinit) struct difference functions = { 0 };
	CLEANUP(difference_deinit) struct difference table = { 0 };
	CLEANUP(regressions_deinit) struct regressions regressions = { 0 };
	struct diff_view view = { &options->diff,
				  &options->report,
				  comparison,
				  comparison->counter,
				  options->layout.sort ? &table : &functions,
				  &functions,
				  &regressions,
				  .warnings = &job->warnings };
	bool by_total = options->report.children == CHILDREN_FIRST && comparison->has_stacks;
	double limit = options->diff.fail_over;
	struct error *err = difference_init(&functions, comparison,
					    key_list_of(STRINGS("dso", "symbol")), by_total);

	if (!err && options->layout.sort)
		err = difference_init(&table, comparison, options->report.keys, by_total);
	if (!err && are_named_alike(comparison))
		err = regressions_find(&regressions, &functions,
				       limit > 0 && limit < LEAST_REGRESSION ? limit
									     : LEAST_REGRESSION);
	if (!err)
		err = find_wholes(job, &view);
	if (!err)
		err = judge_difference(job, &view);
	return err ? err : write_view(job, view);
}

/* Afterwards both the sides and the operands have all the paths, the old ones first. */
static struct error *settle_paths(struct options *options)
{
	name_list *operands = &options->operands, *sides = options->diff.paths;

	if ((sides[SIDE_OLD].len || sides[SIDE_NEW].len) &&
	    (operands->len || !sides[SIDE_OLD].len || !sides[SIDE_NEW].len))
		return error_new(
			ERROR_ARGUMENT,
			"give each capture with an --old or a --new of its own, and at least one of each");
	if (operands->len > SIDE_COUNT)
		return error_new(
			ERROR_ARGUMENT,
			"expected two captures: the old one and the new one; --old and --new take several");
	/* perf record keeps the last capture under that name. */
	if (!sides[SIDE_OLD].len &&
	    !(vec_push(&sides[SIDE_OLD],
		       operands->len == SIDE_COUNT ? operands->data[0] : DEFAULT_INPUT ".old") &&
	      vec_push(&sides[SIDE_NEW], operands->len ? *vec_last(operands) : DEFAULT_INPUT)))
		return error_no_memory();
	operands->len = 0;
	return error_unless_allocated(vec_append(operands, &sides[SIDE_OLD]) &&
				      vec_append(operands, &sides[SIDE_NEW]));
}

struct error *run_diff(struct job *job)
{
	CLEANUP(comparison_deinit)
	struct comparison comparison = { .weight = job->options.weight,
					 .normalizes = job->options.diff.normalizes };
	struct error *err = settle_paths(&job->options);

	if (!err && (wants_graph(&job->options) || wants_page(&job->options)) && job->options.json)
		return error_new(ERROR_ARGUMENT, "--json cannot go to a flame graph or a page");
	if (!err)
		err = read_runs(job, &comparison);
	return err ? err : compare(job, &comparison);
}
