#include "job.h"
#include "output/doctor.h"

struct error *run_doctor(struct job *job)
{
	struct destination *destination = &job->destination;
	struct doctor doctor = { .warnings = &job->warnings, .is_verbose = job->options.verbose };
	struct counts counts = { 0 };
	struct error *err = job_open_pipeline(job);

	job->options.verbose = false; /* The output itself has what that would add. */
	if (!err)
		err = counts_collect(&counts, job->pipeline, 0);
	if (!err)
		err = job_review_pipeline(job);
	if (!err) {
		doctor.info = pipeline_info(job->pipeline);
		err = diagnose(&doctor.diagnosis, &counts, pipeline_machine(job->pipeline));
	}
	if (!err)
		err = job_open_output(job);
	if (!err && job->options.json)
		err = write_doctor_json(&destination->writer, &doctor);
	else if (!err)
		err = write_doctor_text(&destination->writer, &destination->style, &doctor);
	diagnosis_deinit(&doctor.diagnosis);
	counts_deinit(&counts);
	return err;
}
