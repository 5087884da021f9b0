/*
 * What a capture holds, in the forms that scripts know from
 * perf: its events, records and build ids.
 */
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "cmd/job.h"
#include "doctor/header.h"
#include "replay/capture_summary.h"

static void read_without_names(struct pipeline_options *options)
{
	options->itrace.use = ITRACE_NEVER;
	options->wants_no_names = options->keeps_watchpoint = true;
	if (!options->notes_hidden_callers)
		options->max_frames = 1;
}

/* Only a pipe has to be read for that: it describes itself before its first sample. */
static struct error *read_description(struct job *job)
{
	struct unwound_list samples;

	read_without_names(&job->options.pipeline);

	struct error *err = job_open_pipeline(job);
	if (!err && pipeline_info(job->pipeline)->layout == LAYOUT_PIPE)
		err = pipeline_next(job->pipeline, &samples);
	if (!err)
		err = job_review_description(job);
	return err ? err : job_open_output(job);
}

struct error *job_summarize(struct job *job, struct capture_summary *summary)
{
	read_without_names(&job->options.pipeline);

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = capture_summary_collect(summary, job->pipeline);
	if (!err)
		err = job_review_capture(job);
	if (!err)
		err = job_review_filter(job);
	return err ? err : job_open_output(job);
}

static void put_statistics(struct writer *out, const struct capture_summary *summary)
{
	uint64_t total = 0;

	vec_for_each(records, &summary->info->record_counts)
		total += records->count;
	put_format(out, "\nAggregated stats:\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	vec_for_each(records, &summary->info->record_counts) {
		const char *name = record_type_name(records->type);

		put_format(out, "%20s events: %10" PRIu64 "  (%4.1f%%)\n", name ? name : "UNKNOWN",
			   records->count, percent_of(records->count, total));
	}
	vec_for_each(counter, &summary->info->counters) {
		uint64_t samples = summary->totals.data[(*counter)->index].samples;

		if (!samples)
			continue;
		put_safe(out, (*counter)->name);
		put_format(out, " stats:\n%20s events: %10" PRIu64 "\n", "SAMPLE", samples);
	}
}

struct error *run_listing(struct job *job)
{
	CLEANUP(capture_summary_deinit) struct capture_summary summary = { 0 };

	if (job->options.listing == LISTING_HEADER)
		return read_description(job);
	if (job->options.listing != LISTING_STATISTICS)
		return list_tasks(job);

	struct error *err = job_summarize(job, &summary);
	if (!err)
		put_statistics(&job->destination.writer, &summary);
	return err;
}

static struct error *put_fields(struct writer *out, struct tracepoints *tracepoints,
				const struct counter *counter)
{
	field_names names = { 0 };
	bool allocated =
		!counter->is_tracepoint || tracepoints_list_fields(tracepoints, counter, &names);

	put(out, counter->is_tracepoint ? " trace_fields: " : " (not a tracepoint)");
	vec_for_each(name, &names) {
		put(out, name == names.data ? "" : ",");
		put_safe(out, *name);
	}
	vec_free(&names);
	return error_unless_allocated(allocated);
}

static struct error *put_event(struct job *job, struct tracepoints *tracepoints,
			       const struct counter *counter)
{
	const struct options *options = &job->options;
	struct writer *out = &job->destination.writer;
	struct error *err = NULL;

	put_safe(out, counter->name);
	put(out, options->verbose || options->list.shows_frequency || options->list.shows_fields
			 ? ":"
			 : "");
	if (options->verbose) {
		put_char(out, ' ');
		put_attr(out, counter, ": ");
	} else if (options->list.shows_frequency) {
		put_format(out, " sample_%s=%" PRIu64, counter->frequency ? "freq" : "period",
			   counter->frequency + counter->fixed_period);
	}
	if (options->list.shows_fields) {
		put(out, options->verbose || options->list.shows_frequency ? "," : "");
		err = put_fields(out, tracepoints, counter);
	}
	return err;
}

