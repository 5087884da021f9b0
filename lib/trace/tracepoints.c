#include "trace/tracepoints.h"

#include "base/table.h"
#include "base/text.h"
#include "base/trial.h"
#include "trace/print_format.h"

struct tracepoints {
	const struct tracing_data *tracing;
	const char *trouble;
	struct error *error; /* why no format can be tried */
	struct tracepoint_data data;
#ifdef HAVE_TRACEEVENT_EVENT_PARSE_H
	struct tep_handle *handle;
	struct trace_seq printed;
	bool has_tried_all, are_all_parsable;
	struct table kinds;   /* by id */
	struct arena arena;   /* for those */
	struct arena strings; /* of one sample */
	uint8_t copy[PRINT_FORMAT_REACH];
#endif
};

const char *tracepoints_trouble(const struct tracepoints *self)
{
	return self->trouble;
}

#ifdef HAVE_TRACEEVENT_EVENT_PARSE_H

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct kind {
	struct tep_event *event; /* NULL if its format is missing or unreadable */
	bool is_printable;
};

static void start(struct tracepoints *self)
{
	tep_set_loglevel(TEP_LOG_NONE);
	self->handle = tep_alloc();
	trace_seq_init(&self->printed);
}

static void stop(struct tracepoints *self)
{
	trace_seq_destroy(&self->printed);
	tep_free(self->handle);
	table_deinit(&self->kinds);
	arena_deinit(&self->arena);
	arena_deinit(&self->strings);
}

struct parsing {
	struct tep_handle *handle;
	const char *system;
	struct text text;
};

static void parse_and_free(void *context)
{
	const struct parsing *parsing = context;

	tep_parse_event(parsing->handle, parsing->text.data, parsing->text.len, parsing->system);
	tep_free(parsing->handle);
}

/* The parser crashes on many a malformed text, and a capture may hold any. */
static bool survives(struct tracepoints *self, void (*work)(void *context), void *context)
{
	bool has_survived = false;

	if (!self->error)
		self->error = run_trial(work, context, &has_survived);
	return has_survived;
}

static bool is_parsable(struct tracepoints *self, struct parsing *parsing)
{
	return text_string(&parsing->text) && survives(self, parse_and_free, parsing);
}

static void parse_all_and_free(void *context)
{
	const struct tracepoints *self = context;

	vec_for_each(format, &self->tracing->formats)
		tep_parse_event(self->handle, format->text, strlen(format->text), format->system);
	tep_free(self->handle);
}

