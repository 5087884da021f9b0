#include "output/json.h"
#include "output/script.h"

static void write_frame(struct json *json, const struct frame *frame,
			const struct source_frame *source)
{
	const struct description *description = site_description(frame->site);

	json_open(json, NULL, '{');
	json_address(json, "ip", frame->ip);
	json_string(json, "dso", frame->site->dso->wanted.path);
	if (description->has_address)
		json_address(json, "address", description->address + frame->is_return_address);
	else
		json_null(json, "address");
	json_source_frame(json, source);
	json_bool(json, "kernel", frame->in_kernel);
	json_string(json, "via", frame_origin_name(frame->via));
	json_close(json, '}');
}

void write_sample_json(struct writer *out, const struct script_options *options,
		       const struct unwound *sample)
{
	const struct event *event = &sample->event;
	struct json json = { .out = out };
	size_t room = options->max_frames;

	json_open(&json, NULL, '{');
	json_string(&json, "comm", sample->setting.comm);
	json_id(&json, "pid", event->pid);
	json_id(&json, "tid", event->tid);
	json_id(&json, "cpu", event->cpu);
	if (event->sample.counter->has_time)
		json_number(&json, "time", event->time);
	else
		json_null(&json, "time");
	json_string(&json, "event", event->sample.counter->name);
	json_number(&json, "period", event->sample.period);
	json_string(&json, "stop", stop_reason_name(sample->stop));
	json_open(&json, "frames", '[');
	for (uint32_t depth = 0; depth < (options->hides_callchains ? 1 : sample->depth); depth++) {
		const struct description *description =
			site_description(sample->frames[depth].site);

		for (uint32_t i = 0; i < description->count && room; i++, room--)
			write_frame(&json, &sample->frames[depth], &description->frames[i]);
	}
	json_close(&json, ']');
	json_end(&json);
}
