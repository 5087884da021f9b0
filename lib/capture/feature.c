/* The contents of the header features. */
#include <inttypes.h>

#include "capture/metadata.h"

typedef struct error *feature_reader_fn(struct metadata *metadata, struct cursor *contents);

/* A length, then that many bytes, padded with NULs. */
static struct span read_sized_string(struct cursor *cursor)
{
	return cursor_span(cursor, cursor_u32(cursor));
}

static struct error *read_string(struct metadata *metadata, struct cursor *cursor, const char **ret)
{
	struct span string = read_sized_string(cursor);

	if (!string.size || !string.data[0])
		return NULL;
	*ret = arena_strndup(&metadata->info.arena, (const char *)string.data, string.size);
	return error_unless_allocated(*ret);
}

static struct error *read_hostname(struct metadata *metadata, struct cursor *contents)
{
	return read_string(metadata, contents, &metadata->info.hostname);
}

static struct error *read_os_release(struct metadata *metadata, struct cursor *contents)
{
	return read_string(metadata, contents, &metadata->info.os_release);
}

static struct error *read_version(struct metadata *metadata, struct cursor *contents)
{
	return read_string(metadata, contents, &metadata->info.perf_version);
}

static struct error *read_arch(struct metadata *metadata, struct cursor *contents)
{
	return read_string(metadata, contents, &metadata->info.arch_name);
}

static struct error *read_cpu_description(struct metadata *metadata, struct cursor *contents)
{
	return read_string(metadata, contents, &metadata->info.cpu_description);
}

static struct error *read_cpu_count(struct metadata *metadata, struct cursor *contents)
{
	cursor_skip(contents, 4); /* available */
	metadata->info.cpus_online = cursor_u32(contents);
	return NULL;
}

static struct error *read_memory_size(struct metadata *metadata, struct cursor *contents)
{
	metadata->info.memory_bytes = cursor_u64(contents) * KIB;
	return NULL;
}

static struct error *read_sample_times(struct metadata *metadata, struct cursor *contents)
{
	metadata->info.first_sample_time = cursor_u64(contents);
	metadata->info.last_sample_time = cursor_u64(contents);
	if (metadata->info.last_sample_time >= OFF_CPU_SUMS_TIME)
		metadata->info.first_sample_time = metadata->info.last_sample_time = 0;
	return NULL;
}

/* perf record -k notes what both clocks showed at one moment. */
static struct error *read_clock_data(struct metadata *metadata, struct cursor *contents)
{
	cursor_skip(contents, 8); /* its version, and which clock */

	uint64_t wall_time = cursor_u64(contents);
	metadata->info.clock_origin = wall_time - cursor_u64(contents);
	metadata->info.has_clock_origin = cursor_ok(contents);
	return NULL;
}

static struct error *read_command_line(struct metadata *metadata, struct cursor *contents)
{
	metadata->info.command_line.len = 0;
	for (uint32_t count = cursor_u32(contents); count; count--) {
		const char *argument = "";
		struct error *err = read_string(metadata, contents, &argument);

		if (err || !cursor_ok(contents))
			return err;
		if (!vec_push(&metadata->info.command_line, argument))
			return error_no_memory();
	}
	return NULL;
}

struct error *metadata_read_event_desc(struct metadata *metadata, struct cursor *contents)
{
	struct attr_table *table = &metadata->attrs;
	uint32_t count = cursor_u32(contents), attr_size = cursor_u32(contents);
	struct error *err = NULL;

	for (uint32_t i = 0; !err && i < count && cursor_ok(contents); i++) {
		cursor_skip(contents, attr_size);
		uint32_t id_count = cursor_u32(contents);
		struct span name = read_sized_string(contents);
		struct cursor ids = cursor_slice(contents, (uint64_t)id_count * WORD_SIZE);
		struct attr *attr = ids.left ? attr_table_find(table, cursor_u64(&ids)) : NULL;

		if (!attr && i < table->attrs.len && (!id_count || count == table->attrs.len))
			attr = table->attrs.data[i];
		if (attr)
			err = attr_set_name(table, attr, name, NAME_STORED);
	}
	return err;
}

static struct error *read_or_keep_event_desc(struct metadata *metadata, struct cursor *contents)
{
	if (metadata->attrs.attrs.len)
		return metadata_read_event_desc(metadata, contents);

	struct span kept = { arena_copy(&metadata->info.arena, contents->position, contents->left),
			     contents->left };
	if (!kept.data)
		return error_no_memory();
	metadata->early_names = cursor_over(kept, contents->big_endian);
	return NULL;
}

static struct error *read_groups(struct metadata *metadata, struct cursor *contents)
{
	const struct attr_table *table = &metadata->attrs;

	for (uint32_t count = cursor_u32(contents); count && cursor_ok(contents); count--) {
		read_sized_string(contents); /* its name */
		uint64_t leader = cursor_u32(contents), members = cursor_u32(contents);

		if (members && leader + members <= table->attrs.len)
			table->attrs.data[leader]->counter.followers = (uint32_t)members - 1;
	}
	return NULL;
}

static feature_reader_fn *const feature_readers[] = {
	[FEATURE_TRACING_DATA] = metadata_read_tracing_data,
	[FEATURE_BUILD_ID] = metadata_read_build_ids,
	[FEATURE_HOSTNAME] = read_hostname,
	[FEATURE_OSRELEASE] = read_os_release,
	[FEATURE_VERSION] = read_version,
	[FEATURE_ARCH] = read_arch,
	[FEATURE_NRCPUS] = read_cpu_count,
	[FEATURE_CPUDESC] = read_cpu_description,
	[FEATURE_CPUID] = metadata_read_cpu_id,
	[FEATURE_TOTAL_MEM] = read_memory_size,
	[FEATURE_CMDLINE] = read_command_line,
	[FEATURE_EVENT_DESC] = read_or_keep_event_desc,
	[FEATURE_GROUP_DESC] = read_groups,
	[FEATURE_SAMPLE_TIME] = read_sample_times,
	[FEATURE_CLOCK_DATA] = read_clock_data,
	[FEATURE_SIMPLEPERF_FILE] = simpleperf_read_files,
	[FEATURE_SIMPLEPERF_META] = simpleperf_read_meta,
	[FEATURE_SIMPLEPERF_FILE2] = simpleperf_read_file_messages,
};

bool metadata_wants_feature(uint64_t feature)
{
	return feature < ARRAY_SIZE(feature_readers) && feature_readers[feature];
}

struct error *metadata_read_feature(struct metadata *metadata, uint64_t feature,
				    struct cursor contents)
{
	/* In a pipe, an empty one only marks the end of the features, whatever its number. */
	if (!metadata_wants_feature(feature) || !contents.left)
		return NULL;

	struct error *err = feature_readers[feature](metadata, &contents);
	if (err || cursor_ok(&contents))
		return err;
	return capture_info_add_damage(&metadata->info, "header feature %" PRIu64 " is damaged",
				       feature);
}
