#include <inttypes.h>

#include "doctor/info.h"
#include "render/quantity.h"

#define LABEL_WIDTH 14

static void put_label(struct writer *out, const char *label)
{
	put(out, "  ");
	put_left_aligned(out, label, LABEL_WIDTH);
}

/* Nothing if the value is NULL. */
static void put_fact(struct writer *out, const char *label, const char *value)
{
	if (!value)
		return;
	put_label(out, label);
	put_safe(out, value);
	put_char(out, '\n');
}

static void put_command_line(struct writer *out, const struct capture_info *info)
{
	if (!info->command_line.len)
		return;
	put_label(out, "Command line");
	for (size_t i = 0; i < info->command_line.len; i++) {
		const char *argument = info->command_line.data[i];
		const char *quote = !*argument || strpbrk(argument, " \t\n") ? "'" : "";

		put(out, quote);
		put_safe(out, argument);
		put(out, quote);
		put_char(out, i + 1 < info->command_line.len ? ' ' : '\n');
	}
}

static void put_capture(struct writer *out, const struct capture_summary *summary)
{
	const struct capture_info *info = summary->info;
	char number[QUANTITY_SIZE];

	put_fact(out, "Path", info->path);
	put_label(out, "Form");
	put_format(out, "%s, %s-endian%s%s%s\n", layout_name(info),
		   info->big_endian ? "big" : "little", info->compressed ? ", compressed" : "",
		   info->bundle ? ", in a bundle" : "",
		   info->damage.len ? ", damaged or unfinished" : "");
	put_fact(out, "Size", info->size ? format_size(info->size, number) : NULL);
	put_fact(out, "perf version", info->perf_version);
	put_command_line(out, info);
	put_fact(out, "Duration",
		 summary->last_time
			 ? format_duration(summary->last_time - summary->first_time, number)
			 : NULL);
	put_fact(out, "Lost samples", format_count(capture_info_lost(info), number));
	put_fact(out, "Trace", info->trace.name);
}

static void put_machine(struct writer *out, const struct capture_summary *summary)
{
	const struct capture_info *info = summary->info;
	char number[QUANTITY_SIZE];

	put_fact(out, "Host", info->hostname);
	put_label(out, "Architecture");
	put_safe(out, summary->arch_name ? summary->arch_name : "unknown");
	put(out, summary->arch_name && !info->arch_name ? " (inferred)\n" : "\n");
	put_fact(out, "Kernel", info->os_release);
	put_fact(out, "Processor", info->cpu_description);
	put_fact(out, "CPUs", info->cpus_online ? format_count(info->cpus_online, number) : NULL);
	put_fact(out, "Memory",
		 info->memory_bytes ? format_size(info->memory_bytes, number) : NULL);
}

static void put_counter(struct writer *out, const struct counter *counter, struct cost total)
{
	char text[QUANTITY_SIZE];

	put(out, "  ");
	put_safe(out, counter->name);
	put_format(out, ": %s", format_cost(counter, total, text));
	if (counter->frequency)
		put_format(out, "; at %s Hz", format_count(counter->frequency, text));
	else if (counter->fixed_period)
		put_format(out, "; every %s",
			   (counter->counts_time ? format_duration
						 : format_count)(counter->fixed_period, text));
	if (counter->dump_size)
		put_format(out, "; stack dumps of %s bytes",
			   format_count(counter->dump_size, text));
	else if (counter->has_callchain)
		put(out, "; callchains");
	put_char(out, '\n');
}

static void put_record_count(struct writer *out, const struct record_count *records)
{
	const char *name = record_type_name(records->type);
	char count[QUANTITY_SIZE];

	put_right_aligned(out, format_count(records->count, count), LABEL_WIDTH);
	if (name)
		put_format(out, "  %s\n", name);
	else
		put_format(out, "  type %" PRIu32 "\n", records->type);
}

void write_info_text(struct writer *out, const struct style *style,
		     const struct capture_summary *summary)
{
	char hex[BUILD_ID_HEX_SIZE];

	put_title(out, style, "Capture");
	put_capture(out, summary);
	put_title(out, style, "\nMachine");
	put_machine(out, summary);
	put_title(out, style, "\nEvents");
	vec_for_each(counter, &summary->info->counters)
		put_counter(out, *counter, summary->totals.data[(*counter)->index]);
	put_title(out, style, "\nRecords");
	vec_for_each(records, &summary->info->record_counts)
		put_record_count(out, records);
	put_title(out, style, "\nBuild ids");
	vec_for_each(recorded, &summary->build_ids) {
		put_format(out, "  %-*s  ", 2 * BUILD_ID_MAX, build_id_hex(&recorded->id, hex));
		put_safe(out, recorded->path);
		put_char(out, '\n');
	}
	if (!summary->build_ids.len)
		put(out, "  none\n");
	put_missing_files(out, style, &summary->missing);
}
