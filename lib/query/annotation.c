#include "query/annotation.h"

#include "base/sorted.h"
#include "binary/assembly.h"

/* Lines further apart than this are of different functions, as macros make them. */
#define LONGEST_GAP 50
#define LEADING_LINES 2 /* which tend to hold the function's name */

typedef VEC(uint64_t) address_list;

static bool is_of_function(const struct annotation *annotation, const struct site *site)
{
	return site->dso == annotation->function.dso &&
	       description_frame_of(site_description(site), annotation->function.name);
}

static uint64_t address_of_site(const struct site *site)
{
	return site_description(site)->has_address ? site_description(site)->address : site->offset;
}

static bool add_instruction(struct annotation *annotation, struct instruction_text listed,
			    const struct description *description)
{
	const struct source_frame *frame =
		description_frame_of(description, annotation->function.name);

	if (!frame)
		return true;
	annotation->is_inlined &= frame->inlined;
	if (frame->candidates)
		annotation->candidates = frame->candidates;
	return vec_push(&annotation->instructions,
			(struct annotated_instruction){ .address = listed.address,
							.text = listed.text,
							.target = listed.target,
							.description = description,
							.frame = frame });
}

/* Keeps those of its instructions that are the function's. */
static struct error *add_symbol(const struct annotator *annotator, struct annotation *annotation,
				uint64_t start)
{
	struct lookup *lookup = &annotation->function.dso->lookup;
	struct assembly_request request = { lookup->binary,
					    symtab_find(&lookup->binary->symtab, start),
					    annotator->is_intel, &annotation->arena };
	instruction_list listed = { 0 };
	struct error *err = request.symbol ? list_instructions(&request, &listed) : NULL;

	vec_for_each(instruction, &listed) {
		const struct description *description;

		err = err ? err
			  : lookup_describe(lookup, instruction->address, NAME_ADDRESS,
					    &description);
		err = err ? err
			  : error_unless_allocated(
				    add_instruction(annotation, *instruction, description));
	}
	vec_free(&listed);
	return err;
}

/* The instruction that holds `address`; a caller's is inside its call. NULL if none is listed. */
static struct annotated_instruction *instruction_at(const struct annotation *annotation,
						    uint64_t address)
{
	size_t rank = vec_rank(&annotation->instructions, address);

	return rank ? &annotation->instructions.data[rank - 1] : NULL;
}

static bool is_listed(const struct annotation *annotation, const struct site *site)
{
	const struct description *description = site_description(site);
	const struct annotated_instruction *instruction =
		instruction_at(annotation, description->address);

	return description->has_address && instruction &&
	       description->address - instruction->address <= description->symbol_offset;
}

static bool add_unlisted_sites(struct annotation *annotation)
{
	struct annotation listed = *annotation;
	bool allocated = true;

	annotation->instructions = (__typeof__(annotation->instructions)){ 0 };
	table_for_each(slot, &annotation->function.dso->sites) {
		const struct site *site = slot->item;

		if (allocated && !site->is_inferred && !is_listed(&listed, site))
			allocated = add_instruction(
				annotation,
				(struct instruction_text){ .address = address_of_site(site) },
				site_description(site));
	}
	vec_for_each(instruction, &listed.instructions)
		allocated = allocated && vec_push(&annotation->instructions, *instruction);
	vec_free(&listed.instructions);
	return allocated && vec_sort_by_key(&annotation->instructions);
}

static struct error *add_instructions(const struct annotator *annotator,
				      struct annotation *annotation)
{
	address_list starts = { 0 };
	bool allocated = true;

	table_for_each(slot, &annotation->function.dso->sites) {
		const struct description *description = site_description(slot->item);

		if (allocated && description->has_address && is_of_function(annotation, slot->item))
			allocated = vec_push(&starts,
					     description->address - description->symbol_offset);
	}

	struct error *err = error_unless_allocated(allocated && vec_sort_by_key(&starts));
	for (size_t i = 0; !err && i < starts.len; i++) {
		if (!i || starts.data[i] != starts.data[i - 1])
			err = add_symbol(annotator, annotation, starts.data[i]);
	}
	vec_free(&starts);
	return err ? err
		   : error_unless_allocated(vec_sort_by_key(&annotation->instructions) &&
					    add_unlisted_sites(annotation));
}

