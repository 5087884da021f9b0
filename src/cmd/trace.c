#include "cmd/job.h"

static struct error *write_step(struct job *job, const struct unwound *sample)
{
	(job->options.json ? write_step_json : write_step_text)(&job->destination.writer,
								job->options.trace_detail, sample);
	return NULL;
}

struct error *run_trace(struct job *job)
{
	struct pipeline_options *options = &job->options.pipeline;
	enum trace_detail detail = job->options.trace_detail;

	options->itrace = (struct itrace){ .use = ITRACE_REQUIRED,
					   .calls = detail == TRACE_CALLS,
					   .branches = detail == TRACE_BRANCHES,
					   .instructions = detail == TRACE_INSTRUCTIONS,
					   .gaps = true,
					   .unit = PERIOD_INSTRUCTIONS,
					   .period = 1 };
	options->wants_branches = true;
	options->lines = job->options.json;
	return job_list_samples(job, write_step);
}
