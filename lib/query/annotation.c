#include "query/annotation.h"

#include "base/sorted.h"
#include "binary/assembly.h"

/* Lines further apart than this are of different functions, as macros make them. */
#define LONGEST_GAP 50
#define LEADING_LINES 2 /* which tend to hold the function's name */

/*
 * The code of a function, as the locations in it show it. Functions
 * that return false have run out of memory.
 */
struct code_search {
	const struct annotator *annotator;
	struct annotation *annotation;
	struct table declarations;  /* of its parts, or their names where they have none */
	VEC(struct symbol) symbols; /* that hold any of it */
};

static uintptr_t identity_of(const struct source_frame *frame)
{
	return frame->declaration ? (uintptr_t)frame->declaration : (uintptr_t)frame->function;
}

/* Its outermost frame there, or NULL. */
static const struct source_frame *frame_at(const struct annotation *annotation,
					   const struct location *location)
{
	for (uint32_t i = location->module == annotation->function.module
				  ? location->description->count
				  : 0;
	     i--;) {
		if (location->functions[i] == annotation->function.function)
			return &location->description->frames[i];
	}
	return NULL;
}

/* The same for an address that need not be a location. */
static const struct source_frame *frame_in(const struct code_search *search,
					   const struct description *description)
{
	for (uint32_t i = description->count; i--;) {
		if (table_get(&search->declarations, identity_of(&description->frames[i])))
			return &description->frames[i];
	}
	return NULL;
}

static bool add_instruction(struct annotation *annotation, struct instruction_text instruction,
			    const struct description *description, const struct source_frame *frame)
{
	annotation->is_inlined &= frame->inlined;
	return vec_push(&annotation->instructions,
			(struct annotated_instruction){ .address = instruction.address,
							.text = instruction.text,
							.target = instruction.target,
							.description = description,
							.frame = frame });
}

/* Code without a symbol goes by its unwind tables. */
static struct error *note_symbol(struct code_search *search, struct binary *binary,
				 uint64_t address)
{
	const struct symbol *symbol = symtab_find(&binary->symtab, address);
	struct function_bounds bounds = { 0 };
	struct error *err = symbol ? NULL : binary_bound_function(binary, address, &bounds);

	if (err || (!symbol && !bounds.end))
		return err;
	return error_unless_allocated(vec_push(
		&search->symbols,
		symbol ? *symbol : (struct symbol){ .start = bounds.start, .end = bounds.end }));
}

static struct error *find_code(struct code_search *search)
{
	struct binary *binary = search->annotation->function.module->lookup->binary;

	vec_for_each(location, &search->annotator->profile->locations) {
		const struct source_frame *frame = frame_at(search->annotation, location);

		if (!frame || !binary ||
		    !(location->description->has_address || binary->code.image->is_generated))
			continue;
		if (!table_put_if_new(&search->declarations, identity_of(frame), search))
			return error_no_memory();

		struct error *err = note_symbol(search, binary, location->description->address);
		if (err)
			return err;
	}
	return error_unless_allocated(vec_sort_by_key(&search->symbols));
}

/* Keeps those of its instructions that are the function's. */
static struct error *add_symbol(const struct code_search *search, const struct symbol *symbol)
{
	struct annotation *annotation = search->annotation;
	struct lookup *lookup = annotation->function.module->lookup;
	struct assembly_request request = { lookup->binary, symbol, search->annotator->is_intel,
					    &annotation->arena };
	instruction_list list = { 0 };
	struct error *err = list_instructions(&request, &list);

	for (size_t i = 0; !err && i < list.len; i++) {
		const struct description *description;

		err = lookup_describe(lookup, list.data[i].address, NAME_ADDRESS, &description);

		const struct source_frame *frame = err ? NULL : frame_in(search, description);
		if (frame && !add_instruction(annotation, list.data[i], description, frame))
			err = error_no_memory();
	}
	vec_free(&list);
	return err;
}

struct annotated_instruction *instruction_at(const struct annotation *annotation, uint64_t address)
{
	size_t rank = vec_rank(&annotation->instructions, address);

	return rank ? &annotation->instructions.data[rank - 1] : NULL;
}

/* `decoded` has only the instructions that were disassembled. */
static bool was_decoded(const struct code_search *search, const struct annotation *decoded,
			uint64_t address)
{
	const struct annotated_instruction *instruction = instruction_at(decoded, address);
	size_t rank = vec_rank(&search->symbols, address);
	const struct symbol *symbol = rank ? &search->symbols.data[rank - 1] : NULL;

	return instruction && symbol && address < symbol->end &&
	       instruction->address >= symbol->start;
}

