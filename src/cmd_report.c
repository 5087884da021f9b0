#include "job.h"

static struct error *build_report(struct job *job, struct report *report)
{
	struct row_order order = { report->weight, report->options->children == CHILDREN_FIRST };
	uint64_t keys = 0;

	for (size_t i = 0; i < report->options->key_count; i++)
		keys |= BIT(report->options->keys[i]);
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

struct error *run_report(struct job *job)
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
