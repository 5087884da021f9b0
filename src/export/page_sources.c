#include "export/page_sources.h"

#include "doctor/wording.h"

#define MOST_ANNOTATED 30
#define MOST_CODE (256 * KIB) /* of one function, and of those that it is inlined into */

/* So many instructions on either side of one with a cost are kept. */
#define CONTEXT 4

static uint64_t key_of(const struct module *module, const struct function *function)
{
	return hash_mix((uintptr_t)module, (uintptr_t)function);
}

static struct error *annotate_hottest(struct page_sources *sources, uint32_t counter)
{
	const struct export_input *input = sources->input;
	function_list functions = { 0 };
	struct error *err = list_functions(input->profile, counter, input->weight, &functions);

	choose_hottest(&functions, MOST_ANNOTATED, (struct cost){ 0 }, input->weight);
	vec_for_each(function, &functions) {
		uint64_t key = key_of(function->module, function->function);

		if (err || table_get(&sources->numbers, key) ||
		    (module_is_in_kernel(function->module) && !function->module->has_file))
			continue;
		err = vec_extend_zeroed(&sources->annotations, sources->annotations.len + 1) &&
				      table_put(&sources->numbers, key,
						(void *)sources->annotations.len)
			      ? annotate(&sources->annotator, function,
					 vec_last(&sources->annotations))
			      : error_no_memory();
	}
	vec_free(&functions);
	return err;
}

struct error *page_sources_init(struct page_sources *sources, const struct export_input *input)
{
	struct error *err = NULL;

	sources->input = input;
	/* No counter has that index: the costs are the page's to add up. */
	sources->annotator = (struct annotator){ input->profile,
						 UINT32_MAX,
						 .leaves_out_text = !input->with_sources,
						 .limits_code = true,
						 .max_code = input->with_sources ? MOST_CODE : 0,
						 .findings = &sources->findings };
	for (uint32_t i = 0; !err && i < input->profile->counters.len; i++)
		err = input->profile->totals.data[i].samples ? annotate_hottest(sources, i) : NULL;
	return err ? err : word_findings(&sources->findings, input->warnings);
}

void page_sources_deinit(struct page_sources *sources)
{
	vec_for_each(annotation, &sources->annotations)
		annotation_deinit(annotation);
	vec_free(&sources->annotations);
	table_deinit(&sources->numbers);
	numbering_deinit(&sources->sites);
	sources_deinit(&sources->annotator.sources);
	findings_deinit(&sources->findings);
}

uint32_t page_site(struct page_sources *sources, const struct location *location, uint32_t index)
{
	uintptr_t number = (uintptr_t)table_get(
		&sources->numbers, key_of(location->module, location->functions[index]));

	if (!number)
		return 0;

	const struct annotation *annotation = &sources->annotations.data[number - 1];
	struct annotated_instruction *instruction =
		location->is_inferred ? NULL
				      : instruction_at(annotation, location_address(location));
	uintptr_t part = 0;
	if (instruction && sources->input->with_sources) {
		part = (uintptr_t)(instruction - annotation->instructions.data) + 1;
		instruction->tally.total.samples = 1;
	} else if (instruction && instruction->line) {
		part = (uintptr_t)(instruction->line - annotation->lines.data) + 1;
	}
	return 1 + number_pair(&sources->sites, number - 1, part);
}

static bool is_near_site(const struct annotation *annotation, size_t index)
{
	for (size_t i = index - min_u64(index, CONTEXT);
	     i < min_u64(index + CONTEXT + 1, annotation->instructions.len); i++) {
		if (annotation->instructions.data[i].tally.total.samples)
			return true;
	}
	return false;
}

/* Each is its index, address, text and line. */
static void write_instructions(struct json *json, const struct annotation *annotation)
{
	json_open(json, "instructions", '[');
	for (size_t i = 0; i < annotation->instructions.len; i++) {
		const struct annotated_instruction *instruction = &annotation->instructions.data[i];

		if (!is_near_site(annotation, i))
			continue;
		json_open(json, NULL, '[');
		json_number(json, NULL, i);
		json_address(json, NULL, instruction->address);
		json_string(json, NULL, instruction->text);
		json_id(json, NULL,
			instruction->line ? (int32_t)(instruction->line - annotation->lines.data)
					  : ID_UNKNOWN);
		json_close(json, ']');
	}
	json_close(json, ']');
}

/* A line has its file only where that changes. */
static void write_annotation(struct json *json, const struct annotation *annotation)
{
	const char *file = NULL;

	json_break(json);
	json_open(json, NULL, '{');
	json_open(json, "lines", '[');
	vec_for_each(line, &annotation->lines) {
		json_open(json, NULL, '{');
		if (line->file != file)
			json_string(json, "file", file = line->file);
		json_number(json, "line", line->line);
		if (line->text)
			json_string(json, "text", line->text);
		json_close(json, '}');
	}
	json_close(json, ']');
	write_instructions(json, annotation);
	json_close(json, '}');
}

void page_write_sources(struct page_sources *sources, struct json *json)
{
	json_open(json, "annotations", '[');
	vec_for_each(annotation, &sources->annotations)
		write_annotation(json, annotation);
	json_close(json, ']');
	json_open(json, "sites", '[');
	vec_for_each(site, &sources->sites.pairs) {
		json_number(json, NULL, site->first);
		json_number(json, NULL, site->second);
	}
	json_close(json, ']');
	if (sources->sites.failed)
		writer_fail(json->out);
}
