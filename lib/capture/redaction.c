#include "capture/redaction.h"

#include "capture/decode.h"
#include "capture/resync.h"

#define BUILD_ID_PATH_OFFSET 36
#define WHOLE UINT64_MAX

/* A process, from its fork or exec to its next exec. */
struct program_run {
	uint64_t start;
	uint64_t needed_until; /* WHOLE if it has samples; else its last fork of a run that has */
	struct program_run *previous; /* of its pid */
	struct program_run *parent;   /* whose mappings it starts with */
	int32_t parent_tid;
	struct table forkers; /* the threads that those runs have their names from */
};

/* Kept bytes that may have to go. */
struct tied_record {
	uint64_t start, end;
	enum {
		TIED_TO_SAMPLES,  /* of its run */
		TIED_TO_HERITAGE, /* a child of its run may need it too */
		TIED_TO_FORKER,	  /* the same, if the child is of this thread */
		TIED_TO_PATH,
		TIED_TO_NOTHING, /* it is blanked */
	} tie;
	int32_t tid;
	const struct program_run *run;
	const char *path; /* interned */
};

void redaction_init(struct redaction *redaction, const struct metadata *metadata)
{
	*redaction = (struct redaction){ .metadata = metadata };
	string_pool_init(&redaction->paths);
}

void redaction_deinit(struct redaction *redaction)
{
	table_for_each(slot, &redaction->runs) {
		for (struct program_run *run = slot->item; run; run = run->previous)
			table_deinit(&run->forkers);
	}
	table_deinit(&redaction->runs);
	table_deinit(&redaction->needed_paths);
	vec_free(&redaction->records);
	string_pool_deinit(&redaction->paths);
	arena_deinit(&redaction->arena);
}

static bool is_of_process(uint32_t type)
{
	return type == RECORD_MMAP || type == RECORD_MMAP2 || type == RECORD_COMM ||
	       type == RECORD_FORK || type == RECORD_EXIT || type == RECORD_SWITCH ||
	       type == RECORD_SWITCH_CPU_WIDE || type == RECORD_CALLCHAIN_DEFERRED;
}

bool redaction_allows_record(uint32_t type)
{
	switch (type) {
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
	case RECORD_KSYMBOL:
	case RECORD_HEADER_ATTR:
	case RECORD_HEADER_EVENT_TYPE:
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_HEADER_BUILD_ID:
	case RECORD_FINISHED_ROUND:
	case RECORD_EVENT_UPDATE:
	case RECORD_TIME_CONV:
	case RECORD_HEADER_FEATURE:
	case RECORD_SIMPLEPERF_EVENT_ID:
	case RECORD_SIMPLEPERF_TRACING_DATA:
		return true;
	default:
		return is_of_process(type);
	}
}

/* The command line may be that of another process, and BPF programs are anyone's. */
bool redaction_allows_feature(uint64_t feature)
{
	if (feature > FEATURE_LAST_OF_MACHINE)
		return metadata_wants_feature(feature);
	return feature != FEATURE_CMDLINE && feature != FEATURE_BPF_PROG_INFO &&
	       feature != FEATURE_BPF_BTF;
}

/* NULL if memory ran out. */
static struct program_run *start_run(struct redaction *redaction, int32_t pid, uint64_t position)
{
	struct program_run *previous = table_get(&redaction->runs, (uint32_t)pid);
	struct program_run *run = arena_new(&redaction->arena, struct program_run);

	if (!run)
		return NULL;
	*run = (struct program_run){ .start = position, .previous = previous };
	if (previous)
		table_replace(&redaction->runs, hash_u64((uint32_t)pid), previous, run);
	return previous || table_put(&redaction->runs, (uint32_t)pid, run) ? run : NULL;
}

static struct program_run *run_of(struct redaction *redaction, const struct event *event,
				  uint64_t position)
{
	struct program_run *run = table_get(&redaction->runs, (uint32_t)event->pid);
	bool is_forked = event->kind == EVENT_FORK && event->pid == event->tid &&
			 event->pid != event->fork.parent_pid;

	if (run && !is_forked && !(event->kind == EVENT_COMM && event->comm.exec))
		return run;
	run = start_run(redaction, event->pid, position);
	if (run && is_forked && event->fork.inherits_maps) {
		run->parent = table_get(&redaction->runs, (uint32_t)event->fork.parent_pid);
		run->parent_tid = event->fork.parent_tid;
	}
	return run;
}

