/*
 * The Firefox Profiler's processed format, version 48, which it upgrades as it loads. Each thread
 * has tables of its own, stored by column.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/numbering.h"
#include "export/threads.h"
#include "render/json.h"
#include "render/label.h"

#define PROCESSED_VERSION 48
#define GECKO_VERSION 24

/* A place is a frame, a function and a string, all under one number. The images' names follow. */
struct firefox {
	struct json json;
	const struct export_input *input;
	struct numbering libraries; /* their paths */
	struct numbering places, resources;
	struct numbering stacks; /* each is its prefix and its place */
	place_stack frames;
};

static void write_constant(struct json *json, const char *key, size_t count, const char *value)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_literal(json, NULL, value);
	json_close(json, ']');
}

static void write_sequence(struct json *json, const char *key, size_t first, size_t count)
{
	json_open(json, key, '[');
	for (size_t i = 0; i < count; i++)
		json_number(json, NULL, first + i);
	json_close(json, ']');
}

static void open_table(struct json *json, const char *key, size_t length,
		       const char *const *null_columns)
{
	json_break(json);
	json_open(json, key, '{');
	json_number(json, "length", length);
	for (; *null_columns; null_columns++)
		write_constant(json, *null_columns, length, "null");
}

static void write_milliseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	char number[32];

	snprintf(number, sizeof(number), "%" PRIu64 ".%06" PRIu64, nanoseconds / 1000000,
		 nanoseconds % 1000000);
	json_literal(json, key, number);
}

static uint32_t number_stack(struct firefox *self, const struct stack *stack)
{
	uint32_t prefix = NO_NUMBER;

	if (!places_of_stack(self->input->places, stack, &self->frames))
		writer_fail(self->json.out);
	for (size_t i = self->frames.len; i--;)
		prefix = number_pair(&self->stacks, prefix,
				     number_pointer(&self->places, self->frames.data[i]));
	return prefix;
}

static void write_samples(struct firefox *self, const struct thread_timeline *thread)
{
	bool by_period = self->input->weight == WEIGHT_PERIOD,
	     is_time = by_period && self->input->counter->counts_time;
	struct json *json = &self->json;

	open_table(json, "samples", thread->len, STRINGS(NULL));
	json_string(json, "weightType", is_time ? "tracing-ms" : "samples");
	json_open(json, "stack", '[');
	vec_for_each(entry, thread)
		json_number(json, NULL, number_stack(self, entry->moment->stack));
	json_close(json, ']');
	json_open(json, "time", '[');
	vec_for_each(entry, thread)
		write_milliseconds(json, NULL, entry->moment->time);
	json_close(json, ']');
	json_open(json, "weight", '[');
	vec_for_each(entry, thread)
		(is_time ? write_milliseconds : json_number)(json, NULL,
							     by_period ? entry->moment->period : 1);
	json_close(json, ']');
	json_close(json, '}');
}

static void write_stacks(struct firefox *self)
{
	struct json *json = &self->json;

	open_table(json, "stackTable", self->stacks.pairs.len, STRINGS(NULL));
	write_constant(json, "subcategory", self->stacks.pairs.len, "0");
	json_open(json, "prefix", '[');
	vec_for_each(stack, &self->stacks.pairs)
		json_id(json, NULL, (int32_t)stack->first);
	json_close(json, ']');
	json_open(json, "frame", '[');
	vec_for_each(stack, &self->stacks.pairs)
		json_number(json, NULL, stack->second);
	json_close(json, ']');
	json_open(json, "category", '[');
	vec_for_each(stack, &self->stacks.pairs)
		json_number(json, NULL,
			    self->places.failed
				    ? 0
				    : class_of(numbered_pointer(&self->places, stack->second)));
	json_close(json, ']');
	json_close(json, '}');
}

static void write_places(struct firefox *self)
{
	struct json *json = &self->json;
	size_t count = self->places.pairs.len;

	open_table(json, "frameTable", count,
		   STRINGS("nativeSymbol", "implementation", "line", "column"));
	write_constant(json, "address", count, "-1");
	write_constant(json, "inlineDepth", count, "0");
	write_constant(json, "subcategory", count, "0");
	write_constant(json, "innerWindowID", count, "0");
	write_sequence(json, "func", 0, count);
	json_open(json, "category", '[');
	for (size_t i = 0; i < count; i++)
		json_number(json, NULL, class_of(numbered_pointer(&self->places, i)));
	json_close(json, ']');
	json_close(json, '}');

	open_table(json, "funcTable", count, STRINGS("fileName", "lineNumber", "columnNumber"));
	write_constant(json, "isJS", count, "false");
	write_constant(json, "relevantForJS", count, "false");
	write_sequence(json, "name", 0, count);
	json_open(json, "resource", '[');
	for (size_t i = 0; i < count; i++)
		json_number(
			json, NULL,
			number_pointer(
				&self->resources,
				((const struct place *)numbered_pointer(&self->places, i))->dso));
	json_close(json, ']');
	json_close(json, '}');
}

