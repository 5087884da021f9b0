#include "job.h"
#include "output/doctor.h"

struct error *run_doctor(struct job *job)
{
	struct destination *destination = &job->destination;
	struct doctor doctor = { .warnings = &job->warnings, .is_verbose = job->options.verbose };
	struct counts counts = { 0 };

	job->options.verbose = false; /* The output itself has what that would add. */
	job->options.pipeline.notes_hidden_callers = true;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = counts_collect(&counts, job->pipeline, 0);
	if (!err)
		err = job_review_pipeline(job);
	if (!err) {
		doctor.info = pipeline_info(job->pipeline);
		doctor.arch = pipeline_machine(job->pipeline)->arch;
		doctor.stitches = job->options.pipeline.stitches;
		err = diagnose(&doctor.diagnosis, &counts, pipeline_machine(job->pipeline));
	}
	if (!err)
		err = list_missing_files(job->pipeline, &doctor.missing);
	if (!err)
		err = job_open_output(job);
	if (!err && job->options.json)
		err = write_doctor_json(&destination->writer, &doctor);
	else if (!err)
		err = write_doctor_text(&destination->writer, &destination->style, &doctor);
	vec_free(&doctor.missing);
	diagnosis_deinit(&doctor.diagnosis);
	counts_deinit(&counts);
	return err;
}
