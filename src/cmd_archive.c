#include "job.h"
#include "profile/packing.h"

#define SUFFIX ".tar.zst"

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

/* The bundle has to serve any later options, so it is made with those that need the most. */
static struct error *use_all_files(struct job *job)
{
	struct pipeline_options *options = &job->options.pipeline;
	struct unwound_list samples = { .len = 1 };

	options->lines = options->needs_stored_files = options->notes_hidden_callers = true;
	options->itrace = (struct itrace){ .use = ITRACE_FOR_FILES };
	options->inlines = options->repairs = true;
	options->stitches = false;
	options->max_frames = 0;

	struct error *err = job_open_pipeline(job);
	while (!err && samples.len)
		err = pipeline_next(job->pipeline, &samples);
	if (!err)
		err = pipeline_describe_sites(job->pipeline);
	return err ? err : job_review_pipeline(job);
}

static void print_summary(struct job *job, const struct packer *packer)
{
	struct text line = { 0 };

	progress_stop(&job->progress);
	text_printf(&line, "%s: the capture and %zu file%s", job->options.output,
		    packer->packed.count, packer->packed.count == 1 ? "" : "s");
	if (!job->options.quiet && job->destination.path && text_string(&line))
		print_message("", line.data);
	text_deinit(&line);
}

struct error *run_archive(struct job *job)
{
	struct packer packer;
	struct error *err = choose_output(&job->options);

	packer_init(&packer);
	job->destination.is_private = true;
	if (!err)
		err = job_refuse_terminal(job);
	if (!err)
		err = use_all_files(job);
	if (!err)
		err = pack_pipeline(job->pipeline, job->options.packs_sources, &packer);
	if (!err)
		err = job_warn_about_missing_files(job, NEED_ALL, "the bundle is incomplete");
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = packer_write(&packer, &job->destination.sink);
	if (!err)
		print_summary(job, &packer);
	packer_deinit(&packer);
	return err;
}
