#include "capture/capture.h"

#include <inttypes.h>

#include "capture/deferred.h"
#include "capture/raw_record_sink.h"

struct capture {
	struct metadata metadata;
	struct input input;
	struct merge merge;
	struct deferred_queue deferred;
	size_t announced_build_ids;
	uint64_t malformed_records, ownerless_records;
	bool at_end;
	struct raw_record_sink *raw_sink; /* may be NULL */
	uint32_t sample_count;
	uint64_t last_time; /* of a sample */

	/* A sample whose counter values are being turned into events. */
	struct event group_sample;
	struct readings readings;
	struct reading_history history;
};

/* `err` is the outcome of opening its input. */
static struct error *start(struct capture *capture, const char *name, struct error *err,
			   struct capture **ret)
{
	capture->metadata.info.path = arena_strdup(&capture->metadata.info.arena, name);
	if (err || !capture->metadata.info.path) {
		capture_close(capture);
		return err ? error_about(name, err) : error_no_memory();
	}
	merge_init(&capture->merge, &capture->metadata, capture->input.readers.data,
		   capture->input.readers.len);
	*ret = capture;
	return NULL;
}

struct error *capture_open(const char *path, bool may_stream, struct capture **ret)
{
	struct capture *capture = calloc(1, sizeof(*capture));

	if (!capture)
		return error_no_memory();
	metadata_init(&capture->metadata);
	return start(capture, equals(path, "-") ? "standard input" : path,
		     input_open(&capture->input, path, may_stream, &capture->metadata), ret);
}

struct error *capture_open_again(const struct capture *first, struct capture **ret)
{
	struct capture *capture = calloc(1, sizeof(*capture));

	if (!capture)
		return error_no_memory();
	metadata_init(&capture->metadata);
	return start(capture, first->metadata.info.path,
		     input_open_again(&capture->input, &first->input, &capture->metadata), ret);
}

void capture_close(struct capture *capture)
{
	if (!capture)
		return;
	reading_history_deinit(&capture->history);
	deferred_queue_deinit(&capture->deferred);
	merge_deinit(&capture->merge);
	input_close(&capture->input);
	metadata_deinit(&capture->metadata);
	free(capture);
}

const struct capture_info *capture_info(const struct capture *capture)
{
	return &capture->metadata.info;
}

const capture_files *capture_stored_files(const struct capture *capture)
{
	return &capture->input.files;
}

const struct input *capture_attach_raw_sink(struct capture *capture,
					    struct raw_record_sink *raw_sink)
{
	capture->raw_sink = raw_sink;
	return &capture->input;
}

const struct counter *capture_add_counter(struct capture *capture, struct counter counter)
{
	struct capture_info *info = &capture->metadata.info;
	struct attr *attr = arena_new(&info->arena, struct attr);

	if (!attr)
		return NULL;
	counter.index = (uint32_t)info->counters.len;
	counter.is_synthetic = true;
	counter.max_chain = UINT32_MAX;
	*attr = (struct attr){ .counter = counter, .big_endian = HOST_IS_BIG_ENDIAN };
	return vec_push(&info->counters, &attr->counter) ? &attr->counter : NULL;
}

struct event capture_origin_of(const struct capture *capture, const struct event *event)
{
	const struct attr *attr =
		attr_of_record(&capture->metadata.attrs, RECORD_COMM, event->record.bytes);
	struct event origin = { .kind = EVENT_SAMPLE, .record = event->record };

	origin.sample.counter = origin.sample.sampler = &attr->counter;
	read_trailer(attr, event->record.bytes, &origin);
	return origin;
}

struct error *capture_gather_trace(const struct capture *capture, struct trace_data *trace)
{
	struct error *err = trace_data_gather(trace, &capture->input);

	return err ? error_about(capture->metadata.info.path, err) : NULL;
}

struct error *capture_await_end(struct capture *capture)
{
	struct error *err =
		capture->input.files.len ? NULL : unpacker_store_rest(&capture->input.unpacker);

	return err ? error_about(capture->metadata.info.path, err) : NULL;
}

uint64_t capture_position(const struct capture *capture)
{
	return input_position(&capture->input);
}

static struct error *finish(struct capture *capture)
{
	struct capture_info *info = &capture->metadata.info;

	capture->at_end = true;
	if (info->layout == LAYOUT_PPROF)
		return NULL;
	info->passed_limits |= capture->deferred.passed_limits;
	deferred_queue_give_up(&capture->deferred);
	if (!info->counters.len)
		return error_new(ERROR_FORMAT, "the capture ends before it describes any event");

