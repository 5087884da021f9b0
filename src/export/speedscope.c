/* speedscope's own format: one sampled profile for each thread, in time order. */
#include <inttypes.h>

#include "base/numbering.h"
#include "export/threads.h"
#include "render/json.h"
#include "render/label.h"

struct speedscope {
	struct json json;
	const struct export_input *input;
	struct numbering frames;
	place_stack places;
	struct text scratch;
};

static uint64_t weight_of(const struct export_input *input, const struct moment *moment)
{
	return cost_weight((struct cost){ 1, moment->period }, input->weight);
}

static void write_stack(struct speedscope *self, const struct stack *stack)
{
	if (!places_of_stack(self->input->places, stack, &self->places))
		writer_fail(self->json.out);
	json_open(&self->json, NULL, '[');
	if (stack_is_cut(stack))
		json_number(&self->json, NULL, number_pointer(&self->frames, NULL));
	for (size_t i = self->places.len; i--;)
		json_number(&self->json, NULL, number_pointer(&self->frames, self->places.data[i]));
	json_close(&self->json, ']');
}

static void write_thread(struct speedscope *self, const struct thread_timeline *thread)
{
	const struct export_input *input = self->input;
	struct json *json = &self->json;
	uint64_t total = 0;

	text_clear(&self->scratch);
	text_printf(&self->scratch, "%s (%" PRId32 ")", thread->origin->comm, thread->origin->tid);
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "type", "sampled");
	json_string(json, "name", text_string(&self->scratch));
	json_string(json, "unit",
		    input->counter->counts_time && input->weight == WEIGHT_PERIOD ? "nanoseconds"
										  : "none");
	json_open(json, "samples", '[');
	vec_for_each(entry, thread)
		write_stack(self, entry->moment->stack);
	json_close(json, ']');
	json_open(json, "weights", '[');
	vec_for_each(entry, thread) {
		json_number(json, NULL, weight_of(input, entry->moment));
		total = add_saturating(total, weight_of(input, entry->moment));
	}
	json_close(json, ']');
	json_number(json, "startValue", 0);
	json_number(json, "endValue", total);
	json_close(json, '}');
}

static void write_frames(struct speedscope *self)
{
	struct json *json = &self->json;

	json_open(json, "shared", '{');
	json_open(json, "frames", '[');
	for (size_t i = 0; i < self->frames.pairs.len; i++) {
		const struct place *place = numbered_pointer(&self->frames, i);

		json_break(json);
		json_open(json, NULL, '{');
		json_string(json, "name", place ? place->function->label : CUT_LABEL);
		if (place)
			json_string(json, "file", place->dso);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

struct error *write_speedscope(struct writer *out, const struct export_input *input)
{
	struct speedscope self = { .json.out = out, .input = input };
	thread_moments moments = { 0 };
	struct error *err = sort_by_thread(input, false, &moments);

	json_open(&self.json, NULL, '{');
	json_string(&self.json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_string(&self.json, "exporter", PACKAGE_STRING);
	json_string(&self.json, "name", input->title);
	json_open(&self.json, "profiles", '[');
	for (struct thread_timeline thread = { 0 }; !err && next_thread(&moments, &thread);)
		write_thread(&self, &thread);
	json_close(&self.json, ']');
	write_frames(&self);
	json_end(&self.json);
	if (!numbering_deinit(&self.frames) || self.scratch.failed)
		writer_fail(out);
	vec_free(&moments);
	vec_free(&self.places);
	text_deinit(&self.scratch);
	return err;
}
