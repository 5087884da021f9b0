#include "api/api.h"

struct perfsym_capture {
	struct api_options options;
	struct pipeline *pipeline;
	struct unwound_list waiting;
	struct perfsym_captured current;
	struct perfsym_stack stack;
};

struct perfsym_error *perfsym_capture_open(const char *path, const struct perfsym_options *options,
					   struct perfsym_capture **ret)
{
	struct perfsym_capture *capture = calloc(1, sizeof(*capture));

	if (!capture)
		return api_error(error_no_memory());
	capture->options.pipeline.wants_frames = capture->options.pipeline.wants_no_names = true;

	struct error *err = api_options_init(&capture->options, options);
	if (!err)
		err = pipeline_open(path, &capture->options.pipeline, &capture->pipeline);
	if (err)
		perfsym_capture_close(capture);
	else
		*ret = capture;
	return api_error(err);
}

void perfsym_capture_close(struct perfsym_capture *capture)
{
	if (!capture)
		return;
	pipeline_close(capture->pipeline);
	api_options_deinit(&capture->options);
	free(capture);
}

struct perfsym_error *perfsym_capture_next(struct perfsym_capture *capture,
					   const struct perfsym_captured **ret)
{
	struct error *err =
		capture->waiting.len ? NULL : pipeline_next(capture->pipeline, &capture->waiting);

	*ret = NULL;
	if (err || !capture->waiting.len)
		return api_error(err);

	const struct unwound *sample = capture->waiting.data++;
	const struct event *event = &sample->event;
	capture->waiting.len--;
	capture->stack = (struct perfsym_stack){ .frames = sample->frames,
						 .depth = sample->depth,
						 .stop = sample->stop };
	capture->current = (struct perfsym_captured){ event->sample.counter->name,
						      sample->setting.comm,
						      event->pid,
						      event->tid,
						      event->cpu,
						      event->time,
						      event->sample.period,
						      &capture->stack };
	*ret = &capture->current;
	return NULL;
}

const char *perfsym_capture_damage(const struct perfsym_capture *capture, size_t index)
{
	const struct capture_info *info = pipeline_info(capture->pipeline);

	return index < info->damage.len ? info->damage.data[index] : NULL;
}
