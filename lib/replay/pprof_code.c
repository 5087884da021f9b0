#include "replay/pprof_code.h"

#include "debuginfo/demangle.h"

#define UNKNOWN_PATH "[unknown]"

void pprof_code_deinit(struct pprof_code *self)
{
	error_free(self->fault);
	table_deinit(&self->modules);
	table_deinit(&self->locations);
	vec_free(&self->frames);
}

bool pprof_check(struct pprof_code *self, struct error *err)
{
	if (self->fault)
		error_free(err);
	else
		self->fault = err;
	return !self->fault;
}

static bool is_allocated(struct pprof_code *self, bool allocated)
{
	return pprof_check(self, error_unless_allocated(allocated)) && allocated;
}

static const char *intern_span(struct pprof_code *self, struct span bytes)
{
	size_t length = bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0;
	const char *string =
		length ? intern_bytes(self->naming.strings, (const char *)bytes.data, length)
		       : NULL;

	is_allocated(self, string || !length);
	return string;
}

const char *pprof_string(struct pprof_code *self, uint64_t number)
{
	if (number < self->index->strings.len)
		return intern_span(self, self->index->strings.data[number]);
	pprof_check(self, pprof_damage("it refers to a string that it does not have"));
	return NULL;
}

static const char *own_string(struct pprof_code *self, struct proto_field field)
{
	return intern_span(self, cursor_rest(&field.bytes));
}

static struct pprof_message read_message(struct pprof_code *self, const struct cursor *stored)
{
	struct pprof_message message = { 0 };

	if (!stored)
		pprof_check(
			self,
			pprof_damage("it refers to a location or function that it does not have"));
	else if (!read_pprof_message(*stored, &message))
		pprof_check(self, pprof_damage("a message is malformed"));
	return message;
}

static enum code_kind kind_by_path(const char *path)
{
	if (starts_with(path, KERNEL_PATH))
		return CODE_KERNEL;
	if (ends_with(path, ".ko") || strstr(path, ".ko."))
		return CODE_MODULE;
	return equals(path, "[vdso]") ? CODE_VDSO : path[0] == '[' ? CODE_FILELESS : CODE_FILE;
}

static void add_module(struct pprof_code *self, const struct pprof_message *mapping)
{
	const struct proto_field *fields = mapping->fields;
	struct pprof_message own = read_message(self, &fields[0].bytes);
	const char *path = pprof_string(self, fields[MAPPING_PATH].number),
		   *id = pprof_string(self, fields[MAPPING_BUILD_ID].number);
	struct module module = { .build_id = build_id_from_hex(id ? id : "", id ? strlen(id) : 0),
				 .has_file = id,
				 .is_windows = own.fields[OWN_IS_WINDOWS].number,
				 .is_program = !self->modules.count };
	struct code_identity *identity = &module.identity;
	const struct module *added = NULL;

	path = path ? path : UNKNOWN_PATH;
	identity->kind = own.fields[OWN_KIND].id && own.fields[OWN_KIND].number <= CODE_FILELESS
				 ? (enum code_kind)own.fields[OWN_KIND].number
				 : kind_by_path(path);
	if (starts_with(path, KERNEL_PATH)) {
		module.anchor = path + strlen(KERNEL_PATH);
		path = KERNEL_PATH;
	}
	identity->path = intern(self->naming.strings, path);
	identity->range = (struct mapped_range){ .start = fields[MAPPING_START].number,
						 .end = fields[MAPPING_LIMIT].number,
						 .file_offset = fields[MAPPING_OFFSET].number };
	module.name = intern(self->naming.strings, dso_name_of(path));
	module.build = hash_u64((uintptr_t)(id ? id : identity->path));
	if (table_get(&self->modules, fields[MAPPING_ID].number))
		pprof_check(self, pprof_damage("a mapping has no id of its own"));
	else if (is_allocated(self, identity->path && module.name) &&
		 pprof_check(self, profile_builder_add_module(self->builder, module, &added)))
		is_allocated(self, table_put(&self->modules, fields[MAPPING_ID].number,
					     (void *)(uintptr_t)added));
}

void pprof_add_modules(struct pprof_code *self)
{
	for (size_t i = 0; !self->fault && i < self->index->mappings.len; i++) {
		struct pprof_message mapping = read_message(self, &self->index->mappings.data[i]);

		add_module(self, &mapping);
	}
	if (!self->fault)
		add_module(self, &(struct pprof_message){ 0 });
}

/* A producer that leaves the demangling to pprof gives the symbol as both names. */
static void name_foreign_function(struct pprof_code *self, const struct proto_field *fields,
				  struct source_frame *frame, struct declaration *declaration)
{
	const char *symbol = pprof_string(self, fields[FUNCTION_SYSTEM_NAME].number);

	if (symbol && is_mangled(symbol) &&
	    (!frame->function || frame->function == symbol || !self->naming.demangle)) {
		frame->function = display_name(&self->naming, symbol, SCHEME_BY_PREFIX, "");
		is_allocated(self,
			     frame->function && demangle_parameters(&self->naming, symbol,
								    &declaration->parameters));
	}
	frame->function = frame->function ? frame->function : symbol;
	declaration->name = frame->function;
}

