#include "job.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/text.h"

#define DEFAULT_INPUT "perf.data"

void print_message(const char *kind, const char *message)
{
	struct writer out;

	writer_init(&out, STDERR_FILENO);
	put(&out, "perfsym: ");
	put(&out, kind);
	put_safe(&out, message);
	put_char(&out, '\n');
	error_free(writer_finish(&out));
}

void job_start_progress(struct job *job)
{
	struct pipeline_options *pipeline = &job->options.pipeline;

	progress_start(&job->progress, !job->options.quiet);
	pipeline->progress = progress_of_reading;
	pipeline->locate.progress = progress_of_download;
	pipeline->progress_context = pipeline->locate.progress_context = &job->progress;
}

struct error *job_input(struct job *job, const char **path_ret)
{
	struct options *options = &job->options;

	*path_ret = options->operands.len ? options->operands.data[0] : DEFAULT_INPUT;
	if (options->operands.len > 1)
		return error_new(ERROR_ARGUMENT, "expected one capture, but '%s' follows '%s'",
				 options->operands.data[1], *path_ret);
	job_start_progress(job);
	return NULL;
}

static struct error *no_such_event(const struct capture_info *info, const char *name)
{
	struct text names = { 0 };

	vec_for_each(counter, &info->counters)
		text_printf(&names, "%s%s", names.len ? ", " : "", (*counter)->name);

	struct error *err = text_string(&names)
				    ? error_new(ERROR_FORMAT, "%s: it has no event '%s', only %s",
						info->path, name, names.data)
				    : error_no_memory();
	text_deinit(&names);
	return err;
}

/* A filter that the capture cannot answer would silently choose nothing. */
static struct error *check_filter(const struct filter *filter, const struct capture_info *info)
{
	bool has_cpu = false;

	vec_for_each(name, &filter->counters) {
		bool is_known = false;

		vec_for_each(counter, &info->counters)
			is_known |= counter_answers_to(*counter, *name);
		if (!is_known)
			return no_such_event(info, *name);
	}
	vec_for_each(counter, &info->counters)
		has_cpu |= (*counter)->has_cpu;
	if (filter->cpus.len && !has_cpu)
		return error_new(
			ERROR_FORMAT,
			"%s: its samples do not say on which CPU they were; perf record --sample-cpu adds that",
			info->path);
	if (filter->time_shares.len && !info->last_sample_time)
		return error_new(ERROR_FORMAT,
				 "%s: it does not state its duration, so --time must be in seconds",
				 info->path);
	return NULL;
}

struct error *job_open_pipeline(struct job *job)
{
	const char *path;
	struct error *err = job_input(job, &path);

	if (!err)
		err = pipeline_open(path, &job->options.pipeline, &job->pipeline);
	if (err || pipeline_info(job->pipeline)->layout == LAYOUT_PIPE)
		return err;
	return check_filter(&job->options.pipeline.filter, pipeline_info(job->pipeline));
}

struct error *job_review_capture(struct job *job, const struct capture_info *info)
{
	struct error *err = warn_about_damage(&job->warnings, info);

	job->damage_count = job->warnings.list.len;
	if (!err)
		err = warn_about_losses(&job->warnings, info);
	return err ? err : check_filter(&job->options.pipeline.filter, info);
}

struct error *job_review_pipeline(struct job *job)
{
	struct error *err = job_review_capture(job, pipeline_info(job->pipeline));

	return err ? err : warn_about_machine(&job->warnings, pipeline_machine(job->pipeline));
}

struct error *job_open_output(struct job *job)
{
	const struct options *options = &job->options;

	if (!options->output && isatty(STDOUT_FILENO))
		progress_stop(&job->progress);
	return destination_open(&job->destination, options->output, !options->no_pager);
}

void print_attempts(const struct binary *binary)
{
	struct text line = { 0 };

	vec_for_each(attempt, &binary->attempts) {
		text_clear(&line);
		text_printf(&line, "%s: %s: %s", dso_name_of(binary->recorded_path), attempt->path,
			    attempt_outcome(attempt));
		if (text_string(&line))
			print_message("", line.data);
	}
	text_deinit(&line);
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

	/* Messages come after the output, where a pager cannot cover them. */
	struct error *output_error = destination_close(&job->destination, !err);
	if (job->options.verbose && job->pipeline && pipeline_is_finished(job->pipeline)) {
		vec_for_each(dso, &pipeline_machine(job->pipeline)->registry.dsos)
			print_attempts(&(*dso)->binary);
	}
	for (size_t i = 0; i < (job->options.quiet ? job->damage_count : job->warnings.list.len);
	     i++)
		print_message("warning: ", job->warnings.list.data[i]);
	if (err || output_error)
		status = report_error(command, err ? err : output_error);
	error_free(err);
	error_free(output_error);
	pipeline_close(job->pipeline);
	warnings_deinit(&job->warnings);
	options_deinit(&job->options);
	return status;
}
