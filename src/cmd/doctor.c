#include "doctor/doctor.h"

#include "cmd/profiles.h"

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
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	struct doctor doctor = { .warnings = &job->warnings,
				 .is_verbose = job->options.verbose,
				 .stitches = job->options.pipeline.stitches,
				 .scans = job->options.pipeline.scans };

	job->options.verbose = false; /* The output itself has what that would add. */

	struct error *err = job_load_profile(
		job, (struct profile_request){ .kept = KEEP_FUNCTIONS | KEEP_MISSING_FILES },
		&profile);
	if (err)
		return err;
	doctor.profile = profile;
	err = diagnose(&doctor.diagnosis, profile);
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = write_findings(job, &doctor);
	diagnosis_deinit(&doctor.diagnosis);
	return err;
}
