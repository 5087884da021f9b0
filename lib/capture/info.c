#include "capture/info.h"

/* Past these, more of the same says nothing new. */
#define MAX_DAMAGE_NOTES 10
#define MAX_RECORD_TYPES 256

/* clang-format off */
static const char *const record_type_names[] = {
	[1] = "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
	"MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE", "NAMESPACES",
	"KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED",
	[64] = "HEADER_ATTR", "HEADER_EVENT_TYPE", "HEADER_TRACING_DATA", "HEADER_BUILD_ID",
	"FINISHED_ROUND", "ID_INDEX", "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP",
	"CPU_MAP", "STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "HEADER_FEATURE",
	"COMPRESSED", "FINISHED_INIT", "COMPRESSED2", "BPF_METADATA", "SCHEDSTAT_CPU",
	"SCHEDSTAT_DOMAIN",
};
/* clang-format on */

const char *record_type_name(uint32_t type)
{
	return type < ARRAY_SIZE(record_type_names) ? record_type_names[type] : NULL;
}

uint64_t capture_info_lost(const struct capture_info *info)
{
	if (info->losses_overlap)
		return max_u64(info->lost_records, info->lost_samples);
	return add_saturating(info->lost_records, info->lost_samples);
}

struct error *capture_info_add_damage(struct capture_info *info, const char *format, ...)
{
	const char *note = "there is more damage than is listed here";
	va_list args;

	if (info->damage.len > MAX_DAMAGE_NOTES)
		return NULL;
	if (info->damage.len < MAX_DAMAGE_NOTES) {
		va_start(args, format);
		note = arena_vprintf(&info->arena, format, args);
		va_end(args);
	}
	return error_unless_allocated(note && vec_push(&info->damage, note));
}

bool capture_info_count_records(struct capture_info *info, uint32_t type, uint64_t count)
{
	size_t i = 0;

	while (i < info->record_counts.len && info->record_counts.data[i].type < type)
		i++;
	if (i == info->record_counts.len || info->record_counts.data[i].type != type) {
		if (info->record_counts.len == MAX_RECORD_TYPES)
			return true;
		if (!vec_reserve(&info->record_counts, 1))
			return false;

		struct record_count *place = &info->record_counts.data[i];
		memmove(place + 1, place, (info->record_counts.len++ - i) * sizeof(*place));
		*place = (struct record_count){ .type = type };
	}
	info->record_counts.data[i].count += count;
	return true;
}

void capture_info_deinit(struct capture_info *info)
{
	vec_free(&info->command_line);
	vec_free(&info->first_threads);
	vec_free(&info->counters);
	vec_free(&info->tracing.formats);
	vec_free(&info->build_ids);
	vec_for_each(list, &info->symbol_lists)
		vec_free(&list->symbols);
	vec_free(&info->symbol_lists);
	vec_free(&info->record_counts);
	vec_free(&info->damage);
	arena_deinit(&info->arena);
}

const char *capture_limit_text(enum capture_limit limit)
{
	static const char *const texts[CAPTURE_LIMIT_COUNT] = {
		[LIMIT_SORTED_STRETCHES] =
			"some records are out of order: they were too scattered in time to be sorted",
		[LIMIT_LINE_BEHIND_DEFERRED] =
			"some samples are out of order: their deferred callchains came too late to wait for",
		[LIMIT_DEFERRED_SAMPLES] =
			"some samples lack their user frames: too many awaited a deferred callchain at once",
	};

	return texts[limit];
}
