#include "doctor/header.h"

#include <inttypes.h>

#include "capture/attr_text.h"

void put_attr(struct writer *out, const struct counter *counter, const char *sign)
{
	CLEANUP(text_deinit) struct text text = { 0 };

	append_attr(&text, counter, sign);
	if (text_string(&text))
		put_safe(out, text.data);
	else
		writer_fail(out);
}

void put_group(struct writer *out, const counter_list *counters, const struct counter *leader)
{
	put(out, leader->followers ? "{" : "");
	for (uint32_t i = 0; i <= leader->followers; i++) {
		put(out, i ? "," : "");
		put_safe(out, counters->data[leader->index + i]->name);
	}
	put(out, leader->followers ? "}" : "");
}

/* Nothing if the value is NULL. */
static void put_fact(struct writer *out, const char *label, const char *value)
{
	if (!value)
		return;
	put_format(out, "# %s : ", label);
	put_safe(out, value);
	put_char(out, '\n');
}

static void put_events(struct writer *out, const counter_list *counters)
{
	vec_for_each(counter, counters) {
		if ((*counter)->is_synthetic)
			continue;
		put(out, "# event : name = ");
		put_safe(out, (*counter)->name);
		put(out, ", , ");
		put_attr(out, *counter, " = ");
		put_char(out, '\n');
	}
	vec_for_each(counter, counters) {
		if (!(*counter)->followers)
			continue;
		put(out, "# group: ");
		put_group(out, counters, *counter);
		put_char(out, '\n');
	}
}

static void put_time(struct writer *out, const char *which, uint64_t time)
{
	put_format(out, "# time of %s sample : %" PRIu64 ".%06" PRIu64 "\n", which,
		   time / NS_PER_SECOND, time % NS_PER_SECOND / 1000);
}

void write_header(struct writer *out, const struct capture_info *info)
{
	put(out, "# ========\n");
	put_fact(out, "hostname", info->hostname);
	put_fact(out, "os release", info->os_release);
	put_fact(out, "perf version", info->perf_version);
	put_fact(out, "arch", info->arch_name);
	if (info->cpus_online)
		put_format(out, "# nrcpus online : %" PRIu32 "\n", info->cpus_online);
	put_fact(out, "cpudesc", info->cpu_description);
	if (info->memory_bytes)
		put_format(out, "# total memory : %" PRIu64 " kB\n", info->memory_bytes / KIB);
	put(out, info->command_line.len ? "# cmdline : " : "");
	vec_for_each(argument, &info->command_line) {
		put_safe(out, *argument);
		put(out, argument == vec_last(&info->command_line) ? " \n" : " ");
	}
	put_events(out, &info->counters);
	if (info->last_sample_time) {
		put_time(out, "first", info->first_sample_time);
		put_time(out, "last", info->last_sample_time);
		put_format(out, "# sample duration : %10.3f ms\n",
			   (double)subtract_saturating(info->last_sample_time,
						       info->first_sample_time) /
				   1e6);
	}
	put(out, "# ========\n#\n");
}
