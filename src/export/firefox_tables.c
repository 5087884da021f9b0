#include "export/firefox_tables.h"

#include "render/label.h"

#define NO_VALUE (-1)

void firefox_write_constant(struct json *json, const char *key, size_t count, const char *value)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_literal(json, NULL, value);
	json_close(json, ']');
}

void firefox_open_table(struct json *json, const char *key, size_t length,
			const char *const *null_columns)
{
	json_break(json);
	json_open(json, key, '{');
	json_number(json, "length", length);
	for (; *null_columns; null_columns++)
		firefox_write_constant(json, *null_columns, length, "null");
}

uint32_t firefox_number_stack(struct firefox_tables *self, const struct stack *stack)
{
	const struct profile *profile = self->input->profile;
	uint32_t prefix = NO_NUMBER;
	bool allocated = true;

	self->path.len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct location *location = stack_location(profile, stack, depth);

		for (uint32_t level = 0;
		     level < location->description->count && self->path.len < profile->max_frames;
		     level++)
			allocated &= vec_push(&self->path,
					      (struct numbered){ (uintptr_t)location, level });
	}
	if (!allocated || (stack_is_cut(stack) && !vec_push(&self->path, (struct numbered){ 0 })))
		writer_fail(self->json->out);
	for (size_t i = self->path.len; i--;)
		prefix = number_pair(&self->stacks, prefix,
				     number_pair(&self->frames, self->path.data[i].first,
						 self->path.data[i].second));
	return prefix;
}

/* All members are NULL for the mark of a cut stack. */
struct firefox_frame {
	const struct location *location;
	const struct source_frame *source;
	const struct place *place;
};

static struct firefox_frame frame_at(const struct firefox_tables *self, size_t number)
{
	const struct places *places = self->input->places;
	const struct location *location = numbered_pointer(&self->frames, number);
	size_t level = self->frames.pairs.data[number].second;

	if (!location)
		return (struct firefox_frame){ 0 };
	return (struct firefox_frame){
		location, &location->description->frames[level],
		places->frames
			.data[places->starts[location - places->profile->locations.data] + level]
	};
}

/* The value of a column in one row; NO_VALUE for none. */
typedef int64_t cell_fn(struct firefox_tables *self, size_t row);

/* `none` is what stands for NO_VALUE there. */
static void write_column(struct firefox_tables *self, const char *key, size_t count, cell_fn *cell,
			 const char *none)
{
	json_open(self->json, key, '[');
	for (size_t row = 0; row < count && !self->json->out->error; row++) {
		int64_t value = cell(self, row);

		if (value == NO_VALUE)
			json_literal(self->json, NULL, none);
		else
			json_number(self->json, NULL, (uint64_t)value);
	}
	json_close(self->json, ']');
}

static int64_t string_cell(struct firefox_tables *self, const char *string)
{
	return string ? (int64_t)number_pointer(&self->strings, string) : NO_VALUE;
}

static int64_t frame_category(struct firefox_tables *self, size_t row)
{
	const struct place *place = frame_at(self, row).place;

	return place ? class_of(place) : CLASS_COUNT - 1;
}

static int64_t stack_prefix(struct firefox_tables *self, size_t row)
{
	uintptr_t prefix = self->stacks.pairs.data[row].first;

	return prefix == NO_NUMBER ? NO_VALUE : (int64_t)prefix;
}

static int64_t stack_frame(struct firefox_tables *self, size_t row)
{
	return (int64_t)self->stacks.pairs.data[row].second;
}

static int64_t stack_category(struct firefox_tables *self, size_t row)
{
	return frame_category(self, self->stacks.pairs.data[row].second);
}

/* From the start of its image, in 31 bits. */
static int64_t frame_address(struct firefox_tables *self, size_t row)
{
	const struct location *location = frame_at(self, row).location;

	if (!location || !location->description->has_address ||
	    is_anonymous_code(location->module->identity.kind))
		return NO_VALUE;

	uint64_t address = location->module->identity.kind == CODE_KERNEL
				   ? location->offset - location->module->identity.range.start
				   : location->description->address - location->module->base;
	return address <= INT32_MAX ? (int64_t)address : NO_VALUE;
}

static int64_t frame_depth(struct firefox_tables *self, size_t row)
{
	struct firefox_frame frame = frame_at(self, row);

	return frame.location ? description_outermost(frame.location->description) - frame.source
			      : 0;
}

static int64_t frame_function(struct firefox_tables *self, size_t row)
{
	uint32_t number = number_pointer(&self->functions, frame_at(self, row).place);

	if (self->functions.failed ||
	    (number == self->first_frames.len && !vec_push(&self->first_frames, row)))
		writer_fail(self->json->out);
	return number;
}

static struct firefox_frame first_frame_of(const struct firefox_tables *self, size_t function)
{
	return frame_at(self, self->first_frames.data[function]);
}

/* A function has one file there, so a line of any other is left out. */
static int64_t frame_line(struct firefox_tables *self, size_t row)
{
	const struct source_frame *source = frame_at(self, row).source;
	const struct source_frame *first =
		first_frame_of(self, (size_t)frame_function(self, row)).source;

	return source && first && source->line && source->file == first->file
		       ? (int64_t)source->line
		       : NO_VALUE;
}

