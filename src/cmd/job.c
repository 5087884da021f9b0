#include "cmd/job.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/signals.h"
#include "cmd/filter_check.h"
#include "doctor/header.h"
#include "doctor/wording.h"
#include "locate/download_cache.h"
#include "replay/missing.h"
#include "replay/review.h"

void job_start(struct job *job)
{
	struct pipeline_options *pipeline = &job->options.pipeline;

	if (!job->options.no_cache && !job->cache.len)
		append_user_cache(&job->cache, "perfsym");
	pipeline->locate.cache = job->cache.len ? text_string(&job->cache) : NULL;
	progress_start(&job->progress, !job->options.quiet);
	pipeline->progress = progress_of_reading;
	pipeline->locate.progress = progress_of_download;
	pipeline->progress_context = pipeline->locate.progress_context = &job->progress;
}

static struct error *check_filter(const struct job *job)
{
	const struct filter *filter = &job->options.pipeline.filter;
	const struct capture_info *info = pipeline_info(job->pipeline);
	struct error *err = check_fields(filter, info);

	if (!err)
		err = check_details(&job->options.pipeline, info);
	return err || job->options.operands.len > 1
		       ? err
		       : check_events(filter, info->path, &info->counters);
}

static bool may_gain_counters(const struct job *job)
{
	const struct pipeline_options *options = &job->options.pipeline;

	return pipeline_info(job->pipeline)->layout == LAYOUT_PIPE ||
	       pipeline_info(job->pipeline)->layout == LAYOUT_PPROF ||
	       options->waits.kind != TIME_AS_RECORDED || options->itrace.use > ITRACE_IF_ALONE;
}

static struct error *guard_output(struct job *job)
{
	struct options *options = &job->options;
	const char *only = DEFAULT_INPUT;
	name_list fallback = { &only, 1, 1 };

	if (options->overwrites)
		return NULL;
	options->pipeline.locate.note_input = output_guard_note_input;
	options->pipeline.locate.input_context = &job->guard;
	return output_guard_start(&job->guard, options->output, job->output_kind,
				  options->operands.len ? &options->operands : &fallback);
}

static struct error *start_pipeline(struct job *job, const char *path)
{
	struct error *err = guard_output(job);

	if (err)
		return err;
	job_start(job);
	job->options.pipeline.usage = &job->usage;
	job->options.pipeline.locate.has_several_captures = job->options.operands.len > 1;
	return pipeline_open(path, &job->options.pipeline, &job->pipeline);
}

