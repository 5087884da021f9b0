#include "render/annotate.h"
#include "render/label.h"

static void write_tally(struct json *json, const struct tally *tally)
{
	json_number(json, "samples", tally->self.samples);
	json_number(json, "period", tally->self.period);
	json_number(json, "total_samples", tally->total.samples);
	json_number(json, "total_period", tally->total.period);
}

static void write_line(struct json *json, const struct annotated_line *line)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "file", line->file);
	json_number(json, "line", line->line);
	json_string(json, "text", line->text);
	write_tally(json, &line->tally);
	json_close(json, '}');
}

static void write_instruction(struct json *json, const struct annotated_instruction *instruction)
{
	const struct description *description = instruction->description;

	json_break(json);
	json_open(json, NULL, '{');
	json_address(json, "address", instruction->address);
	json_string(json, "text", instruction->text);
	json_string(json, "file", instruction->frame->file);
	json_known_number(json, "line", instruction->frame->line);
	write_tally(json, &instruction->tally);
	if (instruction->target)
		json_address(json, "jumps_to", instruction->target);
	else
		json_null(json, "jumps_to");
	json_open(json, "frames", '[');
	for (uint32_t i = 0; i < description->count; i++) {
		json_open(json, NULL, '{');
		json_source_frame(json, &description->frames[i]);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

void write_annotation_json(struct json *json, const struct annotation *annotation,
			   bool with_instructions)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_function(json, annotation->function.function);
	json_string(json, "dso", annotation->function.module->identity.path);
	json_bool(json, "inlined", annotation->is_inlined);
	write_tally(json, &annotation->tally);
	json_open(json, "lines", '[');
	vec_for_each(line, &annotation->lines)
		write_line(json, line);
	json_close(json, ']');
	json_open(json, "instructions", '[');
	for (size_t i = 0; with_instructions && i < annotation->instructions.len; i++)
		write_instruction(json, &annotation->instructions.data[i]);
	json_close(json, ']');
	json_close(json, '}');
}