/* One trial usually serves for all. */
static void try_all(struct tracepoints *self)
{
	tep_set_file_bigendian(self->handle,
			       self->tracing->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(self->handle,
				HOST_IS_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(self->handle, self->tracing->long_size == 4 ? 4 : 8);
	self->has_tried_all = true;
	self->are_all_parsable = survives(self, parse_all_and_free, self);
}

static void parse(struct tracepoints *self, const struct tracepoint_format *format,
		  struct kind *kind)
{
	const char *print = strstr(format->text, "\nprint fmt:");
	struct parsing parsing = { self->handle, format->system, { 0 } };

	if (!self->has_tried_all)
		try_all(self);
	text_puts(&parsing.text, format->text);

	bool is_whole = print && (self->are_all_parsable ? !parsing.text.failed
							 : is_parsable(self, &parsing));
	if (!is_whole && !parsing.text.failed) {
		parsing.text.len = print ? (size_t)(print - format->text) : parsing.text.len;
		text_puts(&parsing.text, "\nprint fmt: \"\"\n");
	}
	if (is_whole || is_parsable(self, &parsing))
		tep_parse_event(self->handle, parsing.text.data, parsing.text.len, format->system);
	text_deinit(&parsing.text);
	kind->event = tep_find_event(self->handle, (int)format->id);
	kind->is_printable =
		is_whole && kind->event && !((uint32_t)kind->event->flags & TEP_EVENT_FL_FAILED);
}

static const struct kind *kind_of(struct tracepoints *self, uint64_t id)
{
	struct kind *kind = table_get(&self->kinds, id);

	if (kind)
		return kind;
	kind = arena_new(&self->arena, struct kind);
	if (!kind || !self->handle || !table_put(&self->kinds, id, kind))
		return NULL;
	vec_for_each(format, &self->tracing->formats) {
		if (format->id == id && !kind->event)
			parse(self, format, kind);
	}
	return self->error ? NULL : kind;
}

/* Failed if the field lies outside the sample. */
static struct cursor bytes_of(const struct tep_format_field *field, struct span raw,
			      bool big_endian)
{
	struct cursor rest = cursor_at(raw, (uint32_t)field->offset, big_endian);
	uint64_t size = field->size ? (uint32_t)field->size : rest.left;

	if (field->flags & TEP_FIELD_IS_DYNAMIC) {
		uint32_t place = cursor_u32(&rest);
		uint64_t base = starts_with(field->type, "__rel_loc") ? raw.size - rest.left : 0;

		if (cursor_ok(&rest))
			rest = cursor_at(raw, base + (place & UINT16_MAX), big_endian);
		size = place >> 16;
	}

	struct cursor bytes = cursor_slice(&rest, size);
	return cursor_ok(&rest) ? bytes : rest;
}

static const char *digits_of(struct arena *arena, struct cursor bytes)
{
	char *digits = arena_alloc(arena, 2 * bytes.left + 1);

	for (char *next = digits; next && bytes.left;) {
		uint8_t byte = cursor_u8(&bytes);

		*next++ = "0123456789abcdef"[byte >> 4];
		*next++ = "0123456789abcdef"[byte & 15];
	}
	return digits;
}

static bool add_field(struct tracepoints *self, const struct tep_format_field *format,
		      struct cursor bytes)
{
	struct tracepoint_field field = { .name = format->name, .string = "" };
	size_t size = bytes.left;

	if (format->flags & TEP_FIELD_IS_STRING) {
		field.kind = VALUE_STRING;
		field.string =
			size ? arena_strndup(&self->strings, (const char *)bytes.position, size)
			     : "";
	} else if ((format->flags & (TEP_FIELD_IS_ARRAY | TEP_FIELD_IS_DYNAMIC)) ||
		   !(size == 1 || size == 2 || size == 4 || size == 8)) {
		field.kind = VALUE_BYTES;
		field.string = digits_of(&self->strings, bytes);
	} else {
		field.number = cursor_uint(&bytes, size);
		if ((format->flags & TEP_FIELD_IS_POINTER) ||
		    starts_with(format->name, "__probe_")) {
			field.kind = VALUE_ADDRESS;
		} else if (format->flags & TEP_FIELD_IS_SIGNED) {
			field.kind = VALUE_SIGNED;
			field.number = (field.number ^ BIT(8 * size - 1)) - BIT(8 * size - 1);
		}
	}
	return field.string && vec_push(&self->data.fields, field);
}

static bool print(struct tracepoints *self, const struct kind *kind, struct span raw)
{
	struct tep_record record = { .data = self->copy, .size = (int)raw.size };
	bool is_printable =
		kind->is_printable &&
		print_format_can_be_run(kind->event, cursor_over(raw, self->tracing->big_endian));

	memcpy(self->copy, raw.data, raw.size);
	trace_seq_reset(&self->printed);
	if (is_printable)
		tep_print_event(self->handle, &self->printed, &record, "%s", TEP_PRINT_INFO);
	else
		tep_print_fields(&self->printed, self->copy, record.size, kind->event);
	trace_seq_terminate(&self->printed);
	memset(self->copy, 0, raw.size);
	if (self->printed.state != TRACE_SEQ__GOOD)
		return false;
	self->data.text = self->printed.buffer + (!is_printable && self->printed.len);
	return true;
}

/* libtraceevent goes by the type that the sample itself names. */
static bool is_of_kind(const struct tracepoints *self, struct span raw,
		       const struct tep_event *event)
{
	const struct tep_format_field *type = event->format.common_fields;
	struct cursor cursor = cursor_over(raw, self->tracing->big_endian);

	return type && equals(type->name, "common_type") && !type->offset && type->size == 2 &&
	       cursor_u16(&cursor) == event->id && cursor_ok(&cursor);
}

static bool decode(struct tracepoints *self, const struct counter *counter, struct span raw)
{
	const struct kind *kind = kind_of(self, counter->config);

	if (!kind || !kind->event) {
		self->trouble = "the capture does not describe them";
		return kind;
	}
	arena_deinit(&self->strings);

	bool fits = is_of_kind(self, raw, kind->event);
	for (const struct tep_format_field *field = kind->event->format.fields; fits && field;
	     field = field->next) {
		struct cursor bytes = bytes_of(field, raw, self->tracing->big_endian);

		fits = cursor_ok(&bytes) && !field->name[strspn(field->name, NAME_LETTERS)];
		if (fits && !add_field(self, field, bytes))
			return false;
	}
	if (!fits)
		self->trouble = "they do not fit their description";
	return !fits || print(self, kind, raw);
}

bool tracepoints_list_fields(struct tracepoints *self, const struct counter *counter,
			     field_names *names)
{
	const struct kind *kind = kind_of(self, counter->config);

	for (const struct tep_format_field *field = kind && kind->event ? kind->event->format.fields
									: NULL;
	     field; field = field->next) {
		if (!vec_push(names, field->name))
			return false;
	}
	return kind;
}

#else

static void start(struct tracepoints *self)
{
	(void)self;
}

static void stop(struct tracepoints *self)
{
	(void)self;
}

static bool decode(struct tracepoints *self, const struct counter *counter, struct span raw)
{
	(void)counter, (void)raw;
	self->trouble = "this perfsym was built without libtraceevent";
	return true;
}

bool tracepoints_list_fields(struct tracepoints *self, const struct counter *counter,
			     field_names *names)
{
	(void)names;
	return decode(self, counter, (struct span){ 0 });
}

#endif

struct tracepoints *tracepoints_create(const struct tracing_data *tracing)
{
	struct tracepoints *self = calloc(1, sizeof(*self));

	if (self) {
		self->tracing = tracing;
		start(self);
	}
	return self;
}

void tracepoints_destroy(struct tracepoints *self)
{
	if (!self)
		return;
	stop(self);
	vec_free(&self->data.fields);
	error_free(self->error);
	free(self);
}

const struct tracepoint_data *tracepoints_read(struct tracepoints *self,
					       const struct counter *counter, struct span raw)
{
	self->data.text = NULL;
	self->data.fields.len = 0;
	return !raw.size || decode(self, counter, raw) ? &self->data : NULL;
}

struct error *tracepoints_take_error(struct tracepoints *self)
{
	struct error *err = self->error;

	self->error = NULL;
	return err;
}
