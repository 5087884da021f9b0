#include "replay/details.h"

#include <ctype.h>
#include <inttypes.h>

#include "capture/data_source.h"
#include "capture/sample.h"
#include "machine/data_names.h"
#include "trace/tracepoints.h"

#define RECORDED_CACHE_LINE 64
#define KIND(kind) BIT(DETAIL_##kind)
#define DATA_KINDS (KIND(VARIABLE) | KIND(DATA_SYMBOL) | KIND(DATA_IMAGE) | KIND(DATA_PATH))

struct detailer {
	const struct detail_options *options;
	const struct filter *filter;
	struct string_pool *strings;
	const struct capture_info *info;
	uint64_t kinds; /* a bit for each that is needed */

	struct table cgroups; /* by id: its path */
	struct table running; /* the tids that are on a CPU, each plus one */
	struct table execs;   /* by pid: their number */
	struct data_names data_names;
	struct tracepoints *tracepoints; /* NULL until one is read */
	struct text text;

	/* Of the current sample. */
	const struct unwound *sample;
	struct sample_extras extras;
	const struct tracepoint_data *tracepoint; /* may be NULL */
	struct data_name data;
};

struct error *detailer_create(const struct detail_options *options, const struct filter *filter,
			      struct machine *machine, struct detailer **ret)
{
	uint64_t kinds =
		options->weighs_latency || filter->parallelisms.len ? KIND(PARALLELISM) : 0;

	for (size_t i = 0; i < options->keys.len; i++)
		kinds |= BIT(options->keys.data[i]->detail) & ~KIND(NONE);
	if (options->weight)
		kinds |= equals(options->weight, SAMPLE_WEIGHT_NAME) ? KIND(WEIGHT) : KIND(FIELD);
	*ret = kinds ? malloc(sizeof(**ret)) : NULL;
	if (*ret)
		**ret = (struct detailer){
			options,       filter, machine->registry.context.naming.strings,
			machine->info, kinds,  .data_names.machine = machine
		};
	return error_unless_allocated(*ret || !kinds);
}

void detailer_destroy(struct detailer *self)
{
	if (!self)
		return;
	table_deinit(&self->cgroups);
	table_deinit(&self->running);
	table_deinit(&self->execs);
	data_names_deinit(&self->data_names);
	tracepoints_destroy(self->tracepoints);
	text_deinit(&self->text);
	free(self);
}

/* `value` is 0 to leave none. */
static bool replace_entry(struct table *table, uint64_t key, uintptr_t value)
{
	table_remove(table, hash_u64(key), table_get(table, key));
	return !value || table_put(table, key, (void *)value);
}

/* The idle task has the tid 0. */
static bool set_running(struct detailer *self, int32_t tid, bool runs)
{
	return tid <= 0 || !(self->kinds & KIND(PARALLELISM)) ||
	       replace_entry(&self->running, (uint32_t)tid, runs ? (uintptr_t)tid + 1 : 0);
}

bool detailer_note(struct detailer *self, const struct event *event)
{
	uint32_t pid = (uint32_t)event->pid;

	if ((self->kinds & DATA_KINDS) && !data_names_apply(&self->data_names, event))
		return false;
	if (event->kind == EVENT_CGROUP) {
		const char *path = intern(self->strings, event->cgroup.path);

		return path && replace_entry(&self->cgroups, event->cgroup.id, (uintptr_t)path);
	}
	if (event->kind == EVENT_COMM && event->comm.exec && (self->kinds & KIND(EXECS)))
		return replace_entry(&self->execs, pid,
				     (uintptr_t)table_get(&self->execs, pid) + 1);
	if (event->kind == EVENT_SWITCH || event->kind == EVENT_EXIT)
		return set_running(self, event->tid,
				   event->kind == EVENT_SWITCH && !event->context_switch.is_out);
	return true;
}

/* The sampled thread runs, even if no record has said so. */
static uint64_t parallelism_of(const struct detailer *self, const struct event *sample)
{
	uint64_t count = self->running.count + !table_get(&self->running, (uint32_t)sample->tid);

	return self->info->cpus_online ? min_u64(count, self->info->cpus_online) : count;
}

bool names_field(const char *name, const struct counter *counter, const char *field)
{
	const char *dot = strrchr(name, '.'), *colon = strchr(counter->name, ':');
	size_t length = dot ? (size_t)(dot - name) : 0;
	const char *event = colon && !memchr(name, ':', length) ? colon + 1 : counter->name;

	return equals(dot ? dot + 1 : name, field) &&
	       (!dot || (strlen(event) == length && !memcmp(event, name, length)));
}

