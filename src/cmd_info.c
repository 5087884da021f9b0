#include "job.h"
#include "output/info.h"

struct error *run_info(struct job *job)
{
	struct destination *destination = &job->destination;
	struct survey survey;
	const char *path;
	struct error *err = job_input(job, &path);

	if (err)
		return err;
	err = survey_take(&survey, path, &job->options.pipeline);
	if (!err)
		err = job_review_capture(job, survey.info);
	if (!err)
		err = job_open_output(job);
	if (!err && job->options.json)
		write_info_json(&destination->writer, &survey, &job->warnings);
	else if (!err)
		write_info_text(&destination->writer, &destination->style, &survey);
	survey_deinit(&survey);
	return err;
}
