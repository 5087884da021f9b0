#include "cmd/profiles.h"
#include "render/branches.h"

static struct error *count_branches(struct job *job, struct branch_counts *counts)
{
	struct pipeline_options *options = &job->options.pipeline;
	const struct key_list *sort = &job->options.report.keys;
	struct branch_keys keys = { key_list_has(sort, "comm"), key_list_has(sort, "dso"),
				    key_list_has(sort, "symbol"), key_list_needs(sort) & KEEP_LINES,
				    key_list_has(sort, "srcline") };
	bool has_branches = false;

	if (sort->len > (size_t)keys.comm + keys.dso + keys.symbol + key_list_has(sort, "srcline") +
				key_list_has(sort, "srcfile"))
		return error_new(ERROR_ARGUMENT,
				 "-b sorts only by comm, dso, symbol, srcline and srcfile");
	if (job->options.report.peeks.len || stack_filter_shapes(&options->filter.stacks))
		return error_new(
			ERROR_ARGUMENT,
			"-b shows no stacks, so of the patterns it takes only --focus and --ignore");
	options->lines = keys.file;
	options->wants_frames = options->wants_branches = true;
	if (!options->filter.stacks.patterns.len)
		options->max_frames = 1;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = branch_counts_collect(counts, job->pipeline, keys);
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = job_review_filter(job);
	if (err)
		return err;
	vec_for_each(counter, &pipeline_info(job->pipeline)->counters)
		has_branches |= (*counter)->has_branches;
	return has_branches
		       ? NULL
		       : error_new(ERROR_FORMAT,
				   "%s: its samples have no branches; perf record -b adds them",
				   pipeline_info(job->pipeline)->path);
}

static struct error *report_branches(struct job *job)
{
	struct branch_counts counts = { 0 };
	struct error *err = count_branches(job, &counts);

	if (!err)
		err = job_open_output(job);
	if (!err)
		(job->options.json ? write_branches_json
				   : write_branches_text)(&(struct branch_view){
			&job->destination.writer, &job->destination.style, &job->options.report,
			&pipeline_info(job->pipeline)->counters, &counts, &job->warnings });
	branch_counts_deinit(&counts);
	return err;
}

static struct error *place_functions(struct job *job, struct report *report)
{
	vec_for_each(pattern, &report->options->peeks) {
		struct error *err = pattern_matches_any(*pattern, report->profile)
					    ? NULL
					    : warn_about_pattern("--peek", *pattern, &job->names,
								 &job->warnings);

		if (err)
			return err;
	}
	return places_init(&report->functions, report->profile,
			   key_list_of(STRINGS("dso", "symbol")));
}

/* As in perf, all events are one group unless the recording had groups. */
static struct error *group_rows(struct report *report, struct row_order order)
{
	const counter_list *counters = &report->profile->counters;
	uint32_t *sizes = report->group_sizes = calloc(counters->len + 1, sizeof(*sizes));
	bool has_groups = false;

	if (!sizes)
		return error_no_memory();
	vec_for_each(counter, counters)
		has_groups |= (*counter)->followers;
	for (size_t i = 0; i < counters->len; i += sizes[i])
		sizes[i] = (uint32_t)min_u64(counters->len - i,
					     has_groups ? counters->data[i]->followers + 1
							: UINT32_MAX);
	order.member = report->options->deciding_member;
	return rows_group(&report->rows, &report->places, sizes, order);
}

static struct error *build_rows(struct report *report)
{
	const struct report_options *options = report->options;
	/* Slices of time stay in their order; for perf, only if a cost is named after them. */
	struct column_list time = { .len = options->keys.len &&
					   options->keys.data[0]->detail == DETAIL_TIME &&
					   (!options->separator || options->columns.len) };
	struct row_order order = { report->weight, options->children == CHILDREN_FIRST,
				   .columns =
					   options->has_own_columns ? &options->columns : &time };
	struct error *err = places_init(&report->places, report->profile, options->keys);

	if (!err)
		err = rows_build(&report->rows, &report->places, order);
	return err || !options->groups ? err : group_rows(report, order);
}

static struct error *write_report(struct job *job, const struct profile *profile)
{
	struct destination *destination = &job->destination;
	struct report report = {
		.options = &job->options.report,
		.weight = job->options.weight,
		.is_absolute = job->options.is_absolute,
		.filter = &job->options.pipeline.filter,
		.warnings = &job->warnings,
		.profile = profile,
		.pool = pipeline_pool(job->pipeline),
	};
	struct error *err = build_rows(&report);

	if (!err && needs_functions(report.options))
		err = place_functions(job, &report);
	if (!err)
		err = job_open_output(job);
	if (!err && job->options.json)
		err = write_report_json(&destination->writer, &report);
	else if (!err && report.options->separator)
		err = write_report_separated(&destination->writer, &report);
	else if (!err)
		err = write_report_text(&destination->writer, &destination->style, &report);
	rows_deinit(&report.rows);
	places_deinit(&report.places);
	places_deinit(&report.functions);
	free(report.group_sizes);
	return err;
}

static struct error *report_samples(struct job *job)
{
	const struct report_options *options = &job->options.report;
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	struct profile_request request = {
		.kept = key_list_needs(&options->keys) |
			(needs_functions(options) ? KEEP_FUNCTIONS : 0) |
			(options->explains_waits ? KEEP_WAKINGS : 0) |
			(job->options.json ? KEEP_HYBRID_COUNTERS : 0),
		.unnamed = job->options.json	? UNNAMED_BY_IMAGE
			   : options->separator ? UNNAMED_BY_ADDRESS
						: UNNAMED_BY_FUNCTION,
		.takes_pprof = true,
	};

	if (options->graph != GRAPH_NONE && !has_chains(options) &&
	    !key_list_tells_frames(&options->keys))
		return error_new(ERROR_ARGUMENT,
				 "-g needs a sort key that tells frames apart, such as symbol");

	job->options.pipeline.keeps_watchpoint = job->options.json;
	job->options.pipeline.details.keys = options->keys;

	struct error *err = job_load_profile(job, request, &profile);
	if (err)
		return err;
	pipeline_start_caching(job->pipeline);
	return write_report(job, profile);
}

struct error *run_report(struct job *job)
{
	if (job->options.wants_browser)
		return run_browse(job);
	if (job->options.listing)
		return run_listing(job);
	return job->options.report.ranks_branches ? report_branches(job) : report_samples(job);
}