struct error *run_evlist(struct job *job)
{
	const struct options *options = &job->options;
	struct writer *out = &job->destination.writer;

	if (options->report.groups &&
	    (options->verbose || options->list.shows_frequency || options->list.shows_fields))
		return error_new(ERROR_ARGUMENT,
				 "--group goes with no option that shows more of each event");

	struct error *err = read_description(job);
	if (err)
		return err;

	const struct capture_info *info = pipeline_info(job->pipeline);
	struct tracepoints *tracepoints =
		options->list.shows_fields ? tracepoints_create(&info->tracing) : NULL;
	err = error_unless_allocated(tracepoints || !options->list.shows_fields);
	for (size_t i = 0; !err && i < info->counters.len; i++) {
		const struct counter *counter = info->counters.data[i];

		if (options->report.groups)
			put_group(out, &info->counters, counter);
		else
			err = put_event(job, tracepoints, counter);
		i += options->report.groups ? counter->followers : 0;
		put_char(out, '\n');
	}
	tracepoints_destroy(tracepoints);
	return err;
}

/* Sets `*ret` to that of a file that is a binary; to NULL if it is anything else. */
static struct error *open_if_binary(const char *path, struct image **ret)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	struct stat status;
	char start[4];

	*ret = NULL;
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;

	struct error *err = file_open_regular(path, &fd, &status);
	if (err || pread(fd, start, sizeof(start), 0) != sizeof(start) ||
	    memcmp(start, "\177ELF", sizeof(start)) != 0)
		return error_keep_fatal(err);
	image_library_init();
	err = image_open(fd, ret);
	return err ? error_about(path, err) : NULL;
}

static bool was_sampled(const struct machine *machine, const struct recorded_build_id *recorded)
{
	vec_for_each(dso, &machine->registry.dsos) {
		if ((*dso)->sites.count && equals((*dso)->identity.path, recorded->path))
			return true;
	}
	return false;
}

static void put_build_ids(struct job *job, const struct capture_summary *summary)
{
	const struct list_options *options = &job->options.list;
	struct writer *out = &job->destination.writer;
	CLEANUP(table_deinit) struct table seen = { 0 };
	char hex[BUILD_ID_HEX_SIZE];

	vec_for_each(recorded, &summary->build_ids) {
		uint64_t key = hash_bytes(recorded->path, strlen(recorded->path),
					  hash_bytes(recorded->id.bytes, recorded->id.size, 0));

		if (table_get(&seen, key) ||
		    (options->only_kernel && !starts_with(recorded->path, KERNEL_PATH)) ||
		    (options->only_sampled &&
		     !was_sampled(pipeline_machine(job->pipeline), recorded)))
			continue;
		if (!table_put(&seen, key, recorded))
			writer_fail(out);
		put_format(out, "%-*s", options->only_kernel ? 0 : 2 * BUILD_ID_MAX + 1,
			   build_id_hex(&recorded->id, hex));
		put_safe(out, options->only_kernel ? "" : recorded->path);
		put_char(out, '\n');
	}
}

struct error *run_buildid_list(struct job *job)
{
	CLEANUP(capture_summary_deinit) struct capture_summary summary = { 0 };
	const name_list *paths = &job->options.operands;
	struct image *image = NULL;
	struct error *err = paths->len == 1 ? open_if_binary(paths->data[0], &image) : NULL;
	char hex[BUILD_ID_HEX_SIZE];

	if (!err && image && !image->build_id.size)
		err = error_new(ERROR_FORMAT, "%s: it has no build id", paths->data[0]);
	if (!err)
		err = image ? job_open_output(job) : job_summarize(job, &summary);
	if (!err && image)
		put_format(&job->destination.writer, "%s\n", build_id_hex(&image->build_id, hex));
	else if (!err)
		put_build_ids(job, &summary);
	image_destroy(image);
	return err;
}
