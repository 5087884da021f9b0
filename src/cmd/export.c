#include "export/export.h"
#include "cmd/counter_choice.h"
#include "cmd/profiles.h"
#include "replay/rewriting.h"

struct format {
	const char *name;
	const char *extensions[3];
	struct error *(*run)(struct job *job, const struct format *format);

	/* For export_profile(). */
	struct error *(*write)(struct writer *out, const struct export_input *input);
	const char *keys[3]; /* of its places */
	struct profile_request request;
	bool has_all_events, is_binary;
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

static struct error *export_profile(struct job *job, const struct format *format)
{
	struct options *options = &job->options;
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	CLEANUP(places_deinit) struct places places = { 0 };
	struct profile_request request = format->request;
	struct export_input input = { .places = &places,
				      .weight = options->weight,
				      .title = title_of(options),
				      .is_absolute = options->is_absolute,
				      .warnings = &job->warnings,
				      .given = &options->given,
				      .stitches = options->pipeline.stitches,
				      .scans = options->pipeline.scans,
				      .with_sources = options->with_sources };

	job->destination.is_private = options->with_sources;
	request.kept |= KEEP_FUNCTIONS | (options->with_sources ? KEEP_SOURCES : 0);
	request.takes_pprof |= !(request.kept & KEEP_TIMELINE);
	if (!request.takes_pprof)
		options->pipeline.details.keys = key_list_of(STRINGS("execs"));
	if (format->write == write_firefox && options->pipeline.waits.kind)
		request.kept |= KEEP_WAIT | KEEP_STATE | KEEP_WAKINGS;

	struct error *err = job_load_profile(job, request, &profile);
	input.profile = profile;
	if (!err && !format->has_all_events)
		err = choose_counter(profile, "exporting", &job->warnings, &input.counter);
	if (!err)
		err = places_init(&places, profile, key_list_of(format->keys));
	if (!err)
		err = job_open_output(job);
	return err ? err : format->write(&job->destination.writer, &input);
}

static struct error *export_capture(struct job *job, const struct format *format)
{
	struct pipeline_options *options = &job->options.pipeline;

	if (options->waits.kind != TIME_AS_RECORDED || options->itrace.use > ITRACE_IF_ALONE)
		return error_new(
			ERROR_ARGUMENT,
			"a rewritten capture holds only recorded samples: give --itrace, --off-cpu or --wall when you read it");
	if (job->options.weight_field)
		return error_new(
			ERROR_ARGUMENT,
			"a rewritten capture keeps its periods: give --weight when you read it");
	if (stack_filter_shapes(&options->filter.stacks))
		return error_new(
			ERROR_ARGUMENT,
			"a rewritten capture keeps its stacks whole: of the patterns it takes only --focus and --ignore");
	options->itrace.use = ITRACE_NEVER;

	struct rewriting rewriting = { 0 };
	bool is_filtered = !filter_is_empty(&options->filter);

	(void)format;
	options->wants_frames = options->wants_no_names = options->notes_hidden_callers = true;
	options->keeps_watchpoint = true;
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
		err = job_review_filter(job);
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
	{ "folded", { ".folded", ".collapsed" }, export_profile, write_folded, { "label" },
	  .request = { KEEP_COMM, .unnamed = UNNAMED_BY_IMAGE } },
	{ "svg", { ".svg" }, export_profile, write_svg, { "label" },
	  .request = { KEEP_COMM, .unnamed = UNNAMED_BY_FUNCTION } },
	{ "html", { ".html", ".htm" }, export_profile, write_html, { "dso", "symbol" },
	  { KEEP_THREADS | KEEP_LINES | KEEP_MISSING_FILES | KEEP_TIMELINE | KEEP_WAIT | KEEP_STATE | KEEP_WAKINGS,
	    UNNAMED_BY_FUNCTION, .takes_pprof = true, .adds_waits = true }, .has_all_events = true },
	{ "pprof", { ".pprof", ".pb.gz" }, export_profile, write_pprof, { NULL },
	  { KEEP_THREADS | KEEP_LINES, .unnamed = UNNAMED_BY_IMAGE }, .is_binary = true },
	{ "speedscope", { ".speedscope.json", ".speedscope" }, export_profile, write_speedscope,
	  { "dso", "symbol" }, .request = { KEEP_THREADS | KEEP_TIMELINE, .unnamed = UNNAMED_BY_IMAGE } },
	{ "firefox", { ".json" }, export_profile, write_firefox, { "dso", "symbol" },
	  .request = { KEEP_THREADS | KEEP_TIMELINE | KEEP_LINES, .unnamed = UNNAMED_BY_IMAGE } },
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

	if (!err && format && job->options.with_sources && format->write != write_html)
		return error_new(ERROR_ARGUMENT, "--sources is for the format html");
	if (format)
		return err ? err : format->run(job, format);
	if (job->options.format)
		return error_new(ERROR_ARGUMENT, "--format: there is no format '%s'",
				 job->options.format);
	return error_new(ERROR_ARGUMENT,
			 "give --format, or an output file with the extension of a format");
}
