#include "export/export.h"
#include "cmd/choice.h"
#include "cmd/job.h"
#include "replay/rewriting.h"

struct format {
	const char *name;
	const char *extensions[3];
	struct error *(*run)(struct job *job, const struct format *format);

	/* For export_counts(). */
	uint64_t keys;
	struct error *(*write)(struct writer *out, const struct export_input *input);
	bool needs_lines, has_all_events, shows_findings, is_binary;
};

static const char *title_of(struct options *options)
{
	size_t count = options->operands.len;
	const char *first = count ? path_base(options->operands.data[0]) : DEFAULT_INPUT;
	const char *title =
		count > 1 ? arena_printf(&options->arena, "%s and %zu more", first, count - 1)
			  : first;

	return title && *title && !equals(title, "-") ? title : "perfsym";
}

static struct error *export_counts(struct job *job, const struct format *format)
{
	struct counts counts = { 0 };
	struct places places = { 0 };
	struct options *options = &job->options;
	struct export_input input = { .counts = &counts,
				      .places = &places,
				      .weight = options->weight,
				      .title = title_of(options),
				      .warnings = &job->warnings,
				      .stitches = options->pipeline.stitches,
				      .with_sources = options->with_sources };

	job->destination.is_private = options->with_sources;
	options->pipeline.lines = format->needs_lines;
	options->pipeline.notes_hidden_callers = format->shows_findings;

	struct error *err = job_count(job, format->keys, &counts);
	input.pipeline = options->operands.len > 1 ? NULL : job->pipeline;
	if (!err && !format->has_all_events)
		err = choose_counter(&counts, "exporting", &job->warnings, &input.counter);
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

	if (options->time_kind != TIME_AS_RECORDED || options->itrace.use > ITRACE_IF_ALONE)
		return error_new(
			ERROR_ARGUMENT,
			"a rewritten capture holds only recorded samples: give --itrace, --off-cpu or --wall when you read it");
	options->itrace.use = ITRACE_NEVER;

	struct rewriting rewriting = { 0 };
	bool is_filtered = !filter_is_empty(&options->filter);

	(void)format;
	options->wants_frames = options->wants_no_names = options->notes_hidden_callers = true;
	job->destination.is_private = true;
	job->output_kind = STORED_REWRITTEN;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = rewriter_create(pipeline_capture(job->pipeline), is_filtered,
				      &rewriting.rewriter);
	if (!err)
		err = rewrite_samples(job->pipeline, &rewriting);
	if (!err && is_filtered && pipeline_info(job->pipeline)->trace.name)
		err = warnings_add(&job->warnings,
				   "the hardware trace is left out, as it cannot be filtered");
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = job_warn_about_missing_files(job, NEED_CALLERS,
						   "stacks end early in the rewritten capture");
	if (!err)
		err = job_open_output(job);
	if (!err) {
		/* Files without a build id are trusted only if they are older than the capture. */
		job->destination.modified_at = pipeline_recording_end(job->pipeline);
		err = rewriter_finish(rewriting.rewriter, !job->options.no_compress,
				      &job->destination.sink);
	}
	rewriter_destroy(rewriting.rewriter);
	return err;
}

/* clang-format off */
static const struct format formats[] = {
	{ "folded", { ".folded", ".collapsed" }, export_counts, FOLDED_KEYS, .write = write_folded },
	{ "svg", { ".svg" }, export_counts, FOLDED_KEYS, .write = write_svg },
	{ "html", { ".html", ".htm" }, export_counts, THREAD_KEYS | FUNCTION_KEYS, write_html,
	  .needs_lines = true, .has_all_events = true, .shows_findings = true },
	{ "pprof", { ".pprof", ".pb.gz" }, export_counts, THREAD_KEYS, write_pprof,
	  .needs_lines = true, .is_binary = true },
	{ "speedscope", { ".speedscope.json", ".speedscope" }, export_counts,
	  THREAD_KEYS | FUNCTION_KEYS | WITH_TIMELINE, .write = write_speedscope },
	{ "firefox", { ".json" }, export_counts, THREAD_KEYS | FUNCTION_KEYS | WITH_TIMELINE,
	  .write = write_firefox },
	{ "perf", { ".data" }, export_capture, .is_binary = true },
};
/* clang-format on */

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
	struct error *err = format && format->is_binary ? job_refuse_terminal(job) : NULL;

	if (!err && format && job->options.with_sources && !format->shows_findings)
		return error_new(ERROR_ARGUMENT, "--sources is for the format html");
	if (format)
		return err ? err : format->run(job, format);
	if (job->options.format)
		return error_new(ERROR_ARGUMENT, "--format: there is no format '%s'",
				 job->options.format);
	return error_new(ERROR_ARGUMENT,
			 "give --format, or an output file with the extension of a format");
}
