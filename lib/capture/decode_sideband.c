/* The records that say what the samples mean: maps, names, forks and exits. */
#include "capture/decode.h"

#define MAP_KIND 3 /* in the flags of a mapping */
#define MAP_KIND_PRIVATE 2
#define KSYMBOL_TYPE_BPF 1
#define KSYMBOL_FLAG_UNREGISTER 1

void read_trailer(const struct attr *attr, struct span record, struct event *event)
{
	struct cursor cursor =
		cursor_at(record, record.size - attr->trailer_size, attr->big_endian);
	uint64_t type = attr->has_trailers && cursor_ok(&cursor) ? attr->sample_type : 0;

	event->pid = type & SAMPLE_TID ? cursor_s32(&cursor) : ID_UNKNOWN;
	event->tid = type & SAMPLE_TID ? cursor_s32(&cursor) : ID_UNKNOWN;
	event->time = type & SAMPLE_TIME ? cursor_u64(&cursor) : 0;
	cursor_skip(&cursor, size_of_fields(type, SAMPLE_ID | SAMPLE_STREAM_ID));
	event->cpu = type & SAMPLE_CPU ? cursor_s32(&cursor) : ID_UNKNOWN;
}

static void read_file_identity(struct cursor *body, struct record_header header,
			       struct map_event *map)
{
	if (header.misc & MISC_MMAP_BUILD_ID) {
		uint8_t size = cursor_u8(body);

		cursor_skip(body, 3);
		struct span field = cursor_span(body, BUILD_ID_MAX);
		map->build_id = build_id_from(
			(struct span){ field.data, (size_t)min_u64(size, field.size) });
	} else {
		map->file.major = cursor_u32(body);
		map->file.minor = cursor_u32(body);
		map->file.inode = cursor_u64(body);
		map->file.generation = cursor_u64(body);
	}
}

static enum event_kind read_map(struct cursor *body, struct record_header header,
				struct event *event)
{
	struct map_event *map = &event->map;

	*map = (struct map_event){
		.kernel = (header.misc & MISC_MODE_MASK) == MISC_KERNEL,
		.executable = !(header.misc & MISC_MMAP_DATA),
	};
	event->pid = cursor_s32(body);
	event->tid = cursor_s32(body);
	map->start = cursor_u64(body);
	map->size = cursor_u64(body);
	map->file_offset = cursor_u64(body);
	if (header.type == RECORD_MMAP2) {
		read_file_identity(body, header, map);
		if (cursor_u32(body) & PROTECTION_SIMPLEPERF_JIT)
			map->file_offset = map->start; /* as its symbols have run-time addresses */
		uint32_t sharing = cursor_u32(body) & MAP_KIND;
		map->is_private = sharing == MAP_KIND_PRIVATE;
		map->is_shared = sharing && !map->is_private;
	}
	map->path = cursor_string(body);
	return EVENT_MAP;
}

static enum event_kind read_comm(struct cursor *body, struct record_header header,
				 struct event *event)
{
	event->pid = cursor_s32(body);
	event->tid = cursor_s32(body);
	event->comm.name = cursor_string(body);
	event->comm.exec = header.misc & MISC_COMM_EXEC;
	return EVENT_COMM;
}

static enum event_kind read_task(struct cursor *body, struct record_header header,
				 struct event *event)
{
	event->pid = cursor_s32(body);
	event->fork.parent_pid = cursor_s32(body);
	event->tid = cursor_s32(body);
	event->fork.parent_tid = cursor_s32(body);
	event->fork.inherits_maps = !(header.misc & MISC_FORK_EXEC);
	return header.type == RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
}

static enum event_kind read_kernel_symbol(struct cursor *body, struct kernel_symbol_event *symbol)
{
	symbol->start = cursor_u64(body);
	symbol->size = cursor_u32(body);
	symbol->is_bpf = cursor_u16(body) == KSYMBOL_TYPE_BPF;
	symbol->removed = cursor_u16(body) & KSYMBOL_FLAG_UNREGISTER;
	symbol->name = cursor_string(body);
	/* perf finds these in kallsyms, which has no sizes, and gives each a page. */
	symbol->has_guessed_size = starts_with(symbol->name, "bpf_trampoline_") ||
				   starts_with(symbol->name, "bpf_dispatcher_");
	return EVENT_KERNEL_SYMBOL;
}

static enum event_kind read_switch(struct cursor *body, struct record_header header,
				   struct event *event)
{
	struct switch_event *change = &event->context_switch;

	*change = (struct switch_event){ header.misc & MISC_SWITCH_OUT,
					 header.misc & MISC_SWITCH_PREEMPTED, event->pid,
					 event->tid };
	if (change->is_out) {
		change->next_pid = header.type == RECORD_SWITCH ? ID_UNKNOWN : cursor_s32(body);
		change->next_tid = header.type == RECORD_SWITCH ? ID_UNKNOWN : cursor_s32(body);
	}
	return EVENT_SWITCH;
}

static enum event_kind read_body(struct cursor *body, struct record_header header,
				 struct capture_info *info, struct event *event)
{
	switch (header.type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return is_guest_record(header) ? EVENT_END : read_map(body, header, event);
	case RECORD_COMM:
		return read_comm(body, header, event);
	case RECORD_FORK:
	case RECORD_EXIT:
		return read_task(body, header, event);
	case RECORD_KSYMBOL:
		return read_kernel_symbol(body, &event->kernel_symbol);
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		return read_switch(body, header, event);
	case RECORD_ITRACE_START:
		event->pid = cursor_s32(body);
		event->tid = cursor_s32(body);
		return EVENT_TRACE_START;
	case RECORD_LOST:
		cursor_skip(body, WORD_SIZE); /* id */
		info->lost_records = add_saturating(info->lost_records, cursor_u64(body));
		return EVENT_LOSS;
	case RECORD_NAMESPACES:
		event->pid = cursor_s32(body);
		event->tid = cursor_s32(body);
		return EVENT_REMARK;
	case RECORD_BPF_EVENT:
	case RECORD_TEXT_POKE:
		return EVENT_REMARK;
	case RECORD_CGROUP:
		event->cgroup.id = cursor_u64(body);
		event->cgroup.path = cursor_string(body);
		return EVENT_CGROUP;
	case RECORD_LOST_SAMPLES:
		if (!(header.misc & MISC_LOST_SAMPLES_FILTERED))
			info->lost_samples = add_saturating(info->lost_samples, cursor_u64(body));
		return EVENT_END;
	default:
		return EVENT_END;
	}
}

bool decode_sideband(const struct attr *attr, const struct record *record,
		     struct capture_info *info, struct event *ret)
{
	struct cursor body = cursor_over(record->bytes, attr->big_endian);
	struct record_header header = read_record_header(&body);

	ret->record = *record;
	read_trailer(attr, record->bytes, ret);
	ret->kind = read_body(&body, header, info, ret);
	return cursor_ok(&body);
}

bool decode_deferred_chain(const struct attr *attr, const struct record *record,
			   struct deferred_chain *ret)
{
	struct cursor body = cursor_at(record->bytes, RECORD_HEADER_SIZE, attr->big_endian);
	struct event origin;

	read_trailer(attr, record->bytes, &origin);
	ret->tid = origin.tid;
	ret->cookie = cursor_u64(&body);
	ret->entries.bytes = cursor_array(&body, cursor_u64(&body), WORD_SIZE);
	ret->entries.chunk = record->chunk;
	return cursor_ok(&body);
}
