/*
 * The one-file report: src/web/report.html, with its style,
 * its script and the profile filled in.
 */
#include "base/numbering.h"
#include "doctor/doctor.h"
#include "doctor/wording.h"
#include "export/export.h"
#include "export/markup.h"
#include "render/annotate.h"
#include "render/label.h"

#define MOST_ANNOTATED 30

struct html {
	struct json json;
	const struct export_input *input;
	struct numbering places; /* NULL stands for the mark of a cut stack */
	struct numbering images, origins;
	struct numbering nodes; /* each is its parent and its place */
	place_stack frames;
};

static uint32_t number_stack(struct html *self, const struct stack *stack)
{
	uint32_t node = NO_NUMBER;

	if (stack_is_cut(stack))
		node = number_pair(&self->nodes, node, number_pointer(&self->places, NULL));
	if (!places_of_stack(self->input->places, stack, &self->frames))
		writer_fail(self->json.out);
	for (size_t i = self->frames.len; i--;)
		node = number_pair(&self->nodes, node,
				   number_pointer(&self->places, self->frames.data[i]));
	return node;
}

/* Stacks that differ only in their addresses are added up. */
static void write_costs(struct html *self)
{
	struct numbering rows = { 0 };
	VEC(struct cost) costs = { 0 };

	vec_for_each(stack, &self->input->profile->stacks) {
		uint32_t row = number_pair(&rows, number_stack(self, *stack),
					   number_pointer(&self->origins, (*stack)->origin));

		if (vec_extend_zeroed(&costs, (size_t)row + 1))
			cost_add(&costs.data[row], (*stack)->cost);
		else
			rows.failed = true;
	}
	json_open(&self->json, "costs", '['); /* four numbers each */
	for (size_t i = 0; !rows.failed && i < rows.pairs.len; i++) {
		json_number(&self->json, NULL, rows.pairs.data[i].first);
		json_number(&self->json, NULL, rows.pairs.data[i].second);
		json_number(&self->json, NULL, costs.data[i].samples);
		json_number(&self->json, NULL, costs.data[i].period);
	}
	json_close(&self->json, ']');
	if (!numbering_deinit(&rows))
		writer_fail(self->json.out);
	vec_free(&costs);
}

static void write_nodes(struct html *self)
{
	json_break(&self->json);
	json_open(&self->json, "nodes",
		  '['); /* how far back its parent is, or 0; and its function */
	for (size_t i = 0; i < self->nodes.pairs.len; i++) {
		const struct numbered *node = &self->nodes.pairs.data[i];

		json_number(&self->json, NULL, node->first == NO_NUMBER ? 0 : i - node->first);
		json_number(&self->json, NULL, node->second);
	}
	json_close(&self->json, ']');
}

static void write_functions(struct html *self)
{
	struct json *json = &self->json;

	json_open(json, "functions", '[');
	for (size_t i = 0; i < self->places.pairs.len; i++) {
		const struct place *place = numbered_pointer(&self->places, i);

		json_break(json);
		json_open(json, NULL, '[');
		json_string(json, NULL, place ? place->function->label : CUT_LABEL);
		json_number(json, NULL, number_pointer(&self->images, place ? place->dso : ""));
		json_string(json, NULL, place ? class_name(class_of(place)) : "cut");
		json_close(json, ']');
	}
	json_close(json, ']');
	json_open(json, "images", '[');
	for (size_t i = 0; i < self->images.pairs.len; i++)
		json_string(json, NULL, numbered_pointer(&self->images, i));
	json_close(json, ']');
}

