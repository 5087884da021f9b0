/* pprof's profile.proto, compressed with gzip. */
#define ZLIB_CONST
#include <inttypes.h>
#include <zlib.h>

#include "base/intern.h"
#include "base/numbering.h"
#include "capture/pprof.h"
#include "export/export.h"
#include "render/label.h"
#include "render/utf8.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define FLUSH_SIZE (64 * KIB)

struct exported_function {
	const struct function *function;
	const struct source_frame *frame;
};

struct pprof {
	struct writer *out;
	const struct export_input *input;
	z_stream gzip;
	struct text profile, message, inner; /* being encoded, each inside the one before */
	struct string_pool pool;
	struct numbering strings, locations, mappings;
	struct numbering functions; /* by a hash of each */
	VEC(struct exported_function) function_list;
};

static void append_number(struct text *out, uint32_t field, uint64_t value)
{
	append_varint(out, field << 3 | WIRE_NUMBER);
	append_varint(out, value);
}

/* Empties `contents`. */
static void append_bytes(struct text *out, uint32_t field, struct text *contents)
{
	append_varint(out, field << 3 | WIRE_BYTES);
	append_varint(out, contents->len);
	text_append(out, contents->data, contents->len);
	out->failed |= contents->failed;
	text_clear(contents);
}

static void compress_profile(struct pprof *self, int flush)
{
	uint8_t buffer[FLUSH_SIZE];

	self->gzip.next_in = (const uint8_t *)self->profile.data;
	self->gzip.avail_in = (uInt)self->profile.len;
	do {
		self->gzip.next_out = buffer;
		self->gzip.avail_out = sizeof(buffer);
		deflate(&self->gzip, flush);
		put_bytes(self->out, (const char *)buffer, sizeof(buffer) - self->gzip.avail_out);
	} while (!self->gzip.avail_out);
	text_clear(&self->profile);
}

static void end_message(struct pprof *self, uint32_t field)
{
	append_bytes(&self->profile, field, &self->message);
	if (self->profile.len >= FLUSH_SIZE)
		compress_profile(self, Z_NO_FLUSH);
}

static uint32_t number_string(struct pprof *self, const char *string)
{
	const char *interned = intern(&self->pool, string ? string : "");

	self->strings.failed |= !interned;
	return interned ? number_pointer(&self->strings, interned) : 0;
}

static void write_type(struct pprof *self, uint32_t field, const char *name, const char *unit)
{
	append_number(&self->message, VALUE_TYPE_NAME, number_string(self, name));
	append_number(&self->message, VALUE_TYPE_UNIT, number_string(self, unit));
	end_message(self, field);
}

/* Pyroscope and Parca know CPU time by the name "cpu". */
static void write_types(struct pprof *self)
{
	const struct counter *counter = self->input->counter;
	struct cost total = self->input->profile->totals.data[counter->index];
	const char *name = counter->counts_time && !counter->is_synthetic ? "cpu" : counter->name;
	const char *unit = counter->counts_time ? "nanoseconds"
			   : counter->unit	? counter->unit
						: "count";

	write_type(self, PROFILE_SAMPLE_TYPE, "samples", "count");
	write_type(self, PROFILE_SAMPLE_TYPE, name, unit);
	write_type(self, PROFILE_PERIOD_TYPE, name, unit);
	append_number(&self->profile, PROFILE_PERIOD, total.period / max_u64(total.samples, 1));
	append_number(&self->profile, PROFILE_DEFAULT_TYPE,
		      number_string(self, self->input->weight == WEIGHT_PERIOD ? name : "samples"));
}

static void write_comment(struct pprof *self)
{
	append_number(&self->profile, PROFILE_COMMENT,
		      number_string(self, text_string(&self->inner)));
	text_clear(&self->inner);
}

