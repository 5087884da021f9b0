/* pprof's profile.proto, compressed with gzip. */
#define ZLIB_CONST
#include <zlib.h>

#include "base/intern.h"
#include "base/numbering.h"
#include "export/export.h"
#include "render/label.h"
#include "render/utf8.h"

#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
#define FLUSH_SIZE (64 * KIB)

/* clang-format off */
enum { WIRE_NUMBER = 0, WIRE_BYTES = 2 };
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
	PROFILE_STRING, PROFILE_PERIOD_TYPE = 11, PROFILE_PERIOD, PROFILE_DEFAULT_TYPE = 14,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING, LABEL_NUMBER };
enum {
	MAPPING_ID = 1, MAPPING_START, MAPPING_LIMIT, MAPPING_OFFSET, MAPPING_PATH, MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES,
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE };
/* clang-format on */

struct pprof {
	struct writer *out;
	const struct export_input *input;
	z_stream gzip;
	struct text profile, message, inner; /* being encoded, each inside the one before */
	struct string_pool pool;
	struct numbering strings, locations, mappings;
	struct numbering functions; /* the numbers of its name and its file */
};

static void append_varint(struct text *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		text_putc(out, (char)(value | 0x80));
	text_putc(out, (char)value);
}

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
	append_number(&self->message, TYPE_NAME, number_string(self, name));
	append_number(&self->message, TYPE_UNIT, number_string(self, unit));
	end_message(self, field);
}

/* Pyroscope and Parca know CPU time by the name "cpu". */
static void write_types(struct pprof *self)
{
	const struct counter *counter = self->input->counter;
	struct cost total = self->input->profile->totals.data[counter->index];
	const char *name = counter->counts_time && !counter->is_synthetic ? "cpu" : counter->name;
	const char *unit = counter->counts_time ? "nanoseconds" : "count";

	write_type(self, PROFILE_SAMPLE_TYPE, "samples", "count");
	write_type(self, PROFILE_SAMPLE_TYPE, name, unit);
	write_type(self, PROFILE_PERIOD_TYPE, name, unit);
	append_number(&self->profile, PROFILE_PERIOD, total.period / max_u64(total.samples, 1));
	append_number(&self->profile, PROFILE_DEFAULT_TYPE,
		      number_string(self, self->input->weight == WEIGHT_PERIOD ? name : "samples"));
}

static void append_label(struct pprof *self, const char *key, uint32_t field, uint64_t value)
{
	append_number(&self->inner, LABEL_KEY, number_string(self, key));
	append_number(&self->inner, field, value);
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
	append_varint(&self->inner, stack->cost.samples);
	append_varint(&self->inner, min_u64(stack->cost.period, INT64_MAX));
	append_bytes(&self->message, SAMPLE_VALUES, &self->inner);
	append_label(self, "comm", LABEL_STRING, number_string(self, origin->comm));
	append_label(self, "pid", LABEL_NUMBER, (uint64_t)(int64_t)origin->pid);
	append_label(self, "tid", LABEL_NUMBER, (uint64_t)(int64_t)origin->tid);
	if (origin->host)
		append_label(self, "host", LABEL_STRING, number_string(self, origin->host));
	end_message(self, PROFILE_SAMPLE);
}

/*
 * A file stands where it was first mapped, from its start on.
 * Other code goes by its own addresses.
 */
static uint64_t base_of(const struct module *module)
{
	const struct code_identity *identity = &module->identity;

	return identity->kind == CODE_FILE || identity->kind == CODE_VDSO
		       ? identity->range.start -
				 min_u64(identity->range.start, identity->range.file_offset)
		       : 0;
}

static void write_location(struct pprof *self, size_t number)
{
	const struct location *location = numbered_pointer(&self->locations, number);
	const struct description *description = location->description;

	append_number(&self->message, LOCATION_ID, number + 1);
	append_number(&self->message, LOCATION_MAPPING,
		      1 + number_pointer(&self->mappings, location->module));
	append_number(&self->message, LOCATION_ADDRESS,
		      base_of(location->module) + location->offset);
	for (uint32_t i = 0; i < description->count; i++) {
		const struct source_frame *frame = &description->frames[i];
		uint32_t name = number_string(self, location->functions[i]->label);

		append_number(
			&self->inner, LINE_FUNCTION,
			1 + number_pair(&self->functions, name, number_string(self, frame->file)));
		append_number(&self->inner, LINE_NUMBER, frame->line);
		append_bytes(&self->message, LOCATION_LINE, &self->inner);
	}
	end_message(self, PROFILE_LOCATION);
}

static void write_mapping(struct pprof *self, size_t number, uint64_t last_offset)
{
	const struct module *module = numbered_pointer(&self->mappings, number);
	char hex[BUILD_ID_HEX_SIZE];

	append_number(&self->message, MAPPING_ID, number + 1);
	append_number(&self->message, MAPPING_START, base_of(module));
	append_number(&self->message, MAPPING_LIMIT,
		      max_u64(module->identity.range.end,
			      add_saturating(base_of(module) + last_offset, 1)));
	append_number(&self->message, MAPPING_PATH, number_string(self, module->identity.path));
	append_number(&self->message, MAPPING_BUILD_ID,
		      number_string(self, build_id_hex(&module->build_id, hex)));
	for (uint32_t field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINES; field++)
		append_number(&self->message, field, true); /* so that nobody names it again */
	end_message(self, PROFILE_MAPPING);
}

static void write_mappings(struct pprof *self)
{
	uint64_t *last_offsets = calloc(self->mappings.pairs.len + 1, sizeof(uint64_t));

	self->profile.failed |= !last_offsets || self->mappings.failed;
	for (size_t i = 0; !self->profile.failed && i < self->locations.pairs.len; i++) {
		const struct location *location = numbered_pointer(&self->locations, i);
		uint64_t *last = &last_offsets[number_pointer(&self->mappings, location->module)];

		*last = max_u64(*last, location->offset);
	}
	for (size_t i = 0; last_offsets && i < self->mappings.pairs.len; i++)
		write_mapping(self, i, last_offsets[i]);
	free(last_offsets);
}

static void write_tables(struct pprof *self)
{
	for (size_t i = 0; i < self->locations.pairs.len; i++)
		write_location(self, i);
	write_mappings(self);
	vec_for_each(function, &self->functions.pairs) {
		append_number(&self->message, FUNCTION_ID,
			      (size_t)(function - self->functions.pairs.data) + 1);
		append_number(&self->message, FUNCTION_NAME, function->first);
		append_number(&self->message, FUNCTION_FILE, function->second);
		end_message(self, PROFILE_FUNCTION);
	}
	for (size_t i = 0; i < self->strings.pairs.len; i++) {
		append_safe(&self->message, numbered_pointer(&self->strings, i));
		end_message(self, PROFILE_STRING);
	}
}

/* pprof takes the first mapping for the program. */
static void put_program_first(struct pprof *self)
{
	const struct profile *profile = self->input->profile;

	vec_for_each(stack, &profile->stacks) {
		const struct module *module = stack_location(profile, *stack, 0)->module;

		if (module->identity.kind == CODE_FILE && !strstr(module->name, ".so")) {
			number_pointer(&self->mappings, module);
			return;
		}
	}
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
	string_pool_deinit(&self.pool);
	return error_unless_allocated(allocated);
}
