/*
 * The Firefox Profiler's processed format, version 48, which it upgrades as it loads. Each thread
 * has tables of its own, stored by column.
 */
#include <inttypes.h>
#include <stdio.h>

#include "export/firefox_tables.h"
#include "export/threads.h"
#include "render/label.h"

#define PROCESSED_VERSION 48
#define GECKO_VERSION 24
#define GUID_SIZE 16

static const char marker_schema[] =
	"[{\"name\": \"tracepoint\", \"display\": [\"marker-chart\", \"marker-table\"], \"data\": []}, "
	"{\"name\": \"wait\", \"display\": [\"marker-chart\", \"marker-table\", \"timeline-overview\"], "
	"\"chartLabel\": \"{marker.data.wait}\", \"tableLabel\": \"{marker.data.wait}\", \"data\": ["
	"{\"key\": \"wait\", \"label\": \"In\", \"format\": \"string\", \"searchable\": true}, "
	"{\"key\": \"waker\", \"label\": \"Woken by\", \"format\": \"string\", \"searchable\": true}]}]";

struct process_entry {
	uint32_t rank; /* how many before it have its pid */
	const char *name;
};

struct firefox {
	struct json json;
	const struct export_input *input;
	struct numbering libraries;
	struct table processes, pids; /* by process_key(), and by pid: the latest with that */
	struct arena arena;
	struct firefox_tables tables;
	VEC(const struct moment *) samples, markers; /* of one thread */
};

static void write_milliseconds(struct json *json, const char *key, uint64_t nanoseconds)
{
	char number[32];

	snprintf(number, sizeof(number), "%" PRIu64 ".%06" PRIu64, nanoseconds / 1000000,
		 nanoseconds % 1000000);
	json_literal(json, key, number);
}

static void write_samples(struct firefox *self)
{
	bool by_period = self->input->weight == WEIGHT_PERIOD,
	     is_time = by_period && self->input->counter->counts_time;
	struct json *json = &self->json;

	firefox_open_table(json, "samples", self->samples.len, STRINGS(NULL));
	json_string(json, "weightType", is_time ? "tracing-ms" : "samples");
	json_open(json, "stack", '[');
	vec_for_each(moment, &self->samples)
		json_number(json, NULL, firefox_number_stack(&self->tables, (*moment)->stack));
	json_close(json, ']');
	json_open(json, "time", '[');
	vec_for_each(moment, &self->samples)
		write_milliseconds(json, NULL, (*moment)->time);
	json_close(json, ']');
	json_open(json, "weight", '[');
	vec_for_each(moment, &self->samples)
		(is_time ? write_milliseconds : json_number)(json, NULL,
							     by_period ? (*moment)->period : 1);
	json_close(json, ']');
	json_close(json, '}');
}

static bool is_interval(const struct moment *moment)
{
	return is_wait(moment->stack->state);
}

static const char *marker_name(const struct firefox *self, const struct stack *stack)
{
	return is_wait(stack->state)
		       ? thread_state_name(stack->state)
		       : self->input->profile->counters.data[stack->origin->counter]->name;
}

static void write_marker_data(struct firefox *self, const struct stack *stack)
{
	struct json *json = &self->json;

	json_open(json, NULL, '{');
	json_string(json, "type", is_wait(stack->state) ? "wait" : "tracepoint");
	if (stack->origin->wait)
		json_string(json, "wait", stack->origin->wait);
	if (stack->waker)
		json_string(json, "waker", stack->waker->thread);
	json_open(json, "cause", '{');
	json_number(json, "stack", firefox_number_stack(&self->tables, stack));
	json_close(json, '}');
	json_close(json, '}');
}