/* Names that are left out are those of the plain field. */
static void name_own_function(struct pprof_code *self, const struct proto_field *own,
			      struct source_frame *frame, struct declaration *declaration)
{
	const char *name = own_string(self, own[OWN_NAME]),
		   *symbol = own_string(self, own[OWN_SYMBOL]);

	declaration->name = own[OWN_HAS_NO_NAME].number ? NULL : name ? name : frame->function;
	declaration->parameters = own_string(self, own[OWN_PARAMETERS]);
	declaration->file = own_string(self, own[OWN_FILE]);
	declaration->address = own[OWN_ADDRESS].number;
	declaration->is_clone = own[OWN_IS_CLONE].number != 0;
	frame->function = symbol && declaration->name ? symbol : declaration->name;
}

static struct source_frame frame_of(struct pprof_code *self, const struct cursor *stored)
{
	struct pprof_message line = read_message(self, stored);
	uint64_t id = line.fields[LINE_FUNCTION].number;

	if (!id)
		return (struct source_frame){ .inlined = true };

	struct pprof_message function = read_message(self, table_get(&self->index->functions, id));
	struct source_frame frame = { .function = pprof_string(
					      self, function.fields[FUNCTION_NAME].number),
				      .inlined = true };
	struct pprof_message own = read_message(self, &function.fields[0].bytes);
	struct declaration declaration = { 0 };

	if (self->naming.lines &&
	    (frame.file = pprof_string(self, function.fields[FUNCTION_FILE].number)))
		frame.line = (uint32_t)line.fields[LINE_NUMBER].number;
	if (function.fields[0].id)
		name_own_function(self, own.fields, &frame, &declaration);
	else
		name_foreign_function(self, function.fields, &frame, &declaration);
	declaration.start_line =
		declaration.name ? (uint32_t)function.fields[FUNCTION_START_LINE].number : 0;
	if (declaration.file || !function.fields[0].id)
		declaration.line = declaration.start_line;
	frame.declaration = intern_declaration(&self->naming, declaration);
	is_allocated(self, frame.declaration);
	return frame;
}

/* Without inline frames, the function that holds the code has the innermost line. */
static void read_frames(struct pprof_code *self, struct cursor location)
{
	source_stack *frames = &self->frames;

	frames->len = 0;
	for (struct proto_field field; !self->fault && next_field(&location, &field);) {
		if (field.id == LOCATION_LINE && frames->len == PPROF_MAX_DEPTH)
			pprof_check(self,
				    error_new(ERROR_FORMAT,
					      "the pprof profile has over %d frames at one address",
					      PPROF_MAX_DEPTH));
		else if (field.id == LOCATION_LINE)
			is_allocated(self, vec_push(frames, frame_of(self, &field.bytes)));
	}
	if (!frames->len && !is_allocated(self, vec_push(frames, (struct source_frame){ 0 })))
		return;
	vec_last(frames)->inlined = false;
	if (self->naming.inlines)
		return;
	vec_last(frames)->file = frames->data[0].file;
	vec_last(frames)->line = frames->data[0].line;
	frames->data[0] = *vec_last(frames);
	frames->len = 1;
}

static void add_location(struct pprof_code *self, const struct cursor *stored)
{
	struct profile *profile = self->builder->profile;
	struct pprof_message message = read_message(self, stored);
	const struct module *module =
		table_get(&self->modules, message.fields[LOCATION_MAPPING].number);
	struct proto_field link =
		read_message(self, &message.fields[0].bytes).fields[OWN_LINK_ADDRESS];

	if (!module)
		pprof_check(self, pprof_damage("it refers to a mapping that it does not have"));
	else if (stored)
		read_frames(self, *stored);
	if (!module || self->fault)
		return;

	const struct code_identity *identity = &module->identity;
	uint64_t address = message.fields[LOCATION_ADDRESS].number;
	struct description *description =
		arena_alloc(&profile->arena, description_size(self->frames.len));
	if (!is_allocated(self, description))
		return;
	*description = (struct description){ .has_address = link.id,
					     .count = (uint32_t)self->frames.len,
					     .address = link.number };
	memcpy(description->frames, self->frames.data,
	       self->frames.len * sizeof(struct source_frame));
	if ((identity->kind == CODE_FILE || identity->kind == CODE_VDSO) &&
	    address >= identity->range.start)
		address += identity->range.file_offset - identity->range.start;
	is_allocated(self,
		     vec_push(&profile->locations,
			      (struct location){ module, address, .description = description }));
}

uint32_t pprof_location(struct pprof_code *self, uint64_t id)
{
	static const struct cursor nowhere;
	uintptr_t number = (uintptr_t)table_get(&self->locations, id);

	if (number || self->fault)
		return (uint32_t)number - 1;
	add_location(self, id ? table_get(&self->index->locations, id) : &nowhere);
	number = self->builder->profile->locations.len;
	if (!self->fault)
		is_allocated(self, table_put(&self->locations, id, (void *)number));
	return (uint32_t)number - 1;
}