static void write_threads(struct html *self)
{
	struct json *json = &self->json;

	json_open(json, "threads", '[');
	for (size_t i = 0; i < self->origins.pairs.len; i++) {
		const struct origin *origin = numbered_pointer(&self->origins, i);

		json_open(json, NULL, '{');
		json_number(json, "event", origin->counter);
		json_string(json, "host",
			    self->input->profile->capture_count > 1 ? origin->host : NULL);
		json_string(json, "comm", origin->comm);
		json_id(json, "tid", origin->tid);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static struct error *write_annotations(struct html *self, struct annotator *annotator)
{
	function_list functions = { 0 };
	struct error *err = list_functions(annotator->profile, annotator->counter,
					   self->input->weight, &functions);

	choose_hottest(&functions, MOST_ANNOTATED, (struct cost){ 0 }, self->input->weight);
	for (size_t i = 0; !err && i < functions.len; i++) {
		struct annotation annotation;

		err = annotate(annotator, &functions.data[i], &annotation);
		if (!err && annotation.lines.len)
			write_annotation_json(&self->json, &annotation, false);
		annotation_deinit(&annotation);
	}
	vec_free(&functions);
	return err;
}

static struct error *write_events(struct html *self)
{
	const struct export_input *input = self->input;
	CLEANUP(findings_deinit) struct findings findings = { 0 };
	struct annotator annotator = { .profile = input->profile,
				       .findings = &findings,
				       .leaves_out_text = !input->with_sources };
	struct json *json = &self->json;
	struct error *err = NULL;

	json_open(json, "events", '[');
	vec_for_each(counter, &input->profile->counters) {
		json_open(json, NULL, '{');
		json_string(json, "name", (*counter)->name);
		json_bool(json, "isTime", (*counter)->counts_time);
		json_number(json, "samples",
			    input->profile->totals.data[(*counter)->index].samples);
		json_open(json, "annotations", '[');
		annotator.counter = (*counter)->index;
		if (!err)
			err = write_annotations(self, &annotator);
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
	sources_deinit(&annotator.sources);
	return err ? err : word_findings(&findings, input->warnings);
}

static struct error *write_findings(struct html *self)
{
	const struct export_input *input = self->input;
	struct doctor doctor = { .profile = input->profile,
				 .warnings = input->warnings,
				 .stitches = input->stitches,
				 .scans = input->scans };
	struct error *err = diagnose(&doctor.diagnosis, input->profile);

	if (!err)
		err = json_doctor(&self->json, "doctor", &doctor);
	diagnosis_deinit(&doctor.diagnosis);
	return err;
}

/* The command line is left out: arguments may be passwords. */
static void write_machine(struct json *json, const struct recorded_machine *machine)
{
	json_open(json, "machine", '{');
	json_string(json, "host", machine->hostname);
	json_string(json, "arch", machine->arch_name);
	json_string(json, "kernel", machine->os_release);
	json_close(json, '}');
}

static struct error *write_profile(struct writer *out, const struct export_input *input)
{
	struct html self = { .json = { .out = out, .is_in_html = true }, .input = input };
	struct json *json = &self.json;

	json_open(json, NULL, '{');
	json_string(json, "title", input->title);
	json_bool(json, "hasSources", input->with_sources);
	json_bool(json, "byPeriod", input->weight == WEIGHT_PERIOD);
	write_costs(&self);
	write_nodes(&self);
	write_functions(&self);
	write_threads(&self);

	struct error *err = write_events(&self);
	write_machine(json, &input->profile->machine);
	if (!err)
		err = write_findings(&self);
	json_warnings(json, input->warnings);
	json_end(json);

	struct numbering *numberings[] = { &self.places, &self.images, &self.origins, &self.nodes };
	for (size_t i = 0; i < ARRAY_SIZE(numberings); i++) {
		if (!numbering_deinit(numberings[i]))
			writer_fail(out);
	}
	vec_free(&self.frames);
	return err;
}

struct error *write_html(struct writer *out, const struct export_input *input)
{
	const char *rest = web_report_html;
	struct error *err = NULL;

	for (const char *gap; !err && (gap = strstr(rest, "{{")); rest = strstr(gap, "}}") + 2) {
		put_bytes(out, rest, (size_t)(gap - rest));
		if (starts_with(gap, "{{title}}"))
			put_markup(out, input->title);
		else if (starts_with(gap, "{{profile}}"))
			err = write_profile(out, input);
		else
			put(out, starts_with(gap, "{{style}}") ? web_report_css : web_report_js);
	}
	put(out, rest);
	return err;
}
