#include <inttypes.h>
#include <stdio.h>

#include "capture/sample.h"
#include "render/script.h"
#include "trace/tracer.h"

void json_frame(struct json *json, const struct frame *frame, const struct source_frame *source)
{
	const struct description *description = site_description(frame->site);

	json_address(json, "ip", frame->ip);
	json_string(json, "dso", frame->site->dso->identity.path);
	if (description->has_address)
		json_address(json, "address", description->address + frame->is_return_address);
	else
		json_null(json, "address");
	json_source_frame(json, source);
	json_bool(json, "kernel", frame->in_kernel);
}

static void write_frame(struct json *json, const struct frame *frame,
			const struct source_frame *source)
{
	json_open(json, NULL, '{');
	json_frame(json, frame, source);
	json_string(json, "via", frame_origin_name(frame->via));
	json_close(json, '}');
}

void json_sample_origin(struct json *json, const struct unwound *sample)
{
	const struct event *event = &sample->event;

	json_string(json, "comm", sample->setting.comm);
	json_id(json, "pid", event->pid);
	json_id(json, "tid", event->tid);
	json_id(json, "cpu", event->cpu);
	if (event->sample.counter->has_time)
		json_number(json, "time", event->time);
	else
		json_null(json, "time");
}

static void write_field(struct json *json, const struct tracepoint_field *field)
{
	char digits[24];

	if (field->kind == VALUE_UNSIGNED) {
		json_number(json, field->name, field->number);
	} else if (field->kind == VALUE_SIGNED) {
		snprintf(digits, sizeof(digits), "%" PRId64, (int64_t)field->number);
		json_literal(json, field->name, digits);
	} else if (field->kind == VALUE_ADDRESS) {
		json_address(json, field->name, field->number);
	} else {
		json_string(json, field->name, field->string);
	}
}

static void write_tracepoint(struct json *json, struct tracepoints *tracepoints,
			     const struct event *event)
{
	const struct tracepoint_data *data =
		tracepoints_read(tracepoints, event->sample.counter, sample_raw(event));

	if (!data)
		writer_fail(json->out);
	if (!data || !data->text)
		return;
	json_string(json, "trace", data->text);
	json_open(json, "fields", '{');
	vec_for_each(field, &data->fields)
		write_field(json, field);
	json_close(json, '}');
}

static void write_branches(struct json *json, const struct unwound *sample)
{
	struct branch_reader reader = sample_branches(&sample->event);
	struct branch branch;

	json_open(json, "branches", '[');
	for (size_t i = 0; i < sample->branch_count && branch_next(&reader, &branch); i++) {
		json_open(json, NULL, '{');
		for (const struct frame *end = branch_ends(sample, i);
		     end < branch_ends(sample, i + 1); end++) {
			json_open(json, end == branch_ends(sample, i) ? "from" : "to", '{');
			json_frame(json, end, site_description(end->site)->frames);
			json_close(json, '}');
		}
		json_bool(json, "mispredicted", branch.is_mispredicted);
		json_known_number(json, "cycles", branch.cycles);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static enum stop_reason shown_stop(const struct script_options *options,
				   const struct unwound *sample)
{
	size_t shown = 0;

	for (uint32_t depth = 0; depth < sample->depth; depth++)
		shown += site_description(sample->frames[depth].site)->count;
	return shown > options->max_frames ? STOP_MAX_STACK : sample->stop;
}

/* The one frame of a stack that has lost all others. */
static void write_hidden_frame(struct json *json)
{
	json_open(json, NULL, '{');
	json_address(json, "ip", 0);
	json_string(json, "dso", HIDDEN_NAME);
	json_null(json, "address");
	json_source_frame(json, &(struct source_frame){ .function = HIDDEN_NAME });
	json_bool(json, "kernel", false);
	json_string(json, "via", frame_origin_name(VIA_SAMPLE));
	json_close(json, '}');
}

static void write_frames(struct json *json, const struct script_options *options,
			 const struct unwound *sample)
{
	struct frame_cursor cursor = { .options = options, .sample = sample };
	const struct frame *leaf = NULL;

	json_open(json, "frames", '[');
	while (next_shown_frame(&cursor) &&
	       !(options->hides_callchains && leaf && leaf != cursor.frame)) {
		leaf = leaf ? leaf : cursor.frame;
		write_frame(json, cursor.frame, cursor.source);
	}
	if (!leaf)
		write_hidden_frame(json);
	json_close(json, ']');
}

void write_sample_json(struct writer *out, const struct script_options *options,
		       const struct unwound *sample)
{
	const struct event *event = &sample->event;
	const struct counter *counter = event->sample.counter;
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_sample_origin(&json, sample);
	json_string(&json, "event", counter->name);
	json_number(&json, "period", event->sample.period);
	json_string(&json, "stop", stop_reason_name(shown_stop(options, sample)));
	write_frames(&json, options, sample);
	if (counter->is_tracepoint)
		write_tracepoint(&json, options->tracepoints, event);
	if (counter->has_branches)
		write_branches(&json, sample);
	if (counter->is_traced && event->sample.trace.step == STEP_GAP)
		json_string(&json, "gap", trace_gap_name(event->sample.trace.gap));
	json_end(&json);
}
