#include "doctor/info.h"
#include "cmd/job.h"

struct error *run_info(struct job *job)
{
	struct destination *destination = &job->destination;
	CLEANUP(capture_summary_deinit) struct capture_summary summary = { 0 };

	job->options.pipeline.notes_hidden_callers = true;

	struct error *err = job_summarize(job, &summary);
	if (!err && job->options.json)
		write_info_json(&destination->writer, &summary, &job->warnings);
	else if (!err)
		write_info_text(&destination->writer, &destination->style, &summary);
	return err;
}