/* A wait is an interval, and the sample of a tracepoint an instant. Each has its stack. */
static void write_markers(struct firefox *self)
{
	struct json *json = &self->json;

	firefox_open_table(json, "markers", self->markers.len, STRINGS(NULL));
	firefox_write_constant(json, "category", self->markers.len, "0");
	json_open(json, "phase", '[');
	vec_for_each(moment, &self->markers)
		json_number(json, NULL, is_interval(*moment));
	json_close(json, ']');
	json_open(json, "startTime", '[');
	vec_for_each(moment, &self->markers)
		write_milliseconds(json, NULL, moment_start(*moment));
	json_close(json, ']');
	json_open(json, "endTime", '[');
	vec_for_each(moment, &self->markers) {
		if (is_interval(*moment))
			write_milliseconds(json, NULL, (*moment)->time);
		else
			json_null(json, NULL);
	}
	json_close(json, ']');
	json_open(json, "name", '[');
	vec_for_each(moment, &self->markers)
		json_number(
			json, NULL,
			number_pointer(&self->tables.strings, marker_name(self, (*moment)->stack)));
	json_close(json, ']');
	json_open(json, "data", '[');
	vec_for_each(moment, &self->markers)
		write_marker_data(self, (*moment)->stack);
	json_close(json, ']');
	json_close(json, '}');
}

/* The Profiler keeps one main thread for each pid, so each later program gets a pid of its own. */
static bool list_processes(struct firefox *self, const thread_moments *moments)
{
	for (struct thread_timeline thread = { 0 }; next_thread(moments, &thread);) {
		const struct origin *origin = thread.origin;
		struct process_entry *process = table_get(&self->processes, process_key(origin)),
				     *earlier = table_get(&self->pids, (uint32_t)origin->pid);

		if (!process) {
			table_remove(&self->pids, hash_u64((uint32_t)origin->pid), earlier);
			process = arena_new(&self->arena, struct process_entry);
			if (!process ||
			    !table_put(&self->processes, process_key(origin), process) ||
			    !table_put(&self->pids, (uint32_t)origin->pid, process))
				return false;
			process->rank = earlier ? earlier->rank + 1 : 0;
		}
		if (!process->name || origin->pid == origin->tid)
			process->name = origin->comm;
	}
	return true;
}

static void write_identity(struct firefox *self, const struct origin *origin)
{
	const struct process_entry *process = table_get(&self->processes, process_key(origin));
	struct json *json = &self->json;
	char id[32];

	json_string(json, "name", origin->comm);
	json_string(json, "processName", process->name);
	json_string(json, "processType", "default");
	snprintf(id, sizeof(id), "%" PRId32 "%s%.0" PRIu32, origin->pid, process->rank ? "." : "",
		 process->rank);
	json_string(json, "pid", id);
	snprintf(id, sizeof(id), "%" PRId32 ".%" PRIu32, origin->tid, process->rank);
	if (process->rank)
		json_string(json, "tid", id);
	else
		json_number(json, "tid", (uint32_t)origin->tid);
	json_bool(json, "isMainThread", origin->pid == origin->tid);
}

static void write_thread(struct firefox *self, const struct thread_timeline *thread)
{
	struct json *json = &self->json;

	self->samples.len = self->markers.len = 0;
	vec_for_each(entry, thread) {
		const struct counter *counter =
			self->input->profile->counters.data[entry->moment->stack->origin->counter];

		if ((counter == self->input->counter && !vec_push(&self->samples, entry->moment)) ||
		    ((counter->is_tracepoint || is_interval(entry->moment)) &&
		     !vec_push(&self->markers, entry->moment)))
			writer_fail(json->out);
	}
	json_break(json);
	json_open(json, NULL, '{');
	write_identity(self, thread->origin);
	json_number(json, "processStartupTime", 0);
	json_null(json, "processShutdownTime");
	write_milliseconds(json, "registerTime", moment_start(thread->data->moment));
	json_null(json, "unregisterTime");
	json_literal(json, "pausedRanges", "[]");
	write_samples(self);
	write_markers(self);
	firefox_write_tables(&self->tables);
	json_close(json, '}');
}