	struct error *err = input_review(&capture->input);
	if (!err && capture->malformed_records)
		err = capture_info_add_damage(info,
					      "records that were skipped as malformed: %" PRIu64,
					      capture->malformed_records);
	if (!err && capture->ownerless_records)
		err = capture_info_add_damage(
			info,
			"records that were skipped because they belong to no known event: %" PRIu64,
			capture->ownerless_records);
	return err;
}

/* Leaves the kind at EVENT_END if the record makes no event, or none yet. */
static void decode_record(struct capture *capture, const struct stored_record *stored,
			  struct event *ret)
{
	const struct attr *attr =
		attr_of_record(&capture->metadata.attrs, stored->type, stored->record.bytes);
	struct deferred_chain chain;
	bool is_sound = true;

	if (!attr) {
		capture->ownerless_records++;
	} else if (stored->type == RECORD_SAMPLE) {
		is_sound = decode_sample(attr, &stored->record, ret, &capture->readings);
		ret->time = unlikely(ret->time >= OFF_CPU_SUMS_TIME) && attr->counter.is_off_cpu
				    ? capture->last_time
				    : ret->time;
		capture->last_time = ret->time;
	} else if (stored->type == RECORD_CALLCHAIN_DEFERRED) {
		is_sound = decode_deferred_chain(attr, &stored->record, &chain);
		if (is_sound)
			deferred_queue_supply(&capture->deferred, &chain);
	} else {
		is_sound = decode_sideband(attr, &stored->record, &capture->metadata.info, ret);
	}

	if (unlikely(!is_sound)) {
		capture->malformed_records++;
		capture->readings.attr = NULL;
		ret->kind = EVENT_END;
	} else if (unlikely(capture->readings.attr)) {
		capture->group_sample = *ret;
		ret->kind = EVENT_END;
	}
}

static struct error *next_reading(struct capture *capture, struct event *ret)
{
	bool found;
	struct error *err = readings_next(&capture->readings, &capture->metadata.attrs,
					  &capture->history, &capture->group_sample, &found);

	if (found)
		*ret = capture->group_sample;
	else
		capture->readings.attr = NULL;
	return err;
}

/* Before the record is decoded into `event`. One with a payload is straight from its reader. */
static struct error *show_to_raw_sink(struct capture *capture, const struct stored_record *stored,
				      struct event *event)
{
	struct raw_record_sink *raw_sink = capture->raw_sink;

	if (stored->type == RECORD_SAMPLE) {
		event->sample.serial = ++capture->sample_count;
		event->sample.kept_before = raw_sink->kept.size;
		return NULL;
	}

	uint64_t kept_before = raw_sink->kept.size;
	struct error *err = raw_sink->keep(raw_sink, stored->record.bytes);
	if (err || stored->type < RECORD_FIRST_USER_TYPE || !capture->merge.laggard ||
	    raw_sink->kept.size == kept_before)
		return err;
	return record_reader_take_payload(&capture->merge.laggard->reader, &raw_sink->kept.sink);
}

/* One step of reading, which may or may not yield an event. */
static struct error *step(struct capture *capture, struct event *ret)
{
	const struct capture_info *info = &capture->metadata.info;
	struct stored_record stored;

	if (unlikely(capture->announced_build_ids < info->build_ids.len)) {
		*ret = (struct event){
			.kind = EVENT_BUILD_ID,
			.build_id = info->build_ids.data[capture->announced_build_ids++]
		};
		return NULL;
	}
	if (unlikely(capture->readings.attr))
		return next_reading(capture, ret);

	struct error *err = merge_next(&capture->merge, &stored);
	if (err)
		return err;
	if (!stored.record.bytes.size)
		return finish(capture);
	if (unlikely(capture->raw_sink))
		err = show_to_raw_sink(capture, &stored, ret);
	if (!err && stored.type < RECORD_FIRST_USER_TYPE)
		decode_record(capture, &stored, ret);
	else if (stored.type == RECORD_AUXTRACE_INFO && info->trace.name)
		*ret = (struct event){ .kind = EVENT_TRACE_SETUP };
	return err;
}

struct error *capture_next(struct capture *capture, struct event *ret)
{
	for (;;) {
		bool is_held = false;

		if (unlikely(!deferred_queue_is_empty(&capture->deferred)) &&
		    deferred_queue_pop(&capture->deferred, ret))
			return NULL;
		ret->kind = EVENT_END;
		if (capture->at_end)
			return NULL;

		struct error *err = step(capture, ret);
		if (!err && ret->kind == EVENT_SAMPLE)
			attr_keep_name(ret->sample.counter);
		if (!err && ret->kind != EVENT_END)
			err = deferred_queue_offer(&capture->deferred, ret, &is_held);
		if (err)
			return error_about(capture->metadata.info.path, err);
		if (ret->kind != EVENT_END && !is_held)
			return NULL;
	}
}
