#include <inttypes.h>
#include <stdio.h>

#include "doctor/info.h"
#include "render/json.h"

static void write_description(struct json *json, const struct capture_summary *summary)
{
	const struct capture_info *info = summary->info;

	json_string(json, "mode", layout_name(info));
	json_string(json, "endian", info->big_endian ? "big" : "little");
	json_bool(json, "compressed", info->compressed);
	json_string(json, "trace", info->trace.name);
	json_known_number(json, "size", info->size);
	json_string(json, "perf_version", info->perf_version);
	json_strings(json, "command_line", info->command_line.data, info->command_line.len);
	json_break(json);
	json_string(json, "hostname", info->hostname);
	json_string(json, "arch", summary->arch_name);
	json_bool(json, "arch_inferred", summary->arch_name && !info->arch_name);
	json_string(json, "os_release", info->os_release);
	json_string(json, "cpu", info->cpu_description);
	json_known_number(json, "cpus", info->cpus_online);
	json_known_number(json, "memory", info->memory_bytes);
	json_break(json);
	json_known_number(json, "first_time", summary->first_time);
	json_known_number(json, "last_time", summary->last_time);
	json_number(json, "lost", capture_info_lost(info));
	json_number(json, "lost_records", info->lost_records);
	json_number(json, "lost_samples", info->lost_samples);
}

static void write_counter(struct json *json, const struct counter *counter, struct cost total)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "name", counter->name);
	json_number(json, "type", counter->type);
	json_number(json, "config", counter->config);
	json_number(json, "samples", total.samples);
	json_number(json, "period", total.period);
	json_known_number(json, "frequency", counter->frequency);
	json_known_number(json, "fixed_period", counter->fixed_period);
	json_bool(json, "has_stacks", counter->has_callchain);
	json_known_number(json, "dump_size", counter->dump_size);
	json_close(json, '}');
}

static void write_record_count(struct json *json, const struct record_count *records)
{
	const char *name = record_type_name(records->type);
	char number[16];

	snprintf(number, sizeof(number), "%" PRIu32, records->type);
	json_number(json, name ? name : number, records->count);
}

static void write_build_id(struct json *json, const struct recorded_build_id *recorded)
{
	char hex[BUILD_ID_HEX_SIZE];

	json_break(json);
	json_open(json, NULL, '{');
	json_string(json, "dso", recorded->path);
	json_string(json, "build_id", build_id_hex(&recorded->id, hex));
	json_close(json, '}');
}

void write_info_json(struct writer *out, const struct capture_summary *summary,
		     const struct warnings *warnings)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_number(&json, "schema", JSON_SCHEMA);
	write_description(&json, summary);
	json_open(&json, "events", '[');
	vec_for_each(counter, &summary->info->counters)
		write_counter(&json, *counter, summary->totals.data[(*counter)->index]);
	json_close(&json, ']');
	json_break(&json);
	json_open(&json, "records", '{');
	vec_for_each(records, &summary->info->record_counts)
		write_record_count(&json, records);
	json_close(&json, '}');
	json_open(&json, "build_ids", '[');
	vec_for_each(recorded, &summary->build_ids)
		write_build_id(&json, recorded);
	json_close(&json, ']');
	json_missing_files(&json, &summary->missing);
	json_break(&json);
	json_warnings(&json, warnings);
	json_end(&json);
}