static void write_recording(struct pprof *self)
{
	const struct profile *profile = self->input->profile;

	append_number(&self->profile, PROFILE_TIME, min_u64(profile->started_at, INT64_MAX));
	append_number(&self->profile, PROFILE_DURATION, min_u64(profile->duration, INT64_MAX));
	text_printf(&self->inner, PPROF_EVENT_COMMENT "%s", self->input->counter->name);
	write_comment(self);
	if (!profile->lost)
		return;
	text_printf(&self->inner, PPROF_LOST_COMMENT "%" PRIu64, profile->lost);
	write_comment(self);
}

static void append_label(struct pprof *self, const char *key, uint32_t field, uint64_t value)
{
	append_number(&self->inner, LABEL_KEY, number_string(self, key));
	append_number(&self->inner, field, value);
	/* pprof would drop a 0 that has no unit. It takes the key for the unit of the others. */
	if (field == LABEL_NUMBER && !value)
		append_number(&self->inner, LABEL_UNIT, number_string(self, key));
	append_bytes(&self->message, SAMPLE_LABEL, &self->inner);
}

static void write_sample(struct pprof *self, const struct stack *stack)
{
	const struct origin *origin = stack->origin;
	const struct profile *profile = self->input->profile;

	for (size_t i = 0, shown = 0; i < stack->depth && shown < profile->max_frames; i++) {
		const struct location *location = stack_location(profile, stack, (uint32_t)i);

		append_varint(&self->inner, 1 + number_pointer(&self->locations, location));
		shown += location->description->count;
	}
	append_bytes(&self->message, SAMPLE_LOCATIONS, &self->inner);
	append_varint(&self->inner, min_u64(stack->cost.samples, INT64_MAX));
	append_varint(&self->inner, min_u64(stack->cost.period, INT64_MAX));
	append_bytes(&self->message, SAMPLE_VALUES, &self->inner);
	append_label(self, "comm", LABEL_STRING, number_string(self, origin->comm));
	append_label(self, "pid", LABEL_NUMBER, (uint64_t)(int64_t)origin->pid);
	append_label(self, "tid", LABEL_NUMBER, (uint64_t)(int64_t)origin->tid);
	if (origin->host)
		append_label(self, "host", LABEL_STRING, number_string(self, origin->host));
	if (stack->state)
		append_label(self, "state", LABEL_STRING,
			     number_string(self, thread_state_name(stack->state)));
	append_label(self, "stack", LABEL_STRING,
		     number_string(self, stop_reason_name(stack->starts_at_match ? STOP_NOT_STATED
										 : stack->stop)));
	end_message(self, PROFILE_SAMPLE);
}

/* A file stands where it was first mapped. Other code goes by its own addresses. */
static uint64_t bias_of(const struct module *module)
{
	const struct code_identity *identity = &module->identity;

	return identity->kind == CODE_FILE || identity->kind == CODE_VDSO
		       ? subtract_saturating(identity->range.start, identity->range.file_offset)
		       : 0;
}

static uint32_t number_function(struct pprof *self, struct exported_function exported)
{
	const struct source_frame *frame = exported.frame;
	uint32_t number =
		number_pair(&self->functions,
			    hash_mix((uintptr_t)exported.function->label, (uintptr_t)frame->file),
			    hash_mix((uintptr_t)frame->function, (uintptr_t)frame->declaration));

	if (number == self->function_list.len && !vec_push(&self->function_list, exported))
		self->functions.failed = true;
	return number;
}

static void write_location(struct pprof *self, size_t number)
{
	const struct location *location = numbered_pointer(&self->locations, number);
	const struct description *description = location->description;

	append_number(&self->message, LOCATION_ID, number + 1);
	append_number(&self->message, LOCATION_MAPPING,
		      1 + number_pointer(&self->mappings, location->module));
	append_number(&self->message, LOCATION_ADDRESS,
		      bias_of(location->module) + location->offset);
	for (uint32_t i = 0; i < description->count; i++) {
		const struct source_frame *frame = &description->frames[i];

		append_number(&self->inner, LINE_FUNCTION,
			      1 + number_function(self, (struct exported_function){
								location->functions[i], frame }));
		append_number(&self->inner, LINE_NUMBER, frame->line);
		append_bytes(&self->message, LOCATION_LINE, &self->inner);
	}
	if (description->has_address && !description->frames[0].function) {
		append_number(&self->inner, OWN_LINK_ADDRESS, description->address);
		append_bytes(&self->message, PPROF_OWN_FIELD, &self->inner);
	}
	end_message(self, PROFILE_LOCATION);
}