static bool add_record_of_process(struct redaction *redaction, uint32_t type, struct span bytes,
				  struct tied_record tied)
{
	const struct attr *attr = attr_of_record(&redaction->metadata->attrs, type, bytes);
	struct capture_info losses = { 0 };
	struct event event = { 0 };

	if (!attr || !decode_sideband(attr, &(struct record){ bytes, NULL }, &losses, &event))
		return vec_push(&redaction->records, tied);
	if (event.kind == EVENT_MAP && event.map.kernel)
		return true;
	if (event.kind == EVENT_MAP && !(tied.path = intern(&redaction->paths, event.map.path)))
		return false;
	if (event.kind == EVENT_MAP || event.kind == EVENT_FORK || event.kind == EVENT_COMM)
		tied.tie = event.kind == EVENT_COMM && event.tid != event.pid ? TIED_TO_FORKER
									      : TIED_TO_HERITAGE;
	tied.tid = event.tid;
	tied.run = run_of(redaction, &event, tied.start);
	return tied.run && vec_push(&redaction->records, tied);
}

/* Empty for the kernel and its modules, which stay. */
static struct span path_of_build_id(struct span entry, bool big_endian)
{
	struct cursor header = cursor_over(entry, big_endian),
		      path = cursor_at(entry, BUILD_ID_PATH_OFFSET, big_endian);

	if ((read_record_header(&header).misc & MISC_MODE_MASK) == MISC_KERNEL)
		return (struct span){ 0 };
	return cursor_span(&path, path.left ? strnlen((const char *)path.position, path.left) : 0);
}

bool redaction_add_record(struct redaction *redaction, struct span record, uint64_t position)
{
	const struct capture_info *info = &redaction->metadata->info;
	struct cursor cursor = cursor_over(record, info->big_endian);
	struct record_header header = read_record_header(&cursor);
	struct tied_record tied = { .start = position, .end = position + record.size };

	if (is_of_process(header.type))
		return add_record_of_process(redaction, header.type, record, tied);
	if (header.type == RECORD_HEADER_TRACING_DATA && has_payload(header)) {
		tied.tie = TIED_TO_NOTHING;
		tied.start = tied.end + info->tracing.task_names_offset;
		tied.end = tied.start + info->tracing.task_names_size;
		return vec_push(&redaction->records, tied);
	}

	struct span path = header.type == RECORD_HEADER_BUILD_ID
				   ? path_of_build_id(record, info->big_endian)
				   : (struct span){ 0 };
	if (!path.size)
		return true;
	tied.tie = TIED_TO_PATH;
	tied.path = intern_bytes(&redaction->paths, (const char *)path.data, path.size);
	return tied.path && vec_push(&redaction->records, tied);
}

void redaction_add_sample(struct redaction *redaction, int32_t pid, uint64_t position,
			  bool is_in_exec)
{
	struct program_run *run = table_get(&redaction->runs, (uint32_t)pid);

	while (run && run->start >= position)
		run = run->previous;
	if (run)
		run->needed_until = WHOLE;
	if (run && run->previous && is_in_exec)
		run->previous->needed_until = WHOLE;
}

static bool need_ancestors(const struct program_run *run)
{
	for (; run->parent; run = run->parent) {
		struct program_run *parent = run->parent;
		bool was_needed = parent->needed_until;

		parent->needed_until = max_u64(parent->needed_until, run->start);
		if (!table_get(&parent->forkers, (uint32_t)run->parent_tid) &&
		    !table_put(&parent->forkers, (uint32_t)run->parent_tid, parent))
			return false;
		if (was_needed)
			break;
	}
	return true;
}

