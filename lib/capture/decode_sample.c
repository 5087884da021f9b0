#include "capture/decode.h"

struct reading {
	uint64_t id;
	int32_t tid;
	uint64_t value;
};

static enum cpu_mode mode_of(struct record_header header)
{
	uint32_t mode = header.misc & MISC_MODE_MASK;

	if (mode == MISC_USER)
		return MODE_USER;
	if (mode == MISC_KERNEL)
		return MODE_KERNEL;
	return is_guest_record(header) ? MODE_GUEST : MODE_OTHER;
}

static void read_fixed_fields(struct cursor *cursor, const struct attr *attr, struct event *event)
{
	struct sample *sample = &event->sample;
	uint64_t type = attr->sample_type;

	if (type & SAMPLE_IDENTIFIER)
		cursor_skip(cursor, WORD_SIZE);
	sample->ip = type & SAMPLE_IP ? cursor_u64(cursor) : 0;
	event->pid = type & SAMPLE_TID ? cursor_s32(cursor) : ID_UNKNOWN;
	event->tid = type & SAMPLE_TID ? cursor_s32(cursor) : ID_UNKNOWN;
	event->time = type & SAMPLE_TIME ? cursor_u64(cursor) : 0;
	sample->data_address = type & SAMPLE_ADDR ? cursor_u64(cursor) : 0;
	if (type & SAMPLE_ID)
		cursor_skip(cursor, WORD_SIZE);
	if (type & SAMPLE_STREAM_ID)
		cursor_skip(cursor, WORD_SIZE);
	event->cpu = type & SAMPLE_CPU ? cursor_s32(cursor) : ID_UNKNOWN;
	if (type & SAMPLE_CPU)
		cursor_skip(cursor, 4);
	if (type & SAMPLE_PERIOD)
		sample->period = cursor_u64(cursor);
	else /* With a frequency there is no period to be had; equal weights are the next best. */
		sample->period = attr->counter.fixed_period | attr->counter.frequency;
}

static size_t size_of_times(uint64_t read_format)
{
	return size_of_fields(read_format, READ_TIME_ENABLED | READ_TIME_RUNNING);
}

static struct readings read_readings(struct cursor *cursor, const struct attr *attr)
{
	uint64_t format = attr->read_format;
	size_t size = WORD_SIZE + size_of_fields(format, READ_ID | READ_LOST);
	uint64_t count = 1;

	if (format & READ_GROUP) {
		count = cursor_u64(cursor);
		cursor_skip(cursor, size_of_times(format));
	} else {
		size += size_of_times(format);
	}
	/* Without ids there is no telling whose values they are. */
	return (struct readings){ cursor_over(cursor_array(cursor, count, size),
					      cursor->big_endian),
				  format & READ_ID ? attr : NULL };
}

static void skip_branches(struct cursor *cursor, const struct attr *attr)
{
	uint64_t count = cursor_u64(cursor);

	if (attr->branches_have_index)
		cursor_skip(cursor, WORD_SIZE);
	cursor_array(cursor, count,
		     BRANCH_ENTRY_SIZE + (attr->branches_have_counters ? WORD_SIZE : 0));
}

static void read_user_state(struct cursor *cursor, const struct attr *attr, struct sample *sample)
{
	uint64_t abi = attr->sample_type & SAMPLE_REGS_USER ? cursor_u64(cursor) : 0;

	sample->user_word_size = 0;
	sample->registers = NULL;
	if (abi) {
		sample->user_word_size = abi == REGISTER_ABI_32 ? 4 : 8;
		sample->registers = cursor_span(cursor, attr->registers_size).data;
	}

	/* Further bits there announce more registers, such as those of vectors. */
	sample->has_unknown_field = abi > REGISTER_ABI_64;
	if (unlikely(sample->has_unknown_field)) {
		sample->user_word_size = 0;
		cursor_rest(cursor);
	}

	uint64_t room = !sample->has_unknown_field && (attr->sample_type & SAMPLE_STACK_USER)
				? cursor_u64(cursor)
				: 0;
	sample->stack = cursor_span(cursor, room);
	sample->stack_is_cut = false;
	if (room) {
		uint64_t used = cursor_u64(cursor);

		if (used > room)
			cursor_fail(cursor);
		sample->stack.size = (size_t)used;
		sample->stack_is_cut = used == room;
	}
}

/* Since perf 6.16, BPF puts all that it knows of a wait into the raw data. */
static void read_wait(struct cursor raw, struct event *event)
{
	struct sample *sample = &event->sample;

	event->pid = cursor_s32(&raw);
	event->tid = cursor_s32(&raw);
	sample->period = cursor_u64(&raw);
	sample->chain = cursor_array(&raw, cursor_u64(&raw), WORD_SIZE);
	sample->mode = MODE_USER;
	raw = cursor_at(sample->chain, WORD_SIZE, raw.big_endian); /* past the mark of that mode */
	sample->ip = cursor_u64(&raw);
}