/* The offsets of the locations in a module. */
struct extent {
	uint64_t first, last;
	bool is_set;
};

/* pprof finds the segment by the offset and the size, so the mapping grows only if it must. */
static void write_mapping(struct pprof *self, size_t number, struct extent used)
{
	const struct module *module = numbered_pointer(&self->mappings, number);
	const struct code_identity *identity = &module->identity;
	uint64_t bias = bias_of(module), start = identity->range.start;
	char hex[BUILD_ID_HEX_SIZE];

	if (used.is_set)
		start = min_u64(start, bias + used.first / SMALLEST_PAGE * SMALLEST_PAGE);
	append_number(&self->message, MAPPING_ID, number + 1);
	append_number(&self->message, MAPPING_START, start);
	append_number(&self->message, MAPPING_LIMIT,
		      max_u64(identity->range.end, add_saturating(bias + used.last, 1)));
	append_number(&self->message, MAPPING_OFFSET,
		      identity->kind == CODE_MODULE ? 0 : start - bias);
	/* It relocates a kernel by the symbol that follows the name. */
	text_printf(&self->inner, "%s%s", identity->path,
		    module->anchor && start == identity->range.start ? module->anchor : "");
	append_number(&self->message, MAPPING_PATH, number_string(self, text_string(&self->inner)));
	text_clear(&self->inner);
	append_number(&self->message, MAPPING_BUILD_ID,
		      number_string(self, build_id_hex(&module->build_id, hex)));
	for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		append_number(&self->message, field, true); /* so that nobody names it again */
	append_number(&self->inner, OWN_KIND, identity->kind);
	append_number(&self->inner, OWN_IS_WINDOWS, module->is_windows);
	append_bytes(&self->message, PPROF_OWN_FIELD, &self->inner);
	end_message(self, PROFILE_MAPPING);
}

static void write_mappings(struct pprof *self)
{
	struct extent *extents = calloc(self->mappings.pairs.len + 1, sizeof(*extents));

	self->profile.failed |= !extents || self->mappings.failed;
	for (size_t i = 0; !self->profile.failed && i < self->locations.pairs.len; i++) {
		const struct location *location = numbered_pointer(&self->locations, i);
		struct extent *used = &extents[number_pointer(&self->mappings, location->module)];

		*used = (struct extent){ used->is_set ? min_u64(used->first, location->offset)
						      : location->offset,
					 max_u64(used->last, location->offset), true };
	}
	for (size_t i = 0; extents && i < self->mappings.pairs.len; i++)
		write_mapping(self, i, extents[i]);
	free(extents);
}

/* Nothing for NULL. */
static void append_own_string(struct pprof *self, uint32_t field, const char *string)
{
	if (!string)
		return;
	append_varint(&self->inner, field << 3 | WIRE_BYTES);
	append_varint(&self->inner, strlen(string));
	text_puts(&self->inner, string);
}

/* One of several candidates has no declaration of its own, so its label stands for it. */
static void append_declaration(struct pprof *self, const struct exported_function *exported)
{
	const struct source_frame *frame = exported->frame;
	struct declaration declaration = declaration_of(frame);

	if (!frame->candidates) {
		append_own_string(self, OWN_NAME,
				  declaration.name == exported->function->label ? NULL
										: declaration.name);
		append_own_string(self, OWN_SYMBOL,
				  frame->function == declaration.name ? NULL : frame->function);
		append_own_string(self, OWN_PARAMETERS, declaration.parameters);
		append_own_string(self, OWN_FILE, declaration.file);
		append_number(&self->inner, OWN_ADDRESS, declaration.address);
		if (declaration.is_clone)
			append_number(&self->inner, OWN_IS_CLONE, true);
		if (!frame->function)
			append_number(&self->inner, OWN_HAS_NO_NAME, true);
	}
	append_bytes(&self->message, PPROF_OWN_FIELD, &self->inner);
}

