#include "cmd/job.h"
#include "render/utf8.h"

static size_t widest_event_name(const struct capture_info *info)
{
	size_t width = 0;

	vec_for_each(counter, &info->counters)
		width = (size_t)max_u64(width, display_width((*counter)->name));
	return width;
}

static struct error *write_sample(struct job *job, const struct unwound *sample)
{
	struct script_options *script = &job->options.script;

	if (unlikely(!script->tracepoints)) {
		script->max_frames = pipeline_max_frames(job->pipeline);
		script->event_width = widest_event_name(pipeline_info(job->pipeline));
		script->tracepoints = tracepoints_create(&pipeline_info(job->pipeline)->tracing);
		if (!script->tracepoints)
			return error_no_memory();
	}

	struct error *err = pipeline_shape(job->pipeline, sample, &script->kept);
	if (err)
		return err;
	(job->options.json ? write_sample_json : write_sample_text)(&job->destination.writer,
								    script, sample);
	return tracepoints_take_error(script->tracepoints);
}

struct error *run_script(struct job *job)
{
	struct pipeline_options *options = &job->options.pipeline;
	struct script_options *script = &job->options.script;
	struct plain_strings plain = { 0 };

	script->plain = &plain;
	options->keeps_watchpoint = true;
	options->lines = job->options.json || (script->fields & BIT(FIELD_SRCLINE));
	options->wants_branches = job->options.json || (script->fields & BRANCH_FIELDS) ||
				  options->itrace.use > ITRACE_IF_ALONE;
	if (script->hides_callchains && !job->options.json && !options->filter.stacks.patterns.len)
		options->max_frames = 1;

	struct error *err = job_list_samples(job, write_sample);
	const char *trouble = script->tracepoints ? tracepoints_trouble(script->tracepoints) : NULL;
	tracepoints_destroy(script->tracepoints);
	script->plain = NULL;
	return err || !trouble
		       ? err
		       : warnings_add(&job->warnings,
				      "the fields of some tracepoints are not shown: %s", trouble);
}