static bool is_pipe(const char *path)
{
	struct stat status;

	return (equals(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static void print_all_attempts(const struct job *job)
{
	if (!job->options.verbose || !job->pipeline || !pipeline_is_finished(job->pipeline))
		return;
	vec_for_each(dso, &pipeline_machine(job->pipeline)->registry.dsos)
		print_attempts((*dso)->lookup);
}

struct error *job_open_capture(struct job *job, const char *path)
{
	print_all_attempts(job);
	signals_await_recorder(is_pipe(path));

	struct error *err =
		job->pipeline ? pipeline_switch(job->pipeline, path) : start_pipeline(job, path);
	if (err || capture_stored_files(pipeline_capture(job->pipeline))->len)
		signals_await_recorder(false);
	return err || may_gain_counters(job) ? err : check_filter(job);
}

/*
 * perf would read the pipe. A script's standard input may be
 * one by chance, so only people are told.
 */
static void hint_at_pipe(const struct job *job)
{
	if (!job->options.quiet && isatty(STDERR_FILENO) && is_pipe("-"))
		print_message("warning: ",
			      "reading " DEFAULT_INPUT "; to read the pipe, give - as the file");
}

struct error *job_open_pipeline(struct job *job)
{
	const name_list *paths = &job->options.operands;

	if (paths->len > 1)
		return error_new(ERROR_ARGUMENT, "expected one capture, but '%s' follows '%s'",
				 paths->data[1], paths->data[0]);
	if (!paths->len)
		hint_at_pipe(job);
	return job_open_capture(job, paths->len ? paths->data[0] : DEFAULT_INPUT);
}

struct error *job_word_findings(struct job *job)
{
	return word_findings(&job->findings, &job->warnings);
}

struct error *job_review_description(struct job *job)
{
	struct error *err = review_capture(pipeline_info(job->pipeline), &job->findings);

	signals_await_recorder(false);
	return err ? err : job_word_findings(job);
}

struct error *job_review_capture(struct job *job)
{
	const struct options *options = &job->options;
	struct error *err = job_review_description(job);

	if (!err && (!filter_is_empty(&options->pipeline.filter) || options->report.peeks.len))
		err = error_unless_allocated(
			known_names_add(&job->names, pipeline_machine(job->pipeline)));
	return err ? err : check_filter(job);
}

struct error *job_review_pipeline(struct job *job)
{
	struct error *err = job_review_capture(job);

	if (!err)
		err = pipeline_review(job->pipeline, &job->findings);
	if (!err)
		err = review_machine(pipeline_machine(job->pipeline), &job->findings);
	return err ? err : job_word_findings(job);
}

struct error *job_review_filter(struct job *job)
{
	return warn_about_unmatched(&job->options.pipeline.filter, &job->usage, &job->names,
				    &job->warnings);
}

struct error *job_list_samples(struct job *job,
			       struct error *(*write)(struct job *job,
						      const struct unwound *sample))
{
	struct unwound_list samples = { 0 };

	job->options.pipeline.wants_frames = true;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = pipeline_next(job->pipeline, &samples);
	if (!err)
		err = job_open_output(job);
	while (!err && samples.len && !job->destination.writer.error) {
		for (size_t i = 0; !err && i < samples.len; i++)
			err = write(job, &samples.data[i]);
		if (!err)
			err = pipeline_next(job->pipeline, &samples);
	}
	if (err || samples.len)
		return err;
	err = job_review_pipeline(job);
	return err ? err : job_review_filter(job);
}

struct error *job_warn_about_missing_files(struct job *job, enum need need, const char *consequence)
{
	missing_files files = { 0 };
	struct error *err = list_missing_files(job->pipeline, &files);
	size_t count = 0;

	vec_for_each(file, &files) {
		bool matters = need == NEED_CALLERS
				       ? file->may_hold_callers && !is_anonymous_code(file->kind)
				       : file->kind != CODE_ANONYMOUS;

		if (matters)
			files.data[count++] = *file;
	}
	if (!err && count)
		err = warnings_add(&job->warnings, "%s: %s%s not found; perfsym doctor says more",
				   consequence, files.data[0].path,
				   count > 1 ? " and other files were" : " was");
	vec_free(&files);
	return err;
}

struct error *job_refuse_terminal(const struct job *job)
{
	const char *output = job->options.output;

	if ((output && !equals(output, "-")) || !isatty(STDOUT_FILENO))
		return NULL;
	return error_new(ERROR_ARGUMENT, "the output is not text: give -o OUT, or redirect it");
}

struct error *job_open_output(struct job *job)
{
	const struct options *options = &job->options;

	if (!options->output && isatty(STDOUT_FILENO))
		progress_stop(&job->progress);

	struct error *err =
		destination_open(&job->destination, options->output, !options->no_pager);
	if (!err && options->color != COLOR_BY_TERMINAL)
		job->destination.style.has_color = options->color == COLOR_ALWAYS;
	if (!err && options->shows_header)
		write_header(&job->destination.writer, pipeline_info(job->pipeline));
	return err;
}

static enum exit_status report_error(const char *command, const struct error *err)
{
	/* Whoever closed the pipe, `head` perhaps, wants to hear no more. */
	if (err->errnum != EPIPE)
		print_message("", err->message);
	if (err->code != ERROR_ARGUMENT)
		return STATUS_NO_RESULT;
	fprintf(stderr, "Try 'perfsym %s --help'.\n", command);
	return STATUS_USAGE;
}

/* Says whether any is about damage. */
static bool print_warnings(const struct job *job)
{
	bool has_damage = false;

	vec_for_each(warning, &job->warnings.list) {
		has_damage |= warning->severity == SEVERITY_DAMAGE;
		if (!job->options.quiet || warning->severity == SEVERITY_DAMAGE)
			print_message("warning: ", warning->text);
	}
	return has_damage;
}

enum exit_status job_finish(struct job *job, const char *command, struct error *err)
{
	progress_stop(&job->progress);
	if (!err)
		err = output_guard_check_inputs(&job->guard);

	/* Messages come after the output, where a pager cannot cover them. */
	struct error *output_error = destination_close(&job->destination, !err);
	print_all_attempts(job);

	enum exit_status status = print_warnings(job) ? STATUS_DAMAGED : STATUS_DONE;
	if (job->regression && !err) {
		print_message("regression: ", job->regression);
		status = STATUS_REGRESSION;
	}
	if (err || output_error)
		status = report_error(command, err ? err : output_error);
	error_free(err);
	error_free(output_error);
	pipeline_close(job->pipeline);
	text_deinit(&job->cache);
	filter_usage_deinit(&job->usage);
	known_names_deinit(&job->names);
	findings_deinit(&job->findings);
	warnings_deinit(&job->warnings);
	options_deinit(&job->options);
	return status;
}