bool decode_sample(const struct attr *attr, const struct record *record, struct event *ret,
		   struct readings *readings_ret)
{
	struct cursor cursor = cursor_over(record->bytes, attr->big_endian);
	struct record_header header = read_record_header(&cursor);
	struct sample *sample = &ret->sample;
	uint64_t type = attr->sample_type;

	ret->kind = EVENT_SAMPLE;
	ret->record = *record;
	sample->counter = sample->sampler = &attr->counter;
	sample->mode = (uint8_t)mode_of(header);
	sample->state = STATE_NONE;
	sample->stored_stop = (uint8_t)(header.misc >> MISC_STOP_SHIFT & MISC_STOP_MASK);
	sample->deferred_chain = (struct record){ 0 };
	read_fixed_fields(&cursor, attr, ret);
	readings_ret->attr = NULL;
	if (type & SAMPLE_READ)
		*readings_ret = read_readings(&cursor, attr);
	sample->chain =
		cursor_array(&cursor, type & SAMPLE_CALLCHAIN ? cursor_u64(&cursor) : 0, WORD_SIZE);
	sample->chain_end_offset = (uint16_t)(record->bytes.size - cursor.left);
	if (type & SAMPLE_RAW) {
		struct cursor raw = cursor_slice(&cursor, cursor_u32(&cursor));

		if (attr->counter.is_off_cpu && !sample->stored_stop)
			read_wait(raw, ret);
	}
	if (type & SAMPLE_BRANCH_STACK)
		skip_branches(&cursor, attr);
	sample->user_state_offset = (uint16_t)(record->bytes.size - cursor.left);
	read_user_state(&cursor, attr, sample);
	/* simpleperf unwinds as it records, and leaves the dump empty. */
	sample->was_unwound = sample->stored_stop || (attr->counter.dump_size &&
						      !sample->stack.size && !sample->registers);
	sample->extras_offset = (uint16_t)(record->bytes.size - cursor.left);
	return cursor_ok(&cursor);
}

bool sample_awaits_chain(const struct sample *sample, uint64_t *cookie_ret)
{
	if (sample->chain.size < 2 * WORD_SIZE)
		return false;

	struct cursor cursor = cursor_at(sample->chain, sample->chain.size - 2 * WORD_SIZE,
					 attr_of(sample->sampler)->big_endian);
	if (cursor_u64(&cursor) != CONTEXT_USER_DEFERRED)
		return false;
	*cookie_ret = cursor_u64(&cursor);
	return true;
}

static bool is_same_counter(const void *item, const void *key)
{
	const struct reading *a = item, *b = key;

	return a->id == b->id && a->tid == b->tid;
}

/* Notes `now`, and returns how far its counter has come since the last time. */
static struct error *advance(struct reading_history *history, struct reading now,
			     uint64_t *delta_ret)
{
	uint64_t hash = hash_mix(now.id, (uint32_t)now.tid);
	struct reading *last = table_find(&history->table, hash, is_same_counter, &now);

	if (!last) {
		last = arena_new(&history->arena, struct reading);
		if (!last || !table_insert(&history->table, hash, last))
			return error_no_memory();
	}
	/* A counter starts again when a new thread gets an old tid. */
	*delta_ret = now.value >= last->value ? now.value - last->value : now.value;
	*last = now;
	return NULL;
}

struct error *readings_next(struct readings *readings, const struct attr_table *attrs,
			    struct reading_history *history, struct event *event, bool *found_ret)
{
	uint64_t format = readings->attr->read_format;
	struct cursor *values = &readings->values;
	struct error *err = NULL;

	for (*found_ret = false; !err && !*found_ret && values->left;) {
		/* The threads that inherit a counter share its id, but each counts for itself. */
		struct reading now = { .tid = readings->attr->inherit ? event->tid : 0 };

		now.value = cursor_u64(values);
		cursor_skip(values, format & READ_GROUP ? 0 : size_of_times(format));
		now.id = cursor_u64(values);
		cursor_skip(values, size_of_fields(format, READ_LOST));

		struct attr *owner = attrs->attrs.len == 1 ? attrs->attrs.data[0]
							   : attr_table_find(attrs, now.id);
		if (!owner)
			continue;
		err = advance(history, now, &event->sample.period);
		event->sample.counter = &owner->counter;
		*found_ret = !err && event->sample.period;
	}
	return err;
}

void reading_history_deinit(struct reading_history *history)
{
	table_deinit(&history->table);
	arena_deinit(&history->arena);
}
