#include "job.h"
#include "output/export.h"

static const struct format {
	const char *name;
	const char *extensions[3];
	uint64_t keys;
	struct error *(*write)(struct writer *out, const struct export_input *input);
} formats[] = {
	{ "folded", { ".folded", ".collapsed" }, FOLDED_KEYS, write_folded },
};

static bool fits_format(const struct options *options, const struct format *format)
{
	if (options->format)
		return equals(options->format, format->name);
	for (const char *const *extension = format->extensions; options->output && *extension;
	     extension++) {
		if (ends_with(options->output, *extension))
			return true;
	}
	return false;
}

static const struct format *find_format(const struct options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (fits_format(options, &formats[i]))
			return &formats[i];
	}
	return NULL;
}

/* The first that has samples. Events are never added together, so say if others are left out. */
static struct error *choose_counter(struct job *job, const struct counts *counts,
				    const struct counter **ret)
{
	const struct capture_info *info = pipeline_info(job->pipeline);
	size_t candidates = 0;

	*ret = info->counters.data[0];
	vec_for_each(counter, &info->counters) {
		if (counts->totals.data[(*counter)->index].samples && !candidates++)
			*ret = *counter;
	}
	if (candidates == 1)
		return NULL;
	if (!candidates)
		return warnings_add(&job->warnings, "%s: there are no samples to export",
				    info->path);
	return warnings_add(
		&job->warnings,
		"exporting %s, the first of %zu events with samples; --event chooses another",
		(*ret)->name, candidates);
}

struct error *run_export(struct job *job)
{
	const struct format *format = find_format(&job->options);
	struct counts counts = { 0 };
	struct places places = { 0 };
	struct export_input input = { .counts = &counts,
				      .places = &places,
				      .weight = job->options.weight };

	if (!format && job->options.format)
		return error_new(ERROR_ARGUMENT, "--format: there is no format '%s'",
				 job->options.format);
	if (!format)
		return error_new(ERROR_ARGUMENT,
				 "give --format, or an output file with the extension of a format");

	struct error *err = job_open_pipeline(job);
	if (!err)
		err = counts_collect(&counts, job->pipeline, format->keys);
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = choose_counter(job, &counts, &input.counter);
	if (!err)
		err = places_init(&places, &counts);
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = format->write(&job->destination.writer, &input);
	places_deinit(&places);
	counts_deinit(&counts);
	return err;
}
