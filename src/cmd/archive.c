#include "cmd/job.h"
#include "replay/bundling.h"
#include "replay/rewriting.h"

#define SUFFIX ".tar.zst"
#define MOST_FROZEN_PERCENT 2

/* Beside the capture, unless that has no name. */
static struct error *choose_output(struct options *options)
{
	const char *input = options->operands.len ? options->operands.data[0] : DEFAULT_INPUT;
	size_t length = strlen(input);

	if (options->output)
		return NULL;
	if (equals(input, "-") || starts_with(input, "/dev/"))
		return error_new(ERROR_ARGUMENT,
				 "give -o OUT for a capture that comes through a pipe");
	while (length > 1 && input[length - 1] == '/')
		length--;
	options->output = arena_printf(&options->arena, "%.*s" SUFFIX, (int)length, input);
	return error_unless_allocated(options->output);
}

/* The bundle has to serve any later options, so it is made with those that need the most files. */
static void choose_unwinding(struct options *options, struct rewriting *rewriting)
{
	struct pipeline_options *pipeline = &options->pipeline;

	pipeline->lines = pipeline->inlines = pipeline->needs_stored_files =
		pipeline->notes_hidden_callers = true;
	pipeline->wants_frames = pipeline->wants_no_names = pipeline->keeps_watchpoint = true;
	pipeline->itrace = (struct itrace){ .use = ITRACE_FOR_FILES };
	rewriting->max_frames = pipeline->max_frames;
	pipeline->max_frames = 0;
	if (options->dumps == DUMPS_KEPT) {
		pipeline->repairs = true;
		pipeline->stitches = false;
	}
}

static struct error *unwind_all(struct job *job, struct rewriting *rewriting)
{
	struct unwound_list samples = { .len = 1 };
	struct error *err = NULL;

	if (job->options.dumps != DUMPS_KEPT) {
		err = rewriter_create(pipeline_capture(job->pipeline), false, &rewriting->rewriter);
		return err ? err : rewrite_samples(job->pipeline, rewriting);
	}
	while (!err && samples.len)
		err = pipeline_next(job->pipeline, &samples);
	return err;
}

/*
 * A file that turns up later can still complete a stack from
 * its dump, but not from its callchain.
 */
static struct error *ask_about_dumps(const struct job *job, const struct rewriting *rewriting)
{
	if (job->options.dumps != DUMPS_UNDECIDED ||
	    100 * rewriting->cut_dumps <= MOST_FROZEN_PERCENT * rewriting->dumps)
		return NULL;
	return error_new(
		ERROR_ARGUMENT,
		"missing files cut %.0f%% of the stacks (perfsym doctor lists them), and without the stack dumps they stay cut. "
		"Supply the files, or choose: --keep-dumps keeps the dumps, which may hold secrets; --drop-dumps drops them",
		100.0 * (double)rewriting->cut_dumps / (double)rewriting->dumps);
}

/* A damaged capture may have dumps where nothing could be read. */
static bool has_dumps(const struct capture_info *info)
{
	vec_for_each(counter, &info->counters) {
		if ((*counter)->dump_size)
			return true;
	}
	return false;
}

/* `rewritten` holds the capture's new form, if it gets one. */
static struct error *add_recording(struct job *job, struct rewriting *rewriting,
				   struct spool *rewritten, struct bundle_writer *writer)
{
	if (!rewriting->rewriter || !has_dumps(pipeline_info(job->pipeline)))
		return add_capture_to_bundle(job->pipeline, NULL, writer);

	struct error *err = ask_about_dumps(job, rewriting);
	if (!err)
		err = rewriter_finish(rewriting->rewriter, true, &rewritten->sink);
	if (!err)
		err = spool_flush(rewritten);

	struct file_part contents = spool_since(rewritten, 0);
	return err ? err : add_capture_to_bundle(job->pipeline, &contents, writer);
}

static struct error *fill_bundle(struct job *job, struct spool *rewritten,
				 struct bundle_writer *writer)
{
	struct rewriting rewriting = { 0 };

	choose_unwinding(&job->options, &rewriting);

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = unwind_all(job, &rewriting);
	if (!err)
		err = pipeline_describe_sites(job->pipeline);
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = add_recording(job, &rewriting, rewritten, writer);
	rewriter_destroy(rewriting.rewriter);
	if (!err)
		err = add_files_to_bundle(job->pipeline, writer);
	if (!err && job->options.with_sources)
		err = add_sources_to_bundle(job->pipeline, &job->findings, writer);
	return err ? err : job_word_findings(job);
}

static void print_summary(struct job *job, const struct bundle_writer *writer)
{
	struct text line = { 0 };

	progress_stop(&job->progress);
	text_printf(&line, "%s: the capture%s and %zu file%s", job->options.output,
		    !has_dumps(pipeline_info(job->pipeline)) ? ""
		    : job->options.dumps == DUMPS_KEPT	     ? ", with its stack dumps,"
							     : ", without its stack dumps,",
		    writer->packed.count, writer->packed.count == 1 ? "" : "s");
	if (!job->options.quiet && job->destination.path && text_string(&line))
		print_message("", line.data);
	text_deinit(&line);
}

struct error *run_archive(struct job *job)
{
	CLEANUP(bundle_writer_deinit) struct bundle_writer writer;
	CLEANUP(spool_deinit) struct spool rewritten;
	bool has_whole_stacks = !job->options.pipeline.max_frames;
	struct error *err = choose_output(&job->options);

	bundle_writer_init(&writer);
	spool_init(&rewritten);
	job->destination.is_private = true;
	job->output_kind = STORED_TARBALL;
	if (!err)
		err = job_refuse_terminal(job);
	if (!err)
		err = fill_bundle(job, &rewritten, &writer);
	if (!err)
		err = output_guard_check_bundle(&job->guard, &writer.files, has_whole_stacks);
	if (!err)
		err = output_guard_check_inputs(&job->guard);
	if (!err)
		err = job_warn_about_missing_files(job, NEED_ALL, "the bundle is incomplete");
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = bundle_writer_write(&writer, &job->destination.sink);
	if (!err)
		print_summary(job, &writer);
	return err;
}