static bool stays(const struct redaction *redaction, const struct tied_record *record)
{
	const struct program_run *run = record->run;

	if (record->tie == TIED_TO_PATH)
		return table_get(&redaction->needed_paths, (uintptr_t)record->path);
	if (!run || run->needed_until == WHOLE)
		return run;
	return record->start < run->needed_until &&
	       (record->tie == TIED_TO_HERITAGE ||
		(record->tie == TIED_TO_FORKER && table_get(&run->forkers, (uint32_t)record->tid)));
}

bool redaction_finish(struct redaction *redaction)
{
	table_for_each(slot, &redaction->runs) {
		for (const struct program_run *run = slot->item; run; run = run->previous) {
			if (run->needed_until == WHOLE && !need_ancestors(run))
				return false;
		}
	}
	vec_for_each(record, &redaction->records) {
		if (record->run && record->path && stays(redaction, record) &&
		    !table_get(&redaction->needed_paths, (uintptr_t)record->path) &&
		    !table_put(&redaction->needed_paths, (uintptr_t)record->path, redaction))
			return false;
	}
	return true;
}

static struct error *write_blank(struct sink *out, uint64_t size)
{
	struct error *err = NULL;

	for (; !err && size; size--)
		err = sink_write(out, "\n", 1);
	return err;
}

struct error *redaction_copy(struct redaction *redaction, struct file_part part, struct sink *out)
{
	uint64_t end = part.offset + part.size;

	for (; redaction->next_record < redaction->records.len; redaction->next_record++) {
		const struct tied_record *record = &redaction->records.data[redaction->next_record];

		if (record->start >= end)
			break;
		if (stays(redaction, record) || record->start < part.offset)
			continue;

		struct error *err =
			sink_copy(out, (struct file_part){ part.fd, part.offset,
							   record->start - part.offset });
		part.offset = min_u64(record->end, end);
		if (!err && record->tie == TIED_TO_NOTHING)
			err = write_blank(out, part.offset - record->start);
		if (err)
			return err;
	}
	return sink_copy(out, (struct file_part){ part.fd, part.offset, end - part.offset });
}

/* Takes the next entry of a feature that lists files. The path is empty if the entry is to stay. */
static struct span take_entry(const struct metadata *metadata, uint64_t feature,
			      struct cursor *entries, struct span *path_ret)
{
	struct cursor ahead = *entries;

	if (feature != FEATURE_BUILD_ID) {
		struct span entry = cursor_span(entries, sizeof(uint32_t) + cursor_u32(&ahead));

		*path_ret = simpleperf_path_of_entry(feature, entry);
		return entry;
	}

	struct span entry =
		cursor_span(entries, max_u64(read_record_header(&ahead).size, RECORD_HEADER_SIZE));
	*path_ret = path_of_build_id(entry, metadata->info.big_endian);
	return entry;
}

static bool drop_unneeded_files(struct redaction *redaction, uint64_t feature,
				struct encoder *encoder, size_t start)
{
	struct cursor entries = encoder_cursor(encoder, start);

	for (encoder->bytes.len = start; entries.left;) {
		struct span path, entry = take_entry(redaction->metadata, feature, &entries, &path);
		const char *interned = path.size ? intern_bytes(&redaction->paths,
								(const char *)path.data, path.size)
						 : "";

		if (!interned)
			return false;
		if (!entry.size ||
		    (path.size && !table_get(&redaction->needed_paths, (uintptr_t)interned)))
			continue;
		memmove(encoder->bytes.data + encoder->bytes.len, entry.data, entry.size);
		encoder->bytes.len += entry.size;
	}
	return true;
}

bool redaction_edit_feature(struct redaction *redaction, uint64_t feature, struct encoder *encoder,
			    size_t start)
{
	const struct tracing_data *tracing = &redaction->metadata->info.tracing;

	if (feature == FEATURE_BUILD_ID || feature == FEATURE_SIMPLEPERF_FILE ||
	    feature == FEATURE_SIMPLEPERF_FILE2)
		return drop_unneeded_files(redaction, feature, encoder, start);
	if (feature == FEATURE_TRACING_DATA && tracing->task_names_size &&
	    tracing->task_names_offset + tracing->task_names_size <= encoder->bytes.len - start)
		memset(encoder->bytes.data + start + tracing->task_names_offset, '\n',
		       tracing->task_names_size);
	return true;
}
