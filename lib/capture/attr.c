#include "capture/attr.h"

#define ATTR_KNOWN_SIZE 112 /* newer fields say nothing that a reader needs */
#define MAX_ATTRS 65536
#define DEFAULT_MAX_CHAIN 127
#define SOFTWARE_TASK_CLOCK 1
#define SOFTWARE_CONTEXT_SWITCHES 3
#define SOFTWARE_PAGE_FAULTS (BIT(2) | BIT(5) | BIT(6)) /* all, the minor and the major ones */
#define SOFTWARE_DUMMY 9
#define SOFTWARE_BPF_OUTPUT 10
#define OFF_CPU_EVENT "offcpu-time"
#define SWITCH_TRACEPOINT "sched:sched_switch"
#define WAKING_TRACEPOINT "sched:sched_waking"
#define CLOCK_ID_MONOTONIC 1

#define TRAILER_FIELDS                                                                             \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)

enum attr_flag {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_USER = 4,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_FREQUENCY = 10,
	FLAG_PRECISE_FIRST = 15,
	FLAG_PRECISE_SECOND = 16,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_USE_CLOCK_ID = 25,
	FLAG_CONTEXT_SWITCH = 26,
};

static bool has_flag(uint64_t flags, enum attr_flag flag, bool big_endian)
{
	return flags & attr_flag_bit(flag, big_endian);
}

static void apply_flags(struct attr *attr, uint64_t flags, uint64_t period_or_frequency)
{
	attr->inherit = has_flag(flags, FLAG_INHERIT, attr->big_endian);
	attr->excludes_user = has_flag(flags, FLAG_EXCLUDE_USER, attr->big_endian);
	attr->counter.excludes_kernel = has_flag(flags, FLAG_EXCLUDE_KERNEL, attr->big_endian);
	attr->counter.has_switch_records = has_flag(flags, FLAG_CONTEXT_SWITCH, attr->big_endian);
	attr->has_trailers = has_flag(flags, FLAG_SAMPLE_ID_ALL, attr->big_endian);
	attr->counter.is_precise = has_flag(flags, FLAG_PRECISE_FIRST, attr->big_endian) ||
				   has_flag(flags, FLAG_PRECISE_SECOND, attr->big_endian);
	if (has_flag(flags, FLAG_FREQUENCY, attr->big_endian))
		attr->counter.frequency = period_or_frequency;
	else
		attr->counter.fixed_period = period_or_frequency;
}

static void parse_attr(struct cursor stored, struct attr *attr)
{
	uint8_t padded[ATTR_KNOWN_SIZE] = { 0 };
	struct cursor cursor =
		cursor_over((struct span){ padded, sizeof(padded) }, stored.big_endian);
	struct counter *counter = &attr->counter;

	cursor_copy(&stored, padded, (size_t)min_u64(stored.left, sizeof(padded)));
	attr->big_endian = stored.big_endian;
	counter->type = cursor_u32(&cursor);
	cursor_skip(&cursor, 4); /* size */
	counter->config = cursor_u64(&cursor);
	uint64_t period_or_frequency = cursor_u64(&cursor);
	attr->sample_type = cursor_u64(&cursor);
	attr->read_format = cursor_u64(&cursor);
	uint64_t flags = cursor_u64(&cursor);
	apply_flags(attr, flags, period_or_frequency);
	cursor_skip(&cursor, 8); /* wakeup, breakpoint type */
	counter->is_wine_watchpoint = cursor_u64(&cursor) == WINE_DISPATCHER_POINTER &&
				      counter->type == TYPE_BREAKPOINT &&
				      counter->fixed_period == 1;
	cursor_skip(&cursor, 8); /* breakpoint length */
	uint64_t branch_type = cursor_u64(&cursor);
	attr->branches_have_index = branch_type & BRANCH_HW_INDEX;
	attr->branches_have_counters = branch_type & BRANCH_COUNTERS;
	counter->has_branches = attr->sample_type & SAMPLE_BRANCH_STACK;
	counter->has_call_branches = counter->has_branches && (branch_type & BRANCH_CALL_STACK);
	counter->register_mask = cursor_u64(&cursor);
	counter->dump_size = cursor_u32(&cursor);
	counter->is_monotonic = cursor_u32(&cursor) == CLOCK_ID_MONOTONIC &&
				has_flag(flags, FLAG_USE_CLOCK_ID, attr->big_endian);
	attr->interrupt_register_mask = cursor_u64(&cursor);
	cursor_skip(&cursor, 4); /* AUX watermark */
	counter->max_chain = cursor_u16(&cursor);
}

static void derive_layout(struct attr *attr)
{
	struct counter *counter = &attr->counter;
	uint64_t type = attr->sample_type;

	counter->counts_time =
		counter->type == TYPE_SOFTWARE && counter->config <= SOFTWARE_TASK_CLOCK;
	counter->counts_faults = counter->type == TYPE_SOFTWARE && counter->config < 64 &&
				 (BIT(counter->config) & SOFTWARE_PAGE_FAULTS);
	counter->is_tracepoint = counter->type == TYPE_TRACEPOINT;
	counter->is_dummy = counter->type == TYPE_SOFTWARE && counter->config == SOFTWARE_DUMMY;
	counter->has_time = type & SAMPLE_TIME;
	counter->has_cpu = type & SAMPLE_CPU;
	counter->has_data_address = type & SAMPLE_ADDR;
	counter->has_data_source = type & SAMPLE_DATA_SRC;
	counter->has_weight = type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT);
	counter->has_cgroup = type & SAMPLE_CGROUP;
	counter->has_callchain =
		(type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) || counter->has_call_branches;
	counter->marks_switches =
		counter->type == TYPE_SOFTWARE && counter->config == SOFTWARE_CONTEXT_SWITCHES;
	if (!(type & SAMPLE_REGS_USER))
		counter->register_mask = 0;
	if (!(type & SAMPLE_STACK_USER))
		counter->dump_size = 0;
	if (!counter->max_chain)
		counter->max_chain = DEFAULT_MAX_CHAIN;
	attr->time_offset = RECORD_HEADER_SIZE +
			    size_of_fields(type, SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID);
	attr->registers_size = size_of_fields(counter->register_mask, UINT64_MAX);
	attr->trailer_size = attr->has_trailers ? size_of_fields(type, TRAILER_FIELDS) : 0;
}

