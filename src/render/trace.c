#include "render/trace.h"

#include <inttypes.h>

#include "trace/tracer.h"

#define STEP_WIDTH 10
#define STEP_ADDRESS_WIDTH 12
#define DEEPEST_INDENT 64

static void put_place(struct writer *out, const struct frame *frame)
{
	put_hex(out, frame->ip, STEP_ADDRESS_WIDTH);
	put_char(out, ' ');
	put_symbol_with_offset(out, frame);
}

static void put_image(struct writer *out, const struct frame *frame)
{
	put(out, " (");
	put_safe(out, frame->site->dso->name);
	put_char(out, ')');
}

static void put_call(struct writer *out, const struct unwound *sample)
{
	const struct trace_note *note = &sample->event.sample.trace;
	const struct frame *target = branch_ends(sample, 0) + 1;
	const struct source_frame *callee = description_outermost(site_description(target->site));
	const char *symbol = shown_name(callee->function, callee->candidates);

	put_repeated(out, ' ', 2 * (size_t)min_u64(note->depth, DEEPEST_INDENT));
	if (note->depth > DEEPEST_INDENT)
		put_format(out, "%" PRIu16 ": ", note->depth);
	if (!target->ip) { /* It is not traced. */
		put_format(out, "[%s]", trace_step_name(note->step));
		return;
	}
	if (symbol)
		put_safe(out, symbol);
	else
		put_format(out, "%#" PRIx64, target->ip);
	put_image(out, target);
}

void write_step_text(struct writer *out, enum trace_detail detail, const struct unwound *sample)
{
	static const struct script_options origin = { .fields = DEFAULT_FIELDS,
						      .shows_nanoseconds = true };
	const struct trace_note *note = &sample->event.sample.trace;

	put_sample_origin(out, &origin, sample, COMM_WIDTH);
	if (note->step == STEP_GAP) {
		put_format(out, "-- gap: %s", trace_gap_text(note->gap));
		if (sample->frames->ip) {
			put_format(out, ", at %#" PRIx64, sample->frames->ip);
			put_image(out, sample->frames);
		}
	} else if (detail == TRACE_CALLS) {
		put_call(out, sample);
	} else if (detail == TRACE_BRANCHES) {
		put_left_aligned(out, trace_step_name(note->step), STEP_WIDTH);
		put_place(out, branch_ends(sample, 0));
		put(out, " => ");
		put_place(out, branch_ends(sample, 0) + 1);
	} else {
		put_place(out, sample->frames);
		put_image(out, sample->frames);
	}
	put_char(out, '\n');
}

static void write_place(struct json *json, const struct frame *frame)
{
	json_frame(json, frame, site_description(frame->site)->frames);
}

void write_step_json(struct writer *out, enum trace_detail detail, const struct unwound *sample)
{
	const struct trace_note *note = &sample->event.sample.trace;
	struct json json = { .out = out };

	if (detail == TRACE_INSTRUCTIONS && note->step == STEP_GAP)
		/* Scripts count on a line for each instruction; the warnings tell of gaps. */
		return;
	json_open(&json, NULL, '{');
	json_string(&json, "kind", trace_step_name(note->step));
	json_sample_origin(&json, sample);
	write_place(&json, sample->frames);
	if (note->step == STEP_GAP) {
		json_string(&json, "gap", trace_gap_name(note->gap));
	} else if (detail != TRACE_INSTRUCTIONS) {
		json_number(&json, "depth", note->depth);
		json_open(&json, "to", '{');
		write_place(&json, branch_ends(sample, 0) + 1);
		json_close(&json, '}');
	}
	json_end(&json);
}