/* A call to its own start is no jump, and neither is an instruction that only names an address. */
static void link_jumps(struct annotation *annotation)
{
	vec_for_each(instruction, &annotation->instructions) {
		struct annotated_instruction *target =
			instruction_at(annotation, instruction->target);
		const char *text = instruction->text;

		if (!target || target->address != instruction->target || !text ||
		    !strchr("jbct", text[0]) || starts_with(text, "call") ||
		    starts_with(text, "bl ") || starts_with(text, "brasl"))
			instruction->target = 0;
		else
			target->is_target = true;
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = left, *b = right;
	int order = compare_strings(a->file, b->file);

	return order ? order : compare_u64(a->line, b->line);
}

/* Adds `next`, after the lines without code that lead up to it. */
static struct error *add_lines_up_to(struct annotator *annotator, struct annotation *annotation,
				     struct annotated_line next)
{
	const struct annotated_line *last =
		annotation->lines.len ? vec_last(&annotation->lines) : NULL;
	uint32_t first = next.line - (uint32_t)min_u64(next.line - 1, LEADING_LINES);
	const struct source_file *source = NULL;
	struct error *err =
		annotator->leaves_out_text
			? NULL
			: sources_find(&annotator->sources, &annotation->function.dso->lookup,
				       next.file, &source);

	if (last && last->file == next.file && next.line - last->line <= LONGEST_GAP)
		first = last->line + 1;
	else if (!err && source)
		err = warn_about_source(annotator->warnings, source->lookup, next.file,
					&source->text);
	for (uint64_t line = first; !err && line <= next.line; line++) {
		struct annotated_line added = { .file = next.file,
						.line = (uint32_t)line,
						.text = source_line(source, (uint32_t)line) };

		if (added.text || line == next.line)
			err = error_unless_allocated(vec_push(&annotation->lines, added));
	}
	return err;
}

static struct annotated_line line_of(const struct annotated_instruction *instruction)
{
	const struct source_frame *frame = instruction->frame;

	return (struct annotated_line){ .file = frame->line ? frame->file : NULL,
					.line = frame->line };
}

static struct error *add_lines(struct annotator *annotator, struct annotation *annotation)
{
	VEC(struct annotated_line) with_code = { 0 };
	struct error *err = NULL;

	vec_for_each(instruction, &annotation->instructions) {
		if (!err && line_of(instruction).file)
			err = error_unless_allocated(vec_push(&with_code, line_of(instruction)));
	}
	vec_sort(&with_code, compare_lines);
	vec_for_each(line, &with_code) {
		if (!err && (line == with_code.data || compare_lines(line - 1, line)))
			err = add_lines_up_to(annotator, annotation, *line);
	}
	vec_free(&with_code);
	vec_for_each(instruction, &annotation->instructions) {
		struct annotated_line wanted = line_of(instruction);

		if (annotation->lines.len)
			instruction->line =
				bsearch(&wanted, annotation->lines.data, annotation->lines.len,
					sizeof(wanted), compare_lines);
	}
	return err;
}

/* Whether the function is one of the first `count` frames at the site. */
static bool is_among_innermost(const struct annotation *annotation, const struct site *site,
			       size_t count)
{
	const struct description *description = site_description(site);

	for (uint32_t i = 0;
	     site->dso == annotation->function.dso && i < min_u64(count, description->count); i++) {
		if (description->frames[i].function == annotation->function.name)
			return true;
	}
	return false;
}

static void add_stack(const struct counts *counts, struct annotation *annotation,
		      const struct stack *stack)
{
	size_t room = counts->max_frames;

	for (uint32_t depth = 0; depth < stack->depth && room; depth++) {
		const struct site *site = counts->sites.data[stack->site_ids[depth]];
		bool is_shown = is_among_innermost(annotation, site, room);

		room -= (size_t)min_u64(room, site_description(site)->count);
		if (!is_shown)
			continue;
		add_to_tally(&annotation->tally, stack, !depth);

		struct annotated_instruction *instruction =
			site->is_inferred ? NULL
					  : instruction_at(annotation, address_of_site(site));
		if (instruction)
			add_to_tally(&instruction->tally, stack, !depth);
		if (instruction && instruction->line)
			add_to_tally(&instruction->line->tally, stack, !depth);
	}
}

struct error *annotate(struct annotator *annotator, const struct function_cost *function,
		       struct annotation *annotation)
{
	*annotation = (struct annotation){ .function = *function, .is_inlined = true };

	struct error *err = add_instructions(annotator, annotation);
	if (!err)
		err = add_lines(annotator, annotation);
	if (err)
		return err;
	annotation->is_inlined &= annotation->instructions.len > 0;
	link_jumps(annotation);
	vec_for_each(stack, &annotator->counts->stacks) {
		if ((*stack)->origin->counter == annotator->counter)
			add_stack(annotator->counts, annotation, *stack);
	}
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	vec_free(&annotation->lines);
	vec_free(&annotation->instructions);
	arena_deinit(&annotation->arena);
}