static void write_function(struct pprof *self, size_t number)
{
	const struct exported_function *exported = &self->function_list.data[number];
	const struct source_frame *frame = exported->frame;
	struct declaration declaration = declaration_of(frame);

	append_number(&self->message, FUNCTION_ID, number + 1);
	append_number(&self->message, FUNCTION_NAME,
		      number_string(self, exported->function->label));
	text_printf(&self->inner, "%s%s",
		    frame->function ? frame->function : exported->function->label,
		    declaration.parameters ? declaration.parameters : "");
	/* pprof shortens a name that equals this, as it takes it to be fresh from a demangler. */
	if (text_string(&self->inner) && (!equals(self->inner.data, exported->function->label) ||
					  !strpbrk(self->inner.data, "<[(")))
		append_number(&self->message, FUNCTION_SYSTEM_NAME,
			      number_string(self, self->inner.data));
	text_clear(&self->inner);
	append_number(&self->message, FUNCTION_FILE, number_string(self, frame->file));
	append_number(&self->message, FUNCTION_START_LINE,
		      declaration.line ? declaration.line : declaration.start_line);
	append_declaration(self, exported);
	end_message(self, PROFILE_FUNCTION);
}

static void write_tables(struct pprof *self)
{
	for (size_t i = 0; i < self->locations.pairs.len; i++)
		write_location(self, i);
	write_mappings(self);
	for (size_t i = 0; i < self->function_list.len; i++)
		write_function(self, i);
	for (size_t i = 0; i < self->strings.pairs.len; i++) {
		append_safe(&self->message, numbered_pointer(&self->strings, i));
		end_message(self, PROFILE_STRING);
	}
}

/* The outermost in the stack, or NULL. */
static const struct module *program_of(const struct profile *profile, const struct stack *stack)
{
	for (uint32_t depth = stack->depth; depth--;) {
		if (stack_location(profile, stack, depth)->module->is_program)
			return stack_location(profile, stack, depth)->module;
	}
	return NULL;
}

/*
 * pprof takes the first mapping for the program. That is the
 * costliest, and not a shell that ran it.
 */
static void put_program_first(struct pprof *self)
{
	const struct profile *profile = self->input->profile;
	uint64_t *costs = calloc(profile->modules.len + 1, sizeof(*costs));
	const struct module *best = NULL;

	self->profile.failed |= !costs;
	for (size_t i = 0; costs && i < profile->stacks.len; i++) {
		const struct stack *stack = profile->stacks.data[i];
		const struct module *program = stack->origin->counter == self->input->counter->index
						       ? program_of(profile, stack)
						       : NULL;

		if (!program)
			continue;
		costs[program->index] = add_saturating(costs[program->index], stack->cost.samples);
		best = !best || costs[program->index] > costs[best->index] ? program : best;
	}
	if (best)
		number_pointer(&self->mappings, best);
	free(costs);
}

struct error *write_pprof(struct writer *out, const struct export_input *input)
{
	struct pprof self = { .out = out, .input = input };

	if (deflateInit2(&self.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
			 MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
		return error_no_memory();
	string_pool_init(&self.pool);
	number_string(&self, "");
	put_program_first(&self);
	write_types(&self);
	write_recording(&self);
	vec_for_each(stack, &input->profile->stacks) {
		if ((*stack)->origin->counter == input->counter->index)
			write_sample(&self, *stack);
	}
	write_tables(&self);
	compress_profile(&self, Z_FINISH);
	deflateEnd(&self.gzip);

	struct text *texts[] = { &self.profile, &self.message, &self.inner };
	struct numbering *numberings[] = { &self.strings, &self.locations, &self.mappings,
					   &self.functions };
	bool allocated = true;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		allocated &= !texts[i]->failed;
		text_deinit(texts[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(numberings); i++)
		allocated &= numbering_deinit(numberings[i]);
	vec_free(&self.function_list);
	string_pool_deinit(&self.pool);
	return error_unless_allocated(allocated);
}