/* Without the code, there is an instruction without a text for each address that stacks touch. */
static bool add_undecoded(const struct code_search *search)
{
	struct annotation *annotation = search->annotation, decoded = *annotation;
	CLEANUP(table_deinit) struct table seen = { 0 };
	bool allocated = true;

	annotation->instructions = (__typeof__(annotation->instructions)){ 0 };
	vec_for_each(location, &search->annotator->profile->locations) {
		const struct source_frame *frame = frame_at(annotation, location);
		uint64_t address = location_address(location);

		if (allocated && frame && !location->is_inferred &&
		    !was_decoded(search, &decoded, address) && !table_get(&seen, address))
			allocated = table_put(&seen, address, annotation) &&
				    add_instruction(annotation,
						    (struct instruction_text){ .address = address },
						    location->description, frame);
	}
	allocated = allocated && vec_append(&annotation->instructions, &decoded.instructions);
	vec_free(&decoded.instructions);
	return allocated && vec_sort_by_key(&annotation->instructions);
}

/* Keeps each once, and as many as the annotator allows. */
static void choose_symbols(struct code_search *search)
{
	uint64_t room = search->annotator->limits_code ? search->annotator->max_code : UINT64_MAX;
	size_t kept = 0;

	vec_for_each(symbol, &search->symbols) {
		if ((kept && symbol->start == search->symbols.data[kept - 1].start) ||
		    symbol->end - symbol->start > room)
			continue;
		room -= symbol->end - symbol->start;
		search->symbols.data[kept++] = *symbol;
	}
	search->symbols.len = kept;
}

static struct error *add_instructions(const struct annotator *annotator,
				      struct annotation *annotation)
{
	struct code_search search = { .annotator = annotator, .annotation = annotation };
	struct error *err = find_code(&search);

	choose_symbols(&search);
	for (size_t i = 0; !err && i < search.symbols.len; i++)
		err = add_symbol(&search, &search.symbols.data[i]);
	if (!err && !(vec_sort_by_key(&annotation->instructions) && add_undecoded(&search)))
		err = error_no_memory();
	table_deinit(&search.declarations);
	vec_free(&search.symbols);
	return err;
}

/* Only a jump within the function keeps its target. */
static void link_jumps(struct annotation *annotation)
{
	vec_for_each(instruction, &annotation->instructions) {
		struct annotated_instruction *target =
			instruction_at(annotation, instruction->target);

		if (instruction->target && target && target->address == instruction->target)
			target->is_target = true;
		else
			instruction->target = 0;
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
	struct lookup *lookup = annotation->function.module->lookup;
	const struct source_file *source = NULL;
	struct error *err = annotator->leaves_out_text || !lookup->binary
				    ? NULL
				    : sources_find(&annotator->sources, lookup, next.file, &source);

	if (last && last->file == next.file && next.line - last->line <= LONGEST_GAP)
		first = last->line + 1;
	else if (!err && source)
		err = review_source(lookup, next.file, &source->text, annotator->findings);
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

/* Whether the function is one of the first `count` frames at the location. */
static bool is_among_innermost(const struct annotation *annotation, const struct location *location,
			       size_t count)
{
	for (uint32_t i = 0; location->module == annotation->function.module &&
			     i < min_u64(count, location->description->count);
	     i++) {
		if (location->functions[i] == annotation->function.function)
			return true;
	}
	return false;
}

static void add_stack(const struct profile *profile, struct annotation *annotation,
		      const struct stack *stack)
{
	size_t room = profile->max_frames;
	uint32_t self = self_position(profile, stack).depth;

	for (uint32_t depth = 0; depth < stack->depth && room; depth++) {
		const struct location *location = stack_location(profile, stack, depth);
		bool is_shown = is_among_innermost(annotation, location, room);

		room -= (size_t)min_u64(room, location->description->count);
		if (!is_shown)
			continue;
		add_to_tally(&annotation->tally, stack, depth == self);

		struct annotated_instruction *instruction =
			location->is_inferred
				? NULL
				: instruction_at(annotation, location_address(location));
		if (instruction)
			add_to_tally(&instruction->tally, stack, depth == self);
		add_to_tally(instruction && instruction->line ? &instruction->line->tally
							      : &annotation->without_line,
			     stack, depth == self);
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
	vec_for_each(stack, &annotator->profile->stacks) {
		if ((*stack)->origin->counter == annotator->counter)
			add_stack(annotator->profile, annotation, *stack);
	}
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	vec_free(&annotation->lines);
	vec_free(&annotation->instructions);
	arena_deinit(&annotation->arena);
}