static const struct tracepoint_field *find_field(const struct detailer *self,
						 const struct counter *counter, const char *name)
{
	for (size_t i = 0;
	     self->tracepoint && self->tracepoint->text && i < self->tracepoint->fields.len; i++) {
		if (names_field(name, counter, self->tracepoint->fields.data[i].name))
			return &self->tracepoint->fields.data[i];
	}
	return NULL;
}

static struct error *read_tracepoint(struct detailer *self, const struct event *sample)
{
	self->tracepoint = NULL;
	if (!sample->sample.counter->is_tracepoint || !(self->kinds & (KIND(TRACE) | KIND(FIELD))))
		return NULL;
	if (!self->tracepoints && !(self->tracepoints = tracepoints_create(&self->info->tracing)))
		return error_no_memory();
	self->tracepoint =
		tracepoints_read(self->tracepoints, sample->sample.counter, sample_raw(sample));

	struct error *err = tracepoints_take_error(self->tracepoints);
	return err ? err : error_unless_allocated(self->tracepoint);
}

struct error *detailer_weigh(struct detailer *self, struct event *sample, bool *counts_ret)
{
	const char *name = self->options->weight;
	uint64_t *period = &sample->sample.period;
	struct error *err = read_tracepoint(self, sample);

	self->extras = sample_extras(sample);
	*counts_ret = true;
	if (name && equals(name, SAMPLE_WEIGHT_NAME)) {
		*period = max_u64(self->extras.weight, 1); /* Stores have none. */
	} else if (name) {
		const struct tracepoint_field *field =
			find_field(self, sample->sample.counter, name);

		*counts_ret = field && field->kind != VALUE_STRING && field->kind != VALUE_BYTES;
		/* A negative result is an error code, and so no amount. */
		if (*counts_ret)
			*period = field->kind == VALUE_SIGNED && (int64_t)field->number < 0
					  ? 0
					  : field->number;
	}
	if (self->options->weighs_latency)
		*period /= parallelism_of(self, sample);
	return err;
}

/* Each of these leaves the text of its detail in `text`; none if the sample does not say. */

static struct detail number_detail(struct detailer *self, uint64_t number, bool is_signed)
{
	if (is_signed)
		text_printf(&self->text, "%" PRId64, (int64_t)number);
	else
		text_printf(&self->text, "%" PRIu64, number);
	return (struct detail){ .number =
					(int64_t)(is_signed ? number : min_u64(number, INT64_MAX)),
				.is_number = true };
}

static struct detail address_detail(struct detailer *self, uint64_t address)
{
	text_printf(&self->text, "0x%016" PRIx64, address);
	return (struct detail){ 0 };
}

static struct detail text_detail(struct detailer *self, const char *text)
{
	text_puts(&self->text, text ? text : "");
	return (struct detail){ 0 };
}

static struct detail time_detail(struct detailer *self, uint64_t time)
{
	bool is_fine = self->options->in_nanoseconds;

	time -= time % self->options->time_quantum;
	text_printf(&self->text, "%" PRIu64 ".%0*" PRIu64, time / NS_PER_SECOND, is_fine ? 9 : 6,
		    time % NS_PER_SECOND / (is_fine ? 1 : 1000));
	return (struct detail){ .number = (int64_t)min_u64(time, INT64_MAX), .is_number = true };
}

static struct detail field_detail(struct detailer *self, const struct tracepoint_field *field)
{
	if (!field || field->kind == VALUE_STRING || field->kind == VALUE_BYTES)
		return text_detail(self, field ? field->string : NULL);
	return field->kind == VALUE_ADDRESS
		       ? address_detail(self, field->number)
		       : number_detail(self, field->number, field->kind == VALUE_SIGNED);
}

static struct detail digitless_detail(struct detailer *self, const char *comm)
{
	for (const char *next = comm; *next; next++) {
		if (!isdigit((uint8_t)*next))
			text_putc(&self->text, *next);
		else if (!isdigit((uint8_t)next[1]))
			text_puts(&self->text, "<N>");
	}
	return (struct detail){ 0 };
}

void append_page_size(struct text *out, uint64_t size)
{
	size_t unit = 0;

	for (; size >= KIB && unit < 3; unit++)
		size /= KIB;
	if (size)
		text_printf(out, "%" PRIu64 "%c", size, "BKMG"[unit]);
	else
		text_puts(out, "N/A");
}

static struct detail page_detail(struct detailer *self, uint64_t size)
{
	append_page_size(&self->text, size);
	return (struct detail){ .number = (int64_t)min_u64(size, INT64_MAX) };
}

static struct detail data_detail(struct detailer *self, enum detail_kind kind)
{
	const struct data_name *data = &self->data;
	const char *region =
		data->region && starts_with(data->region, "//") ? "[anon]" : data->region;

