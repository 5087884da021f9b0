#include "job.h"
#include "output/utf8.h"

static size_t widest_event_name(const struct capture_info *info)
{
	size_t width = 0;

	vec_for_each(counter, &info->counters)
		width = (size_t)max_u64(width, display_width((*counter)->name));
	return width;
}

struct error *run_script(struct job *job)
{
	struct script_options *script = &job->options.script;
	struct writer *out = &job->destination.writer;
	struct unwound_list samples = { 0 };

	job->options.pipeline.wants_frames = true;
	job->options.pipeline.lines = job->options.json || (script->fields & BIT(FIELD_SRCLINE));
	if (script->hides_callchains && !job->options.json)
		job->options.pipeline.max_frames = 1;

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = pipeline_next(job->pipeline, &samples);
	if (!err)
		err = job_open_output(job);
	if (err)
		return err;
	script->max_frames = pipeline_max_frames(job->pipeline);
	script->event_width = widest_event_name(pipeline_info(job->pipeline));
	while (!err && samples.len && !out->error) {
		vec_for_each(sample, &samples)
			(job->options.json ? write_sample_json : write_sample_text)(out, script,
										    sample);
		err = pipeline_next(job->pipeline, &samples);
	}
	return err || samples.len ? err : job_review_pipeline(job);
}
