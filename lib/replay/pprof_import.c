#include "replay/pprof_import.h"

#include "capture/format.h"
#include "replay/pprof_code.h"

#define NO_COUNT SIZE_MAX
#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* One of the values of each sample. */
struct value_type {
	const char *name, *unit; /* never NULL */
	uint64_t scale;		 /* to nanoseconds; 0 unless it is a time */
};

/* The values that make a counter. */
struct imported_counter {
	size_t period,
		count; /* their indices; without the second, a sample of pprof counts as one */
	uint64_t scale;
};

struct importer {
	struct pprof_code code;
	struct pipeline *pipeline;
	struct profile *profile;
	const char *event; /* that perfsym has exported; may be NULL */
	struct value_type types[PPROF_MAX_TYPES];
	VEC(struct imported_counter) counters;

	/* Of the current sample. */
	VEC(uint32_t) locations;
	uint64_t values[PPROF_MAX_TYPES];
	size_t value_count;
	struct origin origin;
	enum stop_reason stop;
	enum thread_state state;
};

static void need_memory(struct importer *self, bool allocated)
{
	pprof_check(&self->code, error_unless_allocated(allocated));
}

static uint64_t nanoseconds_in(const char *unit)
{
	static const char *const units[] = { "nanoseconds", "microseconds", "milliseconds",
					     "seconds" };
	uint64_t scale = 1;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++, scale *= 1000) {
		if (equals(unit, units[i]))
			return scale;
	}
	return 0;
}

static void read_comments(struct importer *self)
{
	vec_for_each(number, &self->code.index->comments) {
		const char *comment = pprof_string(&self->code, *number);

		if (comment && starts_with(comment, PPROF_EVENT_COMMENT) &&
		    comment[strlen(PPROF_EVENT_COMMENT)])
			self->event = comment + strlen(PPROF_EVENT_COMMENT);
		else if (comment && starts_with(comment, PPROF_LOST_COMMENT))
			self->profile->lost = add_saturating(
				self->profile->lost,
				strtoull(comment + strlen(PPROF_LOST_COMMENT), NULL, 10));
	}
}

static void read_types(struct importer *self)
{
	for (size_t i = 0; i < self->code.index->types.len; i++) {
		struct pprof_message message;

		if (!read_pprof_message(self->code.index->types.data[i], &message))
			pprof_check(&self->code, pprof_damage("a type of sample is malformed"));

		const char *name = pprof_string(&self->code,
						message.fields[VALUE_TYPE_NAME].number),
			   *unit = pprof_string(&self->code,
						message.fields[VALUE_TYPE_UNIT].number);
		self->types[i] =
			(struct value_type){ name ? name : "samples", unit ? unit : "count",
					     unit ? nanoseconds_in(unit) : 0 };
	}
}

/* Producers put a count before what it is a count of: samples and cpu, or contentions and delay. */
static size_t count_for(const struct importer *self, size_t index)
{
	const struct value_type *type = &self->types[index];

	if (index && (equals(type[-1].name, "samples") ||
		      (equals(type[-1].unit, "count") && !equals(type->unit, "count"))))
		return index - 1;
	return equals(type->unit, "count") ? index : NO_COUNT;
}

static void add_counter(struct importer *self, size_t index)
{
	const struct value_type *type = &self->types[index];
	bool is_cpu_time = type->scale && equals(type->name, "cpu");
	bool has_unit = !type->scale && !equals(type->unit, "count") &&
			!type->unit[strspn(type->unit, PLAIN_LETTERS)];
	struct counter counter = { .name = self->event && self->code.index->types.len == 2
						   ? self->event
						   : type->name,
				   .unit = has_unit ? type->unit : NULL,
				   .type = TYPE_SOFTWARE,
				   .counts_time = type->scale,
				   .has_callchain = true,
				   .is_synthetic = !is_cpu_time };

	need_memory(self, capture_add_counter(pipeline_capture(self->pipeline), counter) &&
				  profile_builder_add_counter(self->code.builder, &counter,
							      (struct cost){ 0 }) &&
				  vec_push(&self->counters,
					   (struct imported_counter){ index, count_for(self, index),
								      max_u64(type->scale, 1) }));
}

