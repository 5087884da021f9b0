#include "job.h"
#include "output/export.h"
#include "profile/rewriting.h"

struct format {
	const char *name;
	const char *extensions[3];
	struct error *(*run)(struct job *job, const struct format *format);

	/* For export_counts(). */
	uint64_t keys;
	struct error *(*write)(struct writer *out, const struct export_input *input);
};

/* The first that has samples. Events are never added together, so say if others are left out. */
static struct error *choose_counter(struct job *job, const struct counts *counts,
				    const struct counter **ret)
{
	size_t candidates = 0;

	*ret = counts->counters.data[0];
	vec_for_each(counter, &counts->counters) {
		if (counts->totals.data[(*counter)->index].samples && !candidates++)
			*ret = *counter;
	}
	if (candidates == 1)
		return NULL;
	if (!candidates)
		return warnings_add(&job->warnings, "%s: there are no samples to export",
				    pipeline_info(job->pipeline)->path);
	return warnings_add(
		&job->warnings,
		"exporting %s, the first of %zu events with samples; --event chooses another",
		(*ret)->name, candidates);
}

static struct error *export_counts(struct job *job, const struct format *format)
{
	struct counts counts = { 0 };
	struct places places = { 0 };
	struct export_input input = { .counts = &counts,
				      .places = &places,
				      .weight = job->options.weight };
	struct error *err = job_count(job, format->keys, &counts);

	if (!err)
		err = choose_counter(job, &counts, &input.counter);
	if (!err)
		err = places_init(&places, &counts);
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = format->write(&job->destination.writer, &input);
	places_deinit(&places);
	counts_deinit(&counts);
	return err;
}

static struct error *export_capture(struct job *job, const struct format *format)
{
	struct pipeline_options *options = &job->options.pipeline;
	struct rewriter *rewriter = NULL;
	struct error *err = job_refuse_terminal(job);

	(void)format;
	options->wants_frames = options->wants_no_names = options->notes_hidden_callers = true;
	if (!err)
		err = job_open_pipeline(job);
	if (!err)
		err = rewriter_create(pipeline_capture(job->pipeline),
				      !filter_is_empty(&options->filter), &rewriter);
	if (!err)
		err = rewrite_samples(job->pipeline, rewriter);
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = job_warn_about_missing_files(job,
						   "stacks end early in the rewritten capture");
	if (!err)
		err = job_open_output(job);
	if (!err) {
		/* Files without a build id are trusted only if they are older than the capture. */
		job->destination.modified_at = pipeline_info(job->pipeline)->written_at;
		err = rewriter_finish(rewriter, !job->options.no_compress, &job->destination.sink);
	}
	rewriter_destroy(rewriter);
	return err;
}

static const struct format formats[] = {
	{ "folded", { ".folded", ".collapsed" }, export_counts, FOLDED_KEYS, write_folded },
	{ "perf", { ".data" }, export_capture, 0, NULL },
};

static bool fits_format(const struct options *options, const struct format *format)
{
	if (options->format)
		return equals(options->format, format->name);
	for (const char *const *extension = format->extensions; options->output && *extension;
	     extension++) {
		if (ends_with(options->output, *extension))
			return true;
	}
	return false;
}

static const struct format *find_format(const struct options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (fits_format(options, &formats[i]))
			return &formats[i];
	}
	return NULL;
}

struct error *run_export(struct job *job)
{
	const struct format *format = find_format(&job->options);

	if (format)
		return format->run(job, format);
	if (job->options.format)
		return error_new(ERROR_ARGUMENT, "--format: there is no format '%s'",
				 job->options.format);
	return error_new(ERROR_ARGUMENT,
			 "give --format, or an output file with the extension of a format");
}
