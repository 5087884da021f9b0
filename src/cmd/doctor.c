#include "doctor/doctor.h"
#include "cmd/job.h"

static struct error *write_findings(struct job *job, const struct doctor *doctor)
{
	struct writer *out = &job->destination.writer;

	if (!job->options.json)
		return write_doctor_text(out, &job->destination.style, doctor);

	struct error *err = json_doctor(&(struct json){ .out = out }, NULL, doctor);
	put_char(out, '\n');
	return err;
}

struct error *run_doctor(struct job *job)
{
	struct doctor doctor = { .warnings = &job->warnings,
				 .is_verbose = job->options.verbose,
				 .stitches = job->options.pipeline.stitches };
	struct counts counts = { 0 };

	job->options.verbose = false; /* The output itself has what that would add. */
	job->options.pipeline.notes_hidden_callers = true;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = counts_collect(&counts, job->pipeline, 0);
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = doctor_examine(&doctor, job->pipeline, &counts);
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = write_findings(job, &doctor);
	doctor_deinit(&doctor);
	counts_deinit(&counts);
	return err;
}
