#include "cmd/job.h"
#include "render/branches.h"

static uint64_t keys_of(const struct report_options *options)
{
	uint64_t keys = 0;

	for (size_t i = 0; i < options->key_count; i++)
		keys |= BIT(options->keys[i]);
	return keys;
}

static struct error *count_branches(struct job *job, struct branch_counts *counts)
{
	struct pipeline_options *options = &job->options.pipeline;
	uint64_t keys = keys_of(&job->options.report);
	bool has_branches = false;

	if (keys & SAMPLE_KEYS & ~BIT(KEY_COMM))
		return error_new(ERROR_ARGUMENT,
				 "-b sorts only by comm, dso, symbol, srcline and srcfile");
	options->lines = keys & SOURCE_KEYS;
	options->wants_frames = options->wants_branches = true;
	options->max_frames = 1;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = branch_counts_collect(counts, job->pipeline, keys);
	if (!err)
		err = job_review_pipeline(job);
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

static struct error *build_report(struct job *job, struct report *report)
{
	struct row_order order = { report->weight, report->options->children == CHILDREN_FIRST };
	uint64_t keys = keys_of(report->options);

	if (report->options->graph != GRAPH_NONE && !(keys & ~SAMPLE_KEYS))
		return error_new(ERROR_ARGUMENT,
				 "-g needs a sort key that tells frames apart, such as symbol");
	/* Debug information is read only as deep as the keys and filters reach. */
	job->options.pipeline.lines = keys & SOURCE_KEYS;
	if (!(keys & (BIT(KEY_SYMBOL) | SOURCE_KEYS)) && !report->filter->symbols.len)
		job->options.pipeline.inlines = false;

	struct error *err = job_count(job, keys, &report->counts);
	if (!err)
		err = places_init(&report->places, &report->counts);
	return err ? err : rows_build(&report->rows, &report->counts, &report->places, order);
}

static struct error *report_samples(struct job *job)
{
	struct destination *destination = &job->destination;
	struct report report = {
		.options = &job->options.report,
		.weight = job->options.weight,
		.filter = &job->options.pipeline.filter,
		.warnings = &job->warnings,
	};
	struct error *err = build_report(job, &report);

	if (!err)
		err = job_open_output(job);
	if (!err && job->options.json)
		err = write_report_json(&destination->writer, &report);
	else if (!err)
		err = write_report_text(&destination->writer, &destination->style, &report);
	rows_deinit(&report.rows);
	places_deinit(&report.places);
	counts_deinit(&report.counts);
	return err;
}

struct error *run_report(struct job *job)
{
	return job->options.report.ranks_branches ? report_branches(job) : report_samples(job);
}