static void locate_ids(struct attr_table *table, const struct attr *first)
{
	uint64_t type = first->sample_type;

	if (type & SAMPLE_IDENTIFIER) {
		table->sample_id_offset = RECORD_HEADER_SIZE;
		table->trailer_id_offset = WORD_SIZE;
	} else if (type & SAMPLE_ID) {
		table->sample_id_offset =
			first->time_offset + size_of_fields(type, SAMPLE_TIME | SAMPLE_ADDR);
		table->trailer_id_offset =
			size_of_fields(type, SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU);
	}
	if (!first->has_trailers)
		table->trailer_id_offset = 0;
}

struct error *attr_table_add(struct attr_table *table, struct cursor bytes, struct cursor ids)
{
	struct capture_info *info = table->info;
	struct attr *attr = arena_new(&info->arena, struct attr);
	struct error *err = NULL;

	if (!attr)
		return error_no_memory();
	if (table->attrs.len == MAX_ATTRS)
		return error_new(ERROR_FORMAT, "it has more than %d events", MAX_ATTRS);
	attr->stored.size = (size_t)min_u64(bytes.left, ATTR_SHOWN_SIZE);
	attr->stored.data = arena_copy(&info->arena, bytes.position, attr->stored.size);
	parse_attr(bytes, attr);
	derive_layout(attr);
	attr->counter.index = (uint32_t)info->counters.len;
	attr->counter.name = attr_derive_name(attr, &info->arena);
	if (!attr->counter.name || !attr->stored.data || !vec_push(&table->attrs, attr) ||
	    !vec_push(&info->counters, &attr->counter))
		return error_no_memory();
	if (table->attrs.len == 1)
		locate_ids(table, attr);
	info->losses_overlap |= (attr->read_format & READ_LOST) != 0;
	while (!err && ids.left >= WORD_SIZE)
		err = attr_table_add_id(table, attr, cursor_u64(&ids));
	return err;
}

struct error *attr_table_add_id(struct attr_table *table, struct attr *attr, uint64_t id)
{
	return error_unless_allocated(attr_table_find(table, id) ||
				      table_put(&table->by_id, id, attr));
}

void attr_table_deinit(struct attr_table *table)
{
	vec_free(&table->attrs);
	table_deinit(&table->by_id);
}

struct attr *attr_of_record(const struct attr_table *table, uint32_t type, struct span record)
{
	if (table->attrs.len <= 1)
		return table->attrs.len ? table->attrs.data[0] : NULL;

	struct attr *first = table->attrs.data[0];
	bool is_sample = type == RECORD_SAMPLE;
	size_t offset = is_sample ? table->sample_id_offset : table->trailer_id_offset;
	if (!offset)
		return first;

	struct cursor cursor =
		cursor_at(record, is_sample ? offset : record.size - offset, first->big_endian);
	uint64_t id = cursor_u64(&cursor);
	struct attr *attr = attr_table_find(table, id);
	/* What the recorder made up has id 0, or even lacks a trailer. */
	return attr || (is_sample && id) ? attr : first;
}

uint64_t time_of_record(const struct attr_table *table, uint32_t type, struct span record)
{
	const struct attr *attr = attr_of_record(table, type, record);

	/*
	 * Without trailers only samples have times; sorting them
	 * would part them from their maps.
	 */
	if (!attr || !attr->has_trailers || !attr->counter.has_time)
		return 0;

	size_t offset = attr->time_offset;
	if (type != RECORD_SAMPLE) {
		if (record.size < RECORD_HEADER_SIZE + attr->trailer_size)
			return 0;
		offset = record.size - attr->trailer_size +
			 (attr->sample_type & SAMPLE_TID ? WORD_SIZE : 0);
	}

	struct cursor cursor = cursor_at(record, offset, attr->big_endian);
	uint64_t time = cursor_u64(&cursor);
	return time == UINT64_MAX ? 0 : time;
}

struct error *attr_set_name(struct attr_table *table, struct attr *attr, struct span name,
			    enum name_source source)
{
	if (source < attr->name_source || !name.size || !name.data[0])
		return NULL;

	const char *copy = arena_strndup(&table->info->arena, (const char *)name.data, name.size);
	if (!copy)
		return error_no_memory();
	attr->counter.name = copy;
	attr->counter.marks_switches |=
		attr->counter.is_tracepoint && starts_with(copy, SWITCH_TRACEPOINT);
	attr->counter.marks_wakings =
		attr->counter.is_tracepoint && starts_with(copy, WAKING_TRACEPOINT);
	if (attr->counter.type == TYPE_SOFTWARE && attr->counter.config == SOFTWARE_BPF_OUTPUT &&
	    starts_with(copy, OFF_CPU_EVENT)) {
		attr->counter.is_off_cpu = attr->counter.counts_time = true;
		attr->counter.has_callchain |= (attr->sample_type & SAMPLE_RAW) != 0;
	}
	attr->name_source = source;
	return NULL;
}