/* The one that pprof would show comes first. A plain count of samples is no event of its own. */
static void add_counters(struct importer *self)
{
	const char *wanted = pprof_string(&self->code, self->code.index->default_type);
	size_t count = self->code.index->types.len, first = count - 1;

	for (size_t i = 0; i < count; i++)
		first = self->types[i].name == wanted && !equals(wanted, "samples") ? i : first;
	add_counter(self, first);
	for (size_t i = 0; i < count; i++) {
		if (i != first && (i + 1 == count || !equals(self->types[i].name, "samples")))
			add_counter(self, i);
	}
}

static enum stop_reason stop_named(const char *name)
{
	enum stop_reason reason = 0;

	while (reason < STOP_NOT_STATED && !equals(stop_reason_name(reason), name))
		reason++;
	return reason;
}

static enum thread_state state_named(const char *name)
{
	for (enum thread_state state = STATE_RUNNING; name && state < STATE_COUNT; state++) {
		if (equals(name, thread_state_name(state)))
			return state;
	}
	return STATE_NONE;
}

static void read_label(struct importer *self, struct cursor stored)
{
	struct pprof_message label;

	if (!read_pprof_message(stored, &label))
		pprof_check(&self->code, pprof_damage("a label is malformed"));

	const char *key = pprof_string(&self->code, label.fields[LABEL_KEY].number);
	uint64_t text = label.fields[LABEL_STRING].number;
	int32_t number = (int32_t)label.fields[LABEL_NUMBER].number;

	if (!key)
		return;
	if (equals(key, "comm"))
		self->origin.comm = pprof_string(&self->code, text);
	else if (equals(key, "host"))
		self->origin.host = pprof_string(&self->code, text);
	else if (equals(key, "pid") && !text)
		self->origin.pid = number;
	else if (equals(key, "tid") && !text)
		self->origin.tid = number;
	else if (equals(key, "state") && self->event)
		self->state = state_named(pprof_string(&self->code, text));
	else if (equals(key, "stack") && pprof_string(&self->code, text))
		self->stop = stop_named(pprof_string(&self->code, text));
}

static void read_numbers(struct importer *self, struct proto_field *field)
{
	for (uint64_t number; !self->code.fault && next_repeated(field, &number);) {
		if (field->id == SAMPLE_LOCATIONS && self->locations.len == PPROF_MAX_DEPTH)
			pprof_check(&self->code,
				    error_new(ERROR_FORMAT,
					      "the pprof profile has a stack of over %d frames",
					      PPROF_MAX_DEPTH));
		else if (field->id == SAMPLE_LOCATIONS)
			need_memory(self, vec_push(&self->locations,
						   pprof_location(&self->code, number)));
		else if (number > INT64_MAX)
			pprof_check(
				&self->code,
				error_new(
					ERROR_FORMAT,
					"the pprof profile has negative values, as a difference does; perfsym diff takes its two sides"));
		else if (self->value_count++ < PPROF_MAX_TYPES)
			self->values[self->value_count - 1] = number;
	}
}

static bool read_sample(struct importer *self, struct cursor stored)
{
	const struct module *program = self->profile->modules.data[0];

	self->locations.len = self->value_count = 0;
	self->origin = (struct origin){ .pid = ID_UNKNOWN, .tid = ID_UNKNOWN, .cpu = ID_UNKNOWN };
	self->stop = STOP_NOT_STATED;
	self->state = STATE_NONE;
	for (struct proto_field field; !self->code.fault && next_field(&stored, &field);) {
		if (field.id == SAMPLE_LABEL)
			read_label(self, field.bytes);
		else if (field.id == SAMPLE_LOCATIONS || field.id == SAMPLE_VALUES)
			read_numbers(self, &field);
		if (!cursor_ok(&field.bytes))
			cursor_fail(&stored);
	}
	if (!cursor_ok(&stored) || self->value_count != self->code.index->types.len)
		pprof_check(&self->code, pprof_damage("a sample is malformed, or lacks a value"));
	if (!self->locations.len)
		need_memory(self, vec_push(&self->locations, pprof_location(&self->code, 0)));
	self->origin.comm = self->origin.comm ? self->origin.comm : program->name;
	return !self->code.fault;
}

