#include "cmd/job.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/signals.h"
#include "cmd/filter_check.h"
#include "replay/bundling.h"

void job_start_progress(struct job *job)
{
	struct pipeline_options *pipeline = &job->options.pipeline;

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

	return err || job->options.operands.len > 1
		       ? err
		       : check_events(filter, info->path, &info->counters);
}

static bool may_gain_counters(const struct job *job)
{
	const struct pipeline_options *options = &job->options.pipeline;

	return pipeline_info(job->pipeline)->layout == LAYOUT_PIPE ||
	       options->time_kind != TIME_AS_RECORDED || options->itrace.use > ITRACE_IF_ALONE;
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
	job_start_progress(job);
	return pipeline_open(path, &job->options.pipeline, &job->pipeline);
}

static bool is_pipe(const char *path)
{
	struct stat status;

	return (equals(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
	       (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

static struct error *open_capture(struct job *job, const char *path)
{
	signals_await_recorder(is_pipe(path));

	struct error *err =
		job->pipeline ? pipeline_switch(job->pipeline, path) : start_pipeline(job, path);
	if (err || capture_stored_files(pipeline_capture(job->pipeline))->len)
		signals_await_recorder(false);
	return err || may_gain_counters(job) ? err : check_filter(job);
}

/* perf would read the pipe. A script's standard input may be one by chance, so only people are
 * told. */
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
	return open_capture(job, paths->len ? paths->data[0] : DEFAULT_INPUT);
}

void job_count_as_damage(struct job *job, size_t first)
{
	for (const char **list = job->warnings.list.data; first < job->warnings.list.len; first++) {
		const char *damage = list[first];

		memmove(list + job->damage_count + 1, list + job->damage_count,
			(first - job->damage_count) * sizeof(*list));
		list[job->damage_count++] = damage;
	}
}

struct error *job_review_capture(struct job *job)
{
	const struct capture_info *info = pipeline_info(job->pipeline);
	size_t first = job->warnings.list.len;
	struct error *err = warn_about_damage(&job->warnings, info);

	signals_await_recorder(false);
	job_count_as_damage(job, first);
	if (!err)
		err = warn_about_losses(&job->warnings, info);
	return err ? err : check_filter(job);
}

struct error *job_review_pipeline(struct job *job)
{
	struct error *err = job_review_capture(job);

	if (!err)
		err = pipeline_review(job->pipeline, &job->warnings);
	return err ? err : warn_about_machine(&job->warnings, pipeline_machine(job->pipeline));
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
		vec_for_each(sample, &samples)
			err = err ? err : write(job, sample);
		if (!err)
			err = pipeline_next(job->pipeline, &samples);
	}
	return err || samples.len ? err : job_review_pipeline(job);
}

static void print_all_attempts(const struct job *job)
{
	if (!job->options.verbose || !job->pipeline || !pipeline_is_finished(job->pipeline))
		return;
	vec_for_each(dso, &pipeline_machine(job->pipeline)->registry.dsos)
		print_attempts(&(*dso)->lookup);
}

static struct error *count_capture(struct job *job, uint64_t keys, struct counts *counts)
{
	struct error *err = counts_collect(counts, job->pipeline, keys);

	return err ? err : job_review_pipeline(job);
}

struct error *job_add_capture(struct job *job, const char *path, uint64_t keys,
			      struct merger *merger, struct counts *sum)
{
	struct counts part = { 0 };

	job->options.pipeline.locate.has_several_captures = true;
	print_all_attempts(job);

	struct error *err = open_capture(job, path);
	if (!err)
		err = count_capture(job, keys, &part);
	if (!err)
		err = merger_add(merger, sum, &part);
	counts_deinit(&part);
	return err;
}

struct error *job_check_events(const struct job *job, const counter_list *counters)
{
	return check_events(&job->options.pipeline.filter, NULL, counters);
}

/* One after the other, so that only the sum grows. */
static struct error *count_captures(struct job *job, uint64_t keys, struct counts *sum)
{
	struct error *err = NULL;

	vec_for_each(path, &job->options.operands)
		err = err ? err : job_add_capture(job, *path, keys, &job->merger, sum);
	return err ? err : job_check_events(job, &sum->counters);
}

struct error *job_count(struct job *job, uint64_t keys, struct counts *counts)
{
	if (job->options.operands.len > 1)
		return count_captures(job, keys, counts);

	struct error *err = job_open_pipeline(job);
	return err ? err : count_capture(job, keys, counts);
}

struct error *job_warn_about_missing_files(struct job *job, enum need need, const char *consequence)
{
	missing_files files = { 0 };
	struct error *err = list_missing_files(job->pipeline, &files);
	size_t count = 0;

	vec_for_each(file, &files) {
		bool matters = need == NEED_CALLERS
				       ? file->dso->may_hold_callers &&
						 !is_anonymous_code(file->dso->identity.kind)
				       : file->dso->identity.kind != CODE_ANONYMOUS;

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
	return destination_open(&job->destination, options->output, !options->no_pager);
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

enum exit_status job_finish(struct job *job, const char *command, struct error *err)
{
	enum exit_status status = job->damage_count ? STATUS_DAMAGED : STATUS_DONE;

	progress_stop(&job->progress);
	if (!err)
		err = output_guard_check_inputs(&job->guard);

	/* Messages come after the output, where a pager cannot cover them. */
	struct error *output_error = destination_close(&job->destination, !err);
	print_all_attempts(job);
	for (size_t i = 0; i < (job->options.quiet ? job->damage_count : job->warnings.list.len);
	     i++)
		print_message("warning: ", job->warnings.list.data[i]);
	if (job->regression && !err) {
		print_message("regression: ", job->regression);
		status = STATUS_REGRESSION;
	}
	if (err || output_error)
		status = report_error(command, err ? err : output_error);
	error_free(err);
	error_free(output_error);
	pipeline_close(job->pipeline);
	merger_deinit(&job->merger);
	warnings_deinit(&job->warnings);
	options_deinit(&job->options);
	return status;
}