static void write_meta(struct json *json, const struct export_input *input)
{
	static const char *const colors[CLASS_COUNT] = { "yellow", "green", "orange",
							 "purple", "blue",  "grey" };
	struct cost total = input->profile->totals.data[input->counter->index];
	uint64_t interval = input->counter->counts_time && total.samples
				    ? total.period / total.samples
				    : 1000000,
		 last_time = 0;

	vec_for_each(moment, &input->profile->timeline)
		last_time = max_u64(last_time, moment->time);
	json_open(json, "meta", '{');
	json_number(json, "version", GECKO_VERSION);
	json_number(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	json_string(json, "product", input->title);
	json_string(json, "importedFrom", PACKAGE_STRING);
	write_milliseconds(json, "interval", interval);
	json_number(json, "startTime", 0);
	json_number(json, "profilingStartTime", 0);
	write_milliseconds(json, "profilingEndTime", add_saturating(last_time, interval));
	json_number(json, "processType", 0);
	json_number(json, "stackwalk", 1);
	json_bool(json, "symbolicated", true);
	json_bool(json, "usesOnlyOneStackType", true);
	json_literal(json, "markerSchema", marker_schema);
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

/* Symbol servers know an ELF file by the start of its build id, read as a GUID, and the age 0. */
static const char *breakpad_id(const struct module *module, char buffer[static 2 * GUID_SIZE + 2])
{
	static const uint8_t order[GUID_SIZE] = { 3, 2, 1,  0,	5,  4,	7,  6,
						  8, 9, 10, 11, 12, 13, 14, 15 };
	const struct build_id *id = &module->build_id;

	if (!id->size || module->is_windows)
		return "";
	for (size_t i = 0; i < GUID_SIZE; i++)
		snprintf(buffer + 2 * i, 4, "%02X0", order[i] < id->size ? id->bytes[order[i]] : 0);
	return buffer;
}

static void write_libraries(struct firefox *self)
{
	const struct arch *arch = self->input->profile->machine.arch;
	struct json *json = &self->json;
	char hex[BUILD_ID_HEX_SIZE];

	json_open(json, "libs", '[');
	for (size_t i = 0; i < self->libraries.pairs.len; i++) {
		const struct module *module = numbered_pointer(&self->libraries, i);

		json_open(json, NULL, '{');
		json_string(json, "name", module->name);
		json_string(json, "debugName", module->name);
		json_string(json, "path", module->identity.path);
		json_string(json, "debugPath", module->identity.path);
		json_string(json, "breakpadId", breakpad_id(module, hex));
		json_string(json, "arch", arch ? arch->name : "");
		json_string(json, "codeId",
			    module->build_id.size && !module->is_windows
				    ? build_id_hex(&module->build_id, hex)
				    : NULL);
		json_close(json, '}');
	}
	json_close(json, ']');
}

struct error *write_firefox(struct writer *out, const struct export_input *input)
{
	struct firefox self = { .json.out = out, .input = input };
	thread_moments moments = { 0 };
	struct error *err = sort_by_thread(input, true, &moments);

	if (!err)
		err = error_unless_allocated(list_processes(&self, &moments));
	self.tables = (struct firefox_tables){ &self.json, input, .libraries = &self.libraries };
	json_open(&self.json, NULL, '{');
	write_meta(&self.json, input);
	json_open(&self.json, "threads", '[');
	for (struct thread_timeline thread = { 0 }; !err && next_thread(&moments, &thread);)
		write_thread(&self, &thread);
	json_close(&self.json, ']');
	write_libraries(&self);
	json_end(&self.json);
	if (!numbering_deinit(&self.libraries))
		writer_fail(out);
	vec_free(&moments);
	vec_free(&self.samples);
	vec_free(&self.markers);
	table_deinit(&self.processes);
	table_deinit(&self.pids);
	arena_deinit(&self.arena);
	return err;
}
