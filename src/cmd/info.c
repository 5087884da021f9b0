#include "doctor/info.h"
#include "cmd/job.h"

struct error *run_info(struct job *job)
{
	struct destination *destination = &job->destination;
	struct capture_summary summary = { 0 };

	job->options.pipeline.itrace.use = ITRACE_NEVER;
	job->options.pipeline.keeps_watchpoint = true;
	job->options.pipeline.wants_no_names = job->options.pipeline.notes_hidden_callers = true;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = capture_summary_collect(&summary, job->pipeline);
	if (!err)
		err = job_review_capture(job);
	if (!err)
		err = job_review_filter(job);
	if (!err)
		err = job_open_output(job);
	if (!err && job->options.json)
		write_info_json(&destination->writer, &summary, &job->warnings);
	else if (!err)
		write_info_text(&destination->writer, &destination->style, &summary);
	capture_summary_deinit(&summary);
	return err;
}
