#include "cmd/gate.h"

#include "cmd/counter_choice.h"

bool are_named_alike(const struct comparison *comparison)
{
	double means[SIDE_COUNT] = { 0 };

	vec_for_each(run, &comparison->runs)
		means[run->side] +=
			unnamed_percent(run->profile) / (double)comparison->counts[run->side];
	return __builtin_fabs(means[SIDE_OLD] - means[SIDE_NEW]) <= MUCH_UNNAMED;
}

static bool matches_row(const struct pattern *pattern, const struct difference_row *row)
{
	struct named_code code = named_function(row->place->function);

	return pattern_matches(pattern, &code);
}

static bool is_watched(const struct diff_options *options, const struct difference_row *row)
{
	vec_for_each(pattern, &options->fails_on) {
		if (matches_row(*pattern, row))
			return true;
	}
	return !options->fails_on.len && !options->fails_on_total;
}

/* A gate that looks at nothing would always pass. */
static struct error *check_patterns(const struct diff_view *view)
{
	vec_for_each(pattern, &view->options->fails_on) {
		bool matches = false;

		vec_for_each(row, &view->functions->rows)
			matches = matches || matches_row(*pattern, *row);
		if (!matches)
			return error_new(ERROR_FORMAT,
					 "--fail-on: no function of either side matches '%s'",
					 (*pattern)->text);
	}
	return NULL;
}

/* Its row is NULL if it is the total. */
static struct blamed find_worst(const struct diff_view *view)
{
	const struct diff_options *options = view->options;
	const double *growths = view->regressions->growths;
	struct blamed worst = { 0 };

	if (options->fails_on_total || !options->fails_on.len || !growths)
		worst.amount = growth_of(view->functions->change);
	vec_for_each(row, &view->functions->rows) {
		if (growths && growths[(*row)->index] > worst.amount && is_watched(options, *row))
			worst = (struct blamed){ *row, growths[(*row)->index] };
	}
	return worst;
}

/* Its callers have grown as much as a culprit has, but say less. */
static struct error *name_culprit(struct job *job, const struct diff_view *view,
				  struct blamed worst)
{
	const char *caller = NULL;

	vec_for_each(regression, &view->regressions->list) {
		if (difference_percent(view->functions, regression->function.amount) <=
			    view->options->fail_over ||
		    !is_watched(view->options, regression->function.row))
			continue;
		worst = regression->function;
		caller = regression->paths.len
				 ? regression->paths.data->steps->row->place->function->label
				 : NULL;
		break;
	}
	job->regression = arena_printf(
		&job->options.arena, "%s grew by %.1f%% of the old total, which is over %g%%%s%s",
		worst.row ? worst.row->place->function->label : "the total",
		difference_percent(view->functions, worst.amount), view->options->fail_over,
		caller ? "; most came through " : "", caller ? caller : "");
	if (!job->regression || view->comparison->runs.len > SIDE_COUNT)
		return error_unless_allocated(job->regression);
	return warnings_add(
		&job->warnings,
		"one run a side cannot show how much runs differ; give --old and --new several times");
}

/* What the samples that the new runs have lost would weigh. Any function may have had them all. */
static double lost_weight(const struct comparison *comparison, const char **worst_path_ret)
{
	double sum = 0, worst = 0;

	for (size_t i = comparison->counts[SIDE_OLD]; i < comparison->runs.len; i++) {
		const struct compared_run *run = &comparison->runs.data[i];
		struct cost total = comparison->totals.data[i];
		double lost = (double)cost_weight(total, comparison->weight) * run->scale *
			      (double)run->profile->lost / (double)total.samples;

		sum += lost;
		if (lost >= worst) {
			worst = lost;
			*worst_path_ret = run->path;
		}
	}
	return sum / (double)comparison->counts[SIDE_NEW];
}

static struct error *check_samples(const struct comparison *comparison)
{
	for (size_t i = 0; i < comparison->runs.len; i++) {
		if (!comparison->totals.data[i].samples)
			return error_new(ERROR_FORMAT,
					 "%s: --fail-over needs samples in each capture",
					 comparison->runs.data[i].path);
	}
	return NULL;
}

struct error *judge_difference(struct job *job, struct diff_view *view)
{
	double limit = view->options->fail_over;
	const char *path = NULL;

	if (limit < 0)
		return NULL;

	struct error *err = check_samples(view->comparison);
	if (err || (err = check_patterns(view)))
		return err;

	struct blamed worst = find_worst(view);
	double percent = difference_percent(view->functions, worst.amount),
	       lost = difference_percent(view->functions, lost_weight(view->comparison, &path));
	view->verdict = percent > limit		 ? GATE_REGRESSION
			: percent + lost > limit ? GATE_UNDECIDED
						 : GATE_PASS;
	if (view->verdict == GATE_REGRESSION)
		return name_culprit(job, view, worst);
	if (view->verdict == GATE_PASS)
		return view->regressions->growths
			       ? NULL
			       : warnings_add(
					 &job->warnings,
					 "--fail-over went by the total alone, as one capture lacks names that the other has");
	job->regression = arena_printf(
		&job->options.arena,
		"it cannot be ruled out: %s has lost samples worth %.1f%% of the old total", path,
		lost);
	return error_unless_allocated(job->regression);
}