static bool is_chosen(struct importer *self, const struct counter *counter)
{
	const struct pipeline_options *options = pipeline_options_of(self->pipeline);
	struct event event = { .pid = self->origin.pid,
			       .tid = self->origin.tid,
			       .cpu = ID_UNKNOWN,
			       .sample.counter = counter };

	if (filter_is_empty(&options->filter))
		return true;
	need_memory(self, filter_usage_note_sample(options->usage, &event, self->origin.comm));
	return filter_accepts_event(&options->filter, &event, self->origin.comm,
				    (struct id_range){ 0 }, options->usage) &&
	       filter_accepts_leaf(
		       &options->filter,
		       code_at_location(&self->profile->locations.data[self->locations.data[0]]),
		       options->usage);
}

static void count_sample(struct importer *self, uint32_t counter, struct cost cost)
{
	uint32_t kept = self->profile->kept;
	struct origin origin = { .host = kept & KEEP_HOST ? self->origin.host : NULL,
				 .comm = kept & KEEP_COMM ? self->origin.comm : NULL,
				 .pid = kept & KEEP_PID ? self->origin.pid : 0,
				 .tid = kept & KEEP_TID ? self->origin.tid : 0,
				 .cpu = kept & KEEP_CPU ? ID_UNKNOWN : 0,
				 .counter = counter };
	struct stack_key key = { .origin = profile_builder_origin(self->code.builder, origin),
				 .locations = self->locations.data,
				 .depth = (uint32_t)self->locations.len,
				 .stop = (uint8_t)self->stop,
				 .state = (uint8_t)self->state };

	key.hash = stack_hash(hash_locations(key.locations, key.depth), key.origin);

	struct stack *stack = key.origin ? profile_builder_stack(self->code.builder, &key) : NULL;
	need_memory(self, stack);
	if (stack)
		cost_add(&stack->cost, cost);
}

static void add_sample(struct importer *self)
{
	for (uint32_t i = 0; i < self->counters.len; i++) {
		const struct imported_counter *counter = &self->counters.data[i];
		struct cost cost = { counter->count == NO_COUNT ? 0 : self->values[counter->count],
				     0 };

		if (__builtin_mul_overflow(self->values[counter->period], counter->scale,
					   &cost.period))
			cost.period = UINT64_MAX;
		cost.samples = max_u64(cost.samples, cost.period != 0);
		cost_add(&self->profile->unfiltered_totals.data[i], cost);
		if (cost.samples && is_chosen(self, self->profile->counters.data[i]))
			count_sample(self, i, cost);
	}
}

static void import(struct importer *self, struct span stored)
{
	struct cursor cursor = cursor_over(stored, false);

	self->profile->capture_count = 1;
	self->profile->has_imports = true;
	self->profile->started_at = self->code.index->time;
	self->profile->duration = self->code.index->duration;
	read_comments(self);
	read_types(self);
	add_counters(self);
	pprof_add_modules(&self->code);
	for (struct proto_field field; !self->code.fault && next_field(&cursor, &field);) {
		if (field.id == PROFILE_SAMPLE && read_sample(self, field.bytes))
			add_sample(self);
	}
}

struct error *import_pprof(struct pipeline *pipeline, struct profile_builder *builder)
{
	const struct capture_info *info = pipeline_info(pipeline);
	CLEANUP(pprof_index_deinit) struct pprof_index index;
	struct importer self = {
		.code = { &index, builder,
			  .naming = pipeline_machine(pipeline)->registry.context.naming },
		.pipeline = pipeline,
		.profile = builder->profile
	};

	if (pprof_check(&self.code, pprof_index_init(&index, info->pprof)))
		import(&self, info->pprof);

	struct error *err = self.code.fault;
	self.code.fault = NULL;
	pprof_code_deinit(&self.code);
	vec_free(&self.counters);
	vec_free(&self.locations);
	return err ? error_about(info->path, err) : NULL;
}