	if (kind == DETAIL_DATA_PATH)
		return text_detail(self, data->region);
	if (kind == DETAIL_DATA_IMAGE)
		return text_detail(self, data->region ? dso_name_of(data->region) : NULL);
	if (kind == DETAIL_DATA_SYMBOL && !data->variable)
		return address_detail(self, self->sample->event.sample.data_address);
	if (kind == DETAIL_DATA_SYMBOL)
		text_printf(&self->text, "%s+0x%" PRIx64, data->variable, data->offset);
	else if (data->variable)
		text_puts(&self->text, data->variable);
	else if (region)
		append_unnamed_label(&self->text, region, 0);
	return (struct detail){ 0 };
}

static struct detail detail_of(struct detailer *self, const struct key *key)
{
	const struct event *event = &self->sample->event;
	const struct sample_extras *extras = &self->extras;

	/* clang-format off */
	switch (key->detail) {
	case DETAIL_NONE:		break;
	case DETAIL_TIME:		return time_detail(self, event->time);
	case DETAIL_CGROUP:		return text_detail(self, table_get(&self->cgroups, extras->cgroup));
	case DETAIL_PARALLELISM:	return number_detail(self, parallelism_of(self, event), false);
	case DETAIL_EXECS:
		return number_detail(self, (uintptr_t)table_get(&self->execs, (uint32_t)event->pid), false);
	case DETAIL_TASK:
		text_printf(&self->text, "%" PRId32 ":%s", event->tid, self->sample->setting.comm);
		return (struct detail){ .number = event->tid };
	case DETAIL_COMM_WITHOUT_DIGITS: return digitless_detail(self, self->sample->setting.comm);
	case DETAIL_ADDRESS:		return address_detail(self, event->sample.ip);
	case DETAIL_TRACE:		return text_detail(self, self->tracepoint ? self->tracepoint->text : NULL);
	case DETAIL_FIELD:		return field_detail(self, find_field(self, event->sample.counter, key->name));
	case DETAIL_WEIGHT:		return number_detail(self, extras->weight, false);
	case DETAIL_INSTRUCTION_LATENCY: return number_detail(self, extras->instruction_latency, false);
	case DETAIL_PIPELINE_CYCLES:	return number_detail(self, extras->pipeline_cycles, false);
	case DETAIL_PHYSICAL_ADDRESS:	return address_detail(self, extras->physical_address);
	case DETAIL_DATA_PAGE_SIZE:	return page_detail(self, extras->data_page_size);
	case DETAIL_CODE_PAGE_SIZE:	return page_detail(self, extras->code_page_size);
	case DETAIL_CACHE_LINE:
		return address_detail(self, event->sample.data_address / RECORDED_CACHE_LINE * RECORDED_CACHE_LINE);
	case DETAIL_VARIABLE: case DETAIL_DATA_SYMBOL: case DETAIL_DATA_IMAGE: case DETAIL_DATA_PATH:
		return data_detail(self, key->detail);
	case DETAIL_OPERATION: case DETAIL_LEVEL: case DETAIL_SNOOP:
	case DETAIL_TLB: case DETAIL_LOCK: case DETAIL_BLOCK:
		if (event->sample.sampler->has_data_source)
			append_data_source(&self->text, extras->data_source,
					   (enum data_source_part)(key->detail - DETAIL_OPERATION));
		break;
	}
	/* clang-format on */
	return (struct detail){ 0 };
}

static bool has_chosen_parallelism(const struct detailer *self, const struct event *sample)
{
	vec_for_each(range, &self->filter->parallelisms) {
		if (parallelism_of(self, sample) - range->first <= range->last - range->first)
			return true;
	}
	return !self->filter->parallelisms.len;
}

struct error *detailer_describe(struct detailer *self, struct unwound *sample, bool *is_chosen_ret)
{
	const struct key_list *keys = &self->options->keys;
	union {
		struct details details;
		uint8_t room[sizeof(struct details) + MAX_KEYS * sizeof(struct detail)];
	} draft = { .details.count = keys->len };
	struct error *err = self->kinds & DATA_KINDS
				    ? name_data_address(&self->data_names, &sample->event,
							&sample->setting, &self->data)
				    : NULL;

	*is_chosen_ret = has_chosen_parallelism(self, &sample->event);
	if (err)
		return err;
	self->sample = sample;
	for (size_t i = 0; i < keys->len; i++) {
		struct detail *detail = &draft.details.values[i];

		text_clear(&self->text);
		*detail = detail_of(self, keys->data[i]);
		if (self->text.failed ||
		    (self->text.len && !(detail->text = intern_bytes(self->strings, self->text.data,
								     self->text.len))))
			return error_no_memory();
	}
	sample->details = intern_object(self->strings, &draft,
					sizeof(struct details) + keys->len * sizeof(struct detail));
	return error_unless_allocated(sample->details);
}