static int64_t frame_symbol(struct firefox_tables *self, size_t row)
{
	const struct location *location = frame_at(self, row).location;
	int64_t address = frame_address(self, row);

	if (!location || address == NO_VALUE ||
	    !description_outermost(location->description)->function ||
	    location->description->symbol_offset > (uint64_t)address)
		return NO_VALUE;

	uint32_t number =
		number_pair(&self->symbols, (uintptr_t)location->module,
			    (uintptr_t)((uint64_t)address - location->description->symbol_offset));
	if (number == self->symbol_frames.len && !vec_push(&self->symbol_frames, row))
		writer_fail(self->json->out);
	return number;
}

static int64_t function_name(struct firefox_tables *self, size_t row)
{
	const struct place *place = first_frame_of(self, row).place;

	return string_cell(self, place ? place->function->label : CUT_LABEL);
}

static int64_t function_file(struct firefox_tables *self, size_t row)
{
	const struct source_frame *source = first_frame_of(self, row).source;

	return string_cell(self, source ? source->file : NULL);
}

static int64_t function_resource(struct firefox_tables *self, size_t row)
{
	const struct location *location = first_frame_of(self, row).location;

	return location ? (int64_t)number_pointer(&self->resources, location->module) : NO_VALUE;
}

static int64_t resource_name(struct firefox_tables *self, size_t row)
{
	return string_cell(self,
			   ((const struct module *)numbered_pointer(&self->resources, row))->name);
}

static int64_t resource_library(struct firefox_tables *self, size_t row)
{
	return number_pointer(self->libraries, numbered_pointer(&self->resources, row));
}

static int64_t symbol_library(struct firefox_tables *self, size_t row)
{
	return number_pointer(self->libraries, numbered_pointer(&self->symbols, row));
}

static int64_t symbol_address(struct firefox_tables *self, size_t row)
{
	return (int64_t)self->symbols.pairs.data[row].second;
}

static int64_t symbol_name(struct firefox_tables *self, size_t row)
{
	const struct location *location = frame_at(self, self->symbol_frames.data[row]).location;

	return string_cell(self, location ? description_outermost(location->description)->function
					  : NULL);
}

static void write_stacks_and_frames(struct firefox_tables *self)
{
	struct json *json = self->json;
	size_t count = self->stacks.pairs.len;

	firefox_open_table(json, "stackTable", count, STRINGS(NULL));
	firefox_write_constant(json, "subcategory", count, "0");
	write_column(self, "prefix", count, stack_prefix, "null");
	write_column(self, "frame", count, stack_frame, NULL);
	write_column(self, "category", count, stack_category, NULL);
	json_close(json, '}');

	count = self->frames.pairs.len;
	firefox_open_table(json, "frameTable", count, STRINGS("implementation", "column"));
	firefox_write_constant(json, "subcategory", count, "0");
	firefox_write_constant(json, "innerWindowID", count, "0");
	write_column(self, "func", count, frame_function, NULL);
	write_column(self, "category", count, frame_category, NULL);
	write_column(self, "address", count, frame_address, "-1");
	write_column(self, "inlineDepth", count, frame_depth, NULL);
	write_column(self, "line", count, frame_line, "null");
	write_column(self, "nativeSymbol", count, frame_symbol, "null");
	json_close(json, '}');
}

static void write_functions(struct firefox_tables *self)
{
	struct json *json = self->json;
	size_t count = self->first_frames.len;

	firefox_open_table(json, "funcTable", count, STRINGS("lineNumber", "columnNumber"));
	firefox_write_constant(json, "isJS", count, "false");
	firefox_write_constant(json, "relevantForJS", count, "false");
	write_column(self, "name", count, function_name, NULL);
	write_column(self, "fileName", count, function_file, "null");
	write_column(self, "resource", count, function_resource, "-1");
	json_close(json, '}');

	count = self->resources.pairs.len;
	firefox_open_table(json, "resourceTable", count, STRINGS("host"));
	firefox_write_constant(json, "type", count, "1"); /* a library */
	write_column(self, "name", count, resource_name, "null");
	write_column(self, "lib", count, resource_library, NULL);
	json_close(json, '}');

	count = (size_t)min_u64(self->symbols.pairs.len, self->symbol_frames.len);
	firefox_open_table(json, "nativeSymbols", count, STRINGS("functionSize"));
	write_column(self, "libIndex", count, symbol_library, NULL);
	write_column(self, "address", count, symbol_address, "-1");
	write_column(self, "name", count, symbol_name, "null");
	json_close(json, '}');
}

void firefox_write_tables(struct firefox_tables *self)
{
	struct numbering *numberings[] = { &self->stacks,  &self->frames,    &self->functions,
					   &self->symbols, &self->resources, &self->strings };

	if (self->frames.failed)
		writer_fail(self->json->out);
	write_stacks_and_frames(self);
	write_functions(self);
	json_open(self->json, "stringArray", '[');
	for (size_t i = 0; i < self->strings.pairs.len; i++)
		json_string(self->json, NULL, numbered_pointer(&self->strings, i));
	json_close(self->json, ']');
	for (size_t i = 0; i < ARRAY_SIZE(numberings); i++) {
		if (!numbering_deinit(numberings[i]))
			writer_fail(self->json->out);
	}
	vec_free(&self->first_frames);
	vec_free(&self->symbol_frames);
	vec_free(&self->path);
}
