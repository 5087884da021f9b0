#include "cmd/filter_check.h"

static struct error *no_such_event(const char *subject, const counter_list *counters,
				   const char *name)
{
	struct text names = { 0 };

	vec_for_each(counter, counters)
		text_printf(&names, "%s%s", names.len ? ", " : "", (*counter)->name);

	struct error *err =
		text_string(&names)
			? error_new(ERROR_FORMAT, "%s%s event '%s', only %s",
				    subject ? subject : "",
				    subject ? ": it has no" : "no capture has an", name, names.data)
			: error_no_memory();
	text_deinit(&names);
	return err;
}

struct error *check_events(const struct filter *filter, const char *path,
			   const counter_list *counters)
{
	vec_for_each(name, &filter->counters) {
		bool is_known = false;

		vec_for_each(counter, counters)
			is_known |= counter_answers_to(*counter, *name);
		if (!is_known)
			return no_such_event(path, counters, *name);
	}
	return NULL;
}

struct error *check_fields(const struct filter *filter, const struct capture_info *info)
{
	bool has_cpu = false, has_time = false;

	vec_for_each(counter, &info->counters) {
		has_cpu |= (*counter)->has_cpu;
		has_time |= (*counter)->has_time;
	}
	if (filter->times.len && !has_time)
		return error_new(ERROR_FORMAT,
				 "%s: its samples have no times; perf record -T adds them",
				 info->path);
	if (filter->cpus.len && !has_cpu)
		return error_new(
			ERROR_FORMAT,
			"%s: its samples do not say on which CPU they were; perf record --sample-cpu adds that",
			info->path);
	if (filter->time_shares.len && !info->last_sample_time)
		return error_new(ERROR_FORMAT,
				 "%s: it does not state its duration, so --time must be in seconds",
				 info->path);
	return NULL;
}
