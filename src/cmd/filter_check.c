#include "cmd/filter_check.h"

#include "cli/option_values.h"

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

/* `name` may be NULL. */
static struct error *check_event(const char *name, const char *path, const counter_list *counters)
{
	bool is_known = !name;

	vec_for_each(counter, counters)
		is_known = is_known || counter_answers_to(*counter, name);
	return is_known ? NULL : no_such_event(path, counters, name);
}

struct error *check_events(const struct filter *filter, const char *path,
			   const counter_list *counters)
{
	struct error *err = check_event(filter->switch_on, path, counters);

	if (!err)
		err = check_event(filter->switch_off, path, counters);
	for (size_t i = 0; !err && i < filter->counters.len; i++)
		err = check_event(filter->counters.data[i], path, counters);
	return err;
}

struct error *check_fields(const struct filter *filter, const struct capture_info *info)
{
	bool has_cpu = false, has_time = false;

	vec_for_each(counter, &info->counters) {
		has_cpu |= (*counter)->has_cpu;
		has_time |= (*counter)->has_time;
	}
	if (info->layout == LAYOUT_PPROF && (filter_has_times(filter) || filter->cpus.len ||
					     filter->switch_on || filter->switch_off))
		return error_new(ERROR_FORMAT,
				 "%s: a pprof profile has neither times nor CPUs to choose by",
				 info->path);
	if ((filter->times.len || filter->time_offsets.len || filter->time_shares.len) && !has_time)
		return error_new(ERROR_FORMAT,
				 "%s: its samples have no times; perf record -T adds them",
				 info->path);
	if (filter->cpus.len && !has_cpu)
		return error_new(
			ERROR_FORMAT,
			"%s: its samples do not say on which CPU they were; perf record --sample-cpu adds that",
			info->path);
	return NULL;
}

/* Appends the fields that there are to `known`, and says whether `name` is one. */
static struct error *find_field(const struct capture_info *info, const char *name,
				struct text *known, bool *ret)
{
	struct tracepoints *tracepoints = tracepoints_create(&info->tracing);
	field_names names = { 0 };
	bool allocated = tracepoints;

	*ret = false;
	vec_for_each(counter, &info->counters) {
		names.len = 0;
		allocated = allocated && (!(*counter)->is_tracepoint ||
					  tracepoints_list_fields(tracepoints, *counter, &names));
		vec_for_each(field, &names) {
			*ret |= names_field(name, *counter, *field);
			text_printf(known, ", %s", *field);
		}
	}
	vec_free(&names);
	tracepoints_destroy(tracepoints);
	return error_unless_allocated(allocated && text_string(known));
}

static struct error *check_field(const struct capture_info *info, const char *name, bool is_weight)
{
	CLEANUP(text_deinit) struct text known = { 0 };
	bool exists;

	if (is_weight)
		text_puts(&known, "period, samples, " SAMPLE_WEIGHT_NAME);
	else
		append_key_names(&known);

	struct error *err = find_field(info, name, &known, &exists);
	return err || exists ? err
			     : error_new(ERROR_ARGUMENT, "--%s: expected one of %s, not '%s'",
					 is_weight ? "weight" : "sort", known.data, name);
}

/* The option of perf record that the counter lacks for it, or NULL. */
static const char *lack_for(enum detail_kind kind, const struct counter *counter)
{
	if (kind == DETAIL_TIME && !counter->has_time)
		return "-T";
	if (kind == DETAIL_CGROUP && !counter->has_cgroup)
		return "--all-cgroups";
	if (kind == DETAIL_PARALLELISM && !counter->has_switch_records)
		return "--switch-events";
	if (kind == DETAIL_TRACE && !counter->is_tracepoint)
		return "-e with a tracepoint";
	if (kind == DETAIL_WEIGHT && !counter->has_weight && !counter->has_data_address)
		return "-d -W";
	return kind >= DETAIL_VARIABLE && kind != DETAIL_DATA_PATH && !counter->has_data_address
		       ? "-d"
		       : NULL;
}

static struct error *check_detail(const struct capture_info *info, enum detail_kind kind,
				  const char *name)
{
	const char *lack = NULL;

	if (kind && info->layout == LAYOUT_PPROF)
		return error_new(ERROR_FORMAT, "%s: a pprof profile has nothing for '%s'",
				 info->path, name);
	vec_for_each(counter, &info->counters) {
		if (!(lack = lack_for(kind, *counter)))
			break;
	}
	return lack ? error_new(ERROR_FORMAT,
				"%s: its samples have nothing for '%s'; perf record %s adds that",
				info->path, name, lack)
		    : NULL;
}

struct error *check_details(const struct pipeline_options *options, const struct capture_info *info)
{
	const struct detail_options *details = &options->details;
	struct error *err = NULL;

	if (info->layout == LAYOUT_PPROF && replaces_samples(options->waits) &&
	    !(info->counters.len &&
	      equals(info->counters.data[0]->name, time_name(options->waits.kind))))
		return error_new(
			ERROR_FORMAT,
			"%s: a pprof profile has no context switches; export the capture with --off-cpu or --wall",
			info->path);
	if (key_list_has(&details->keys, "waker") && options->waits.kind &&
	    !find_wait_counters(&info->counters).wakings)
		return error_new(
			ERROR_FORMAT,
			"%s: its samples have nothing for 'waker'; perf record -e sched:sched_waking adds that",
			info->path);
	if (details->weighs_latency || options->filter.parallelisms.len)
		err = check_detail(info, DETAIL_PARALLELISM,
				   details->weighs_latency ? "latency" : "parallelism");
	if (!err && details->weight)
		err = equals(details->weight, SAMPLE_WEIGHT_NAME)
			      ? check_detail(info, DETAIL_WEIGHT, details->weight)
			      : check_field(info, details->weight, true);
	/* What script lacks, it shows as unknown. */
	for (size_t i = 0; !err && !options->wants_frames && i < details->keys.len; i++) {
		const struct key *key = details->keys.data[i];

		if (is_key_of_waits(key) && !options->waits.kind && info->layout != LAYOUT_PPROF)
			err = error_new(
				ERROR_ARGUMENT,
				"the key %s needs --off-cpu or --wall; a tracepoint's field of that name is EVENT.%s",
				key->name, key->name);
		else if (key->detail == DETAIL_FIELD)
			err = check_field(info, key->name, false);
		else if (key->detail != DETAIL_TASK)
			err = check_detail(info, key->detail, key->name);
	}
	return err;
}
