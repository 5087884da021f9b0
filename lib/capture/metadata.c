/* The records through which a pipe describes itself. */
#include "capture/metadata.h"

#define EVENT_TYPE_NAME_SIZE 64
#define EVENT_UPDATE_NAME 2
#define BUILD_ID_FIELD_SIZE 24
#define THREAD_NAME_SIZE 16

void metadata_init(struct metadata *metadata)
{
	*metadata = (struct metadata){ .attrs.info = &metadata->info };
}

void metadata_deinit(struct metadata *metadata)
{
	attr_table_deinit(&metadata->attrs);
	capture_info_deinit(&metadata->info);
}

static struct error *read_attr_record(struct metadata *metadata, struct cursor body)
{
	struct cursor size_field = body;

	cursor_skip(&size_field, 4);
	uint32_t size = cursor_u32(&size_field);
	struct cursor attr = cursor_slice(&body, size ? size : ATTR_MIN_SIZE);
	if (attr.left < ATTR_MIN_SIZE)
		return capture_info_add_damage(&metadata->info,
					       "the description of an event is damaged");

	struct error *err = attr_table_add(&metadata->attrs, attr, body);
	/* Each name comes with a copy of its attr, so there are no more names than would fit. */
	if (err || metadata->attrs.attrs.len > metadata->early_names.left / ATTR_MIN_SIZE)
		return err;

	struct cursor names = metadata->early_names;
	return metadata_read_event_desc(metadata, &names);
}

struct error *metadata_read_event_types(struct metadata *metadata, struct cursor entries)
{
	while (entries.left > WORD_SIZE) {
		uint64_t config = cursor_u64(&entries);
		struct span name =
			cursor_span(&entries, min_u64(entries.left, EVENT_TYPE_NAME_SIZE));

		/*
		 * Counters of different types can share a config; the
		 * entries are in their order.
		 */
		vec_for_each(attr, &metadata->attrs.attrs) {
			if ((*attr)->counter.config != config ||
			    (*attr)->name_source != NAME_DERIVED)
				continue;

			struct error *err =
				attr_set_name(&metadata->attrs, *attr, name, NAME_BY_CONFIG);
			if (err)
				return err;
			break;
		}
	}
	return NULL;
}

static struct error *read_event_update(struct metadata *metadata, struct cursor body)
{
	uint64_t kind = cursor_u64(&body);
	struct attr *attr = attr_table_find(&metadata->attrs, cursor_u64(&body));

	if (!cursor_ok(&body) || kind != EVENT_UPDATE_NAME || !attr)
		return NULL;
	return attr_set_name(&metadata->attrs, attr, cursor_rest(&body), NAME_STORED);
}

static struct error *read_simpleperf_ids(struct metadata *metadata, struct cursor body)
{
	struct error *err = NULL;

	cursor_skip(&body, WORD_SIZE); /* their count */
	while (!err && body.left >= 2 * WORD_SIZE) {
		uint64_t index = cursor_u64(&body), id = cursor_u64(&body);

		if (index < metadata->attrs.attrs.len)
			err = attr_table_add_id(&metadata->attrs, metadata->attrs.attrs.data[index],
						id);
	}
	return err;
}

static struct error *add_build_id(struct capture_info *info, struct record_header header,
				  struct span field, struct span path)
{
	field.size = header.misc & MISC_BUILD_ID_SIZE ? field.data[BUILD_ID_MAX] : BUILD_ID_MAX;

	struct recorded_build_id entry = {
		.path = arena_strndup(&info->arena, (const char *)path.data, path.size),
		.id = build_id_from(field),
		.kernel = (header.misc & MISC_MODE_MASK) == MISC_KERNEL,
	};
	return error_unless_allocated(entry.path &&
				      (!entry.id.size || vec_push(&info->build_ids, entry)));
}

struct error *metadata_read_build_ids(struct metadata *metadata, struct cursor *entries)
{
	struct error *err = NULL;

	while (!err && entries->left) {
		struct record_header header = read_record_header(entries);
		struct cursor entry =
			cursor_slice(entries, (uint64_t)header.size - RECORD_HEADER_SIZE);

		cursor_skip(&entry, 4); /* pid */
		struct span field = cursor_span(&entry, BUILD_ID_FIELD_SIZE);
		if (!cursor_ok(&entry))
			cursor_fail(entries);
		else if (!is_guest_record(header))
			err = add_build_id(&metadata->info, header, field, cursor_rest(&entry));
	}
	return err;
}

static struct error *read_thread_map(struct capture_info *info, struct cursor body)
{
	info->first_threads.len = 0;
	for (uint64_t left = cursor_u64(&body); left; left--) {
		int32_t tid = (int32_t)cursor_u64(&body);

		cursor_skip(&body, THREAD_NAME_SIZE);
		if (!cursor_ok(&body))
			break;
		if (tid > 0 && !vec_push(&info->first_threads, tid))
			return error_no_memory();
	}
	return NULL;
}

struct error *metadata_read_record(struct metadata *metadata, struct span record)
{
	struct cursor whole = cursor_over(record, metadata->info.big_endian), body = whole;

	switch (read_record_header(&body).type) {
	case RECORD_HEADER_ATTR:
		return read_attr_record(metadata, body);
	case RECORD_HEADER_EVENT_TYPE:
		return metadata_read_event_types(metadata, body);
	case RECORD_HEADER_BUILD_ID:
		return metadata_read_build_ids(metadata, &whole);
	case RECORD_THREAD_MAP:
		return read_thread_map(&metadata->info, body);
	case RECORD_EVENT_UPDATE:
		return read_event_update(metadata, body);
	case RECORD_HEADER_FEATURE: {
		uint64_t feature = cursor_u64(&body);

		return metadata_read_feature(metadata, feature, body);
	}
	case RECORD_HEADER_TRACING_DATA:
	case RECORD_SIMPLEPERF_TRACING_DATA: {
		struct cursor contents = cursor_slice(&body, cursor_u32(&body));

		/* perf's follows its record, and is the merge's to fetch. */
		return metadata_read_feature(metadata, FEATURE_TRACING_DATA, contents);
	}
	case RECORD_AUXTRACE_INFO:
		metadata_read_trace_setup(metadata, body);
		return NULL;
	case RECORD_TIME_CONV:
		metadata_read_time_conversion(metadata, body);
		return NULL;
	case RECORD_SIMPLEPERF_EVENT_ID:
		return read_simpleperf_ids(metadata, body);
	default:
		return NULL;
	}
}
