#include "capture/record_text.h"
#include "cmd/job.h"
#include "render/utf8.h"

/* A record that was read ahead of the samples before it. */
struct waiting_record {
	uint64_t ordinal; /* of the sample after it */
	struct event origin;
	const char *comm;
	char *text;
	uint8_t header[8]; /* that its origin points to, as the record does not last */
};

struct script {
	struct record_observer observer;
	struct job *job;
	VEC(struct waiting_record) records;
	size_t written; /* of those */
};

static struct error *note_record(struct record_observer *observer, const struct event *event,
				 uint64_t ordinal)
{
	struct script *self = container_of(observer, struct script, observer);
	const struct pipeline *pipeline = self->job->pipeline;
	bool big_endian = pipeline_info(pipeline)->big_endian;
	struct text text = { 0 };

	if (!(self->job->options.script.record_classes & BIT(record_class_of(event, big_endian))))
		return NULL;

	struct waiting_record record = {
		ordinal, capture_origin_of(pipeline_capture(pipeline), event),
		.comm = thread_table_name(&pipeline_machine(pipeline)->threads, event->tid)
	};
	memcpy(record.header, event->record.bytes.data, sizeof(record.header));
	append_record(&text, event, big_endian);
	record.text = text_string(&text) ? text.data : NULL;
	if (record.text && vec_push(&self->records, record))
		return NULL;
	text_deinit(&text);
	return error_no_memory();
}

/* Before each line, and after it. */
static void advance_time(struct script_options *script, uint64_t time, bool is_written)
{
	if (script->time_base && time &&
	    (is_written ? script->time_base == TIME_SINCE_LAST : !script->has_time_origin)) {
		script->time_origin = time;
		script->has_time_origin = true;
	}
}

static void write_records(struct script *self, uint64_t ordinal)
{
	struct script_options *script = &self->job->options.script;

	script->info = pipeline_info(self->job->pipeline);
	for (; self->written < self->records.len &&
	       self->records.data[self->written].ordinal <= ordinal;
	     self->written++) {
		struct waiting_record *record = &self->records.data[self->written];
		struct unwound origin = { .event = record->origin, .setting.comm = record->comm };

		origin.event.record.bytes = (struct span){ record->header, sizeof(record->header) };
		advance_time(script, origin.event.time, false);
		write_record_text(&self->job->destination.writer, script, &origin, record->text);
		advance_time(script, origin.event.time, true);
		free(record->text);
	}
	if (self->written && self->written >= self->records.len / 2) {
		self->records.len -= self->written;
		memmove(self->records.data, self->records.data + self->written,
			self->records.len * sizeof(*self->records.data));
		self->written = 0;
	}
}

static struct error *prepare(struct job *job)
{
	struct script_options *script = &job->options.script;

	script->info = pipeline_info(job->pipeline);
	script->max_frames = pipeline_max_frames(job->pipeline);
	vec_for_each(counter, &script->info->counters)
		script->event_width =
			(size_t)max_u64(script->event_width, display_width((*counter)->name));
	if (shows(script, FIELD_TOD) && !script->info->has_clock_origin)
		return error_new(
			ERROR_FORMAT,
			"%s: it does not tell the time of day; perf record -k monotonic adds that",
			script->info->path);
	script->tracepoints = tracepoints_create(&script->info->tracing);
	return error_unless_allocated(script->tracepoints);
}

static struct error *write_sample(struct job *job, const struct unwound *sample)
{
	struct script_options *script = &job->options.script;
	struct record_observer *observer = job->options.pipeline.observer;
	struct error *err = unlikely(!script->tracepoints) ? prepare(job) : NULL;

	if (!err)
		err = pipeline_shape(job->pipeline, sample, &script->kept);
	if (!err && unlikely(script->fields & (BIT(FIELD_INSN) | BIT(FIELD_INSNLEN))))
		err = site_read_instruction(sample->frames->site, &script->instruction);
	if (err)
		return err;
	if (unlikely(observer))
		write_records(container_of(observer, struct script, observer), sample->ordinal);
	advance_time(script, sample->event.time, false);
	(job->options.json ? write_sample_json : write_sample_text)(&job->destination.writer,
								    script, sample);
	advance_time(script, sample->event.time, true);
	return tracepoints_take_error(script->tracepoints);
}

static void choose_reading(struct job *job)
{
	struct pipeline_options *options = &job->options.pipeline;
	const struct script_options *script = &job->options.script;

	options->keeps_watchpoint = true;
	options->lines = job->options.json || shows(script, FIELD_SRCLINE);
	options->wants_branches = job->options.json || (script->fields & BRANCH_FIELDS) ||
				  options->itrace.use > ITRACE_IF_ALONE;
	if (script->hides_callchains && !job->options.json && !options->filter.stacks.patterns.len)
		options->max_frames = 1;
	options->details.keys = key_list_of(SCRIPT_DETAILS);
	if (!shows(script, FIELD_ADDR))
		options->details.keys.len = shows(script, FIELD_CGROUP);
}

struct error *run_script(struct job *job)
{
	struct script_options *script = &job->options.script;
	struct script self = { .observer.note = note_record, .job = job };
	struct plain_strings plain = { 0 };

	if (job->options.listing == LISTING_HEADER)
		return run_listing(job);
	choose_reading(job);
	script->plain = &plain;
	job->options.pipeline.observer = script->record_classes ? &self.observer : NULL;

	struct error *err = job_list_samples(job, write_sample);
	if (!err)
		write_records(&self, UINT64_MAX);

	const char *trouble = script->tracepoints ? tracepoints_trouble(script->tracepoints) : NULL;
	tracepoints_destroy(script->tracepoints);
	for (size_t i = self.written; i < self.records.len; i++)
		free(self.records.data[i].text);
	vec_free(&self.records);
	script->plain = NULL;
	job->options.pipeline.observer = NULL;
	return err || !trouble
		       ? err
		       : warnings_add(&job->warnings,
				      "the fields of some tracepoints are not shown: %s", trouble);
}