static void write_resources_and_strings(struct firefox *self)
{
	struct json *json = &self->json;
	size_t count = self->resources.pairs.len;

	open_table(json, "resourceTable", count, STRINGS("host"));
	write_constant(json, "type", count, "1"); /* a library */
	write_sequence(json, "name", self->places.pairs.len, count);
	json_open(json, "lib", '[');
	for (size_t i = 0; i < count; i++)
		json_number(
			json, NULL,
			number_pointer(&self->libraries, numbered_pointer(&self->resources, i)));
	json_close(json, ']');
	json_close(json, '}');

	json_open(json, "stringArray", '[');
	for (size_t i = 0; i < self->places.pairs.len; i++) {
		const struct place *place = numbered_pointer(&self->places, i);

		json_string(json, NULL, place->function->label);
	}
	for (size_t i = 0; i < count; i++)
		json_string(json, NULL, dso_name_of(numbered_pointer(&self->resources, i)));
	json_close(json, ']');
}

static void write_thread(struct firefox *self, const struct thread_timeline *thread)
{
	const struct origin *origin = thread->origin;
	struct json *json = &self->json;
	char pid[16];

	snprintf(pid, sizeof(pid), "%" PRId32, origin->pid);
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "name", origin->comm);
	json_string(json, "processName", origin->comm);
	json_string(json, "processType", "default");
	json_string(json, "pid", pid);
	json_number(json, "tid", (uint32_t)origin->tid);
	json_bool(json, "isMainThread", origin->pid == origin->tid);
	json_number(json, "processStartupTime", 0);
	json_null(json, "processShutdownTime");
	write_milliseconds(json, "registerTime", thread->data->moment->time);
	json_null(json, "unregisterTime");
	json_literal(json, "pausedRanges", "[]");
	write_samples(self, thread);
	write_stacks(self);
	write_places(self);
	write_resources_and_strings(self);
	open_table(json, "markers", 0,
		   STRINGS("data", "name", "startTime", "endTime", "phase", "category"));
	json_close(json, '}');
	open_table(json, "nativeSymbols", 0,
		   STRINGS("libIndex", "address", "name", "functionSize"));
	json_close(json, '}');
	json_close(json, '}');
	if (self->places.failed || self->resources.failed || self->stacks.failed)
		writer_fail(json->out);
	numbering_deinit(&self->places);
	numbering_deinit(&self->resources);
	numbering_deinit(&self->stacks);
}

static void write_meta(struct json *json, const struct export_input *input)
{
	static const char *const colors[CLASS_COUNT] = { "yellow", "green", "orange",
							 "purple", "blue",  "grey" };
	struct cost total = input->profile->totals.data[input->counter->index];

	json_open(json, "meta", '{');
	json_number(json, "version", GECKO_VERSION);
	json_number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_string(json, "product", input->title);
	json_string(json, "importedFrom", PACKAGE_STRING);
	write_milliseconds(json, "interval",
			   input->counter->counts_time && total.samples
				   ? total.period / total.samples
				   : 1000000);
	json_number(json, "startTime", 0);
	json_number(json, "processType", 0);
	json_number(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_literal(json, "markerSchema", "[]");
	json_open(json, "categories", '[');
	for (enum code_class code_class = 0; code_class < CLASS_COUNT; code_class++) {
		json_open(json, NULL, '{');
		json_string(json, "name", class_name(code_class));
		json_string(json, "color", colors[code_class]);
		json_literal(json, "subcategories", "[\"Other\"]");
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_libraries(struct json *json, const struct numbering *libraries)
{
	json_open(json, "libs", '[');
	for (size_t i = 0; i < libraries->pairs.len; i++) {
		const char *path = numbered_pointer(libraries, i);

		json_open(json, NULL, '{');
		json_string(json, "name", dso_name_of(path));
		json_string(json, "debugName", dso_name_of(path));
		json_string(json, "path", path);
		json_string(json, "debugPath", path);
		json_string(json, "breakpadId", "");
		json_string(json, "arch", "");
		json_null(json, "codeId");
		json_close(json, '}');
	}
	json_close(json, ']');
}

struct error *write_firefox(struct writer *out, const struct export_input *input)
{
	struct firefox self = { .json.out = out, .input = input };
	thread_moments moments = { 0 };
	struct error *err = sort_by_thread(input, &moments);

	json_open(&self.json, NULL, '{');
	write_meta(&self.json, input);
	json_open(&self.json, "threads", '[');
	for (struct thread_timeline thread = { 0 }; !err && next_thread(&moments, &thread);)
		write_thread(&self, &thread);
	json_close(&self.json, ']');
	write_libraries(&self.json, &self.libraries);
	json_end(&self.json);
	if (!numbering_deinit(&self.libraries))
		writer_fail(out);
	vec_free(&moments);
	vec_free(&self.frames);
	return err;
}
