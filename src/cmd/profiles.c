#include "cmd/profiles.h"

#include "cmd/filter_check.h"
#include "query/filtered_profile.h"
#include "query/parents.h"
#include "query/waits.h"
#include "replay/collect.h"

/* Debug information is read only as deep as the request and the filters reach. */
static void choose_reading(struct options *options, struct profile_request request)
{
	struct pipeline_options *pipeline = &options->pipeline;
	uint32_t kept = request.kept;

	pipeline->takes_pprof = request.takes_pprof;
	if (request.adds_waits && !pipeline->waits.kind)
		pipeline->waits.kind = TIME_BESIDE;
	pipeline->details.weight = options->weight_field;
	pipeline->lines = kept & KEEP_LINES;
	pipeline->declarations = kept & KEEP_FUNCTIONS;
	pipeline->inlines &= (kept & (KEEP_FUNCTIONS | KEEP_LINES)) || pipeline->waits.kind ||
			     filter_has_names(&pipeline->filter);
	pipeline->waits.tells_states = kept & KEEP_STATE;
	if (key_list_has(&pipeline->details.keys, "time"))
		pipeline->waits.quantum = pipeline->details.time_quantum;
	pipeline->waits.tells_wakers = kept & KEEP_WAKINGS;
	pipeline->notes_hidden_callers = kept & KEEP_MISSING_FILES;
}

/* The capture is open. Call profile_builder_deinit() even after an error. */
static struct error *read_capture(struct job *job, uint32_t kept, struct profile_builder *builder)
{
	struct error *err = collect_profile(job->pipeline, kept, builder);

	return err ? err : job_review_pipeline(job);
}

static struct error *add_capture(struct job *job, const char *path, uint32_t kept,
				 struct profile_builder *sum)
{
	CLEANUP(profile_builder_deinit) struct profile_builder part = { 0 };
	struct error *err = job_open_capture(job, path);

	if (!err)
		err = read_capture(job, kept, &part);
	if (err)
		return err;
	if (!sum->profile &&
	    !profile_builder_init(sum, part.profile->strings, kept, part.profile->max_frames))
		return error_no_memory();
	return profile_builder_merge(sum, part.profile);
}

static struct error *finish(struct job *job, struct profile_builder *builder,
			    struct profile_request request, struct profile **ret)
{
	const struct stack_filter *filter = &job->options.pipeline.filter.stacks;
	struct function_options functions = job->options.functions;

	if (!job->options.has_chosen_unnamed)
		functions.unnamed = request.unnamed;

	struct error *err = profile_finish(builder, functions, ret);
	if (!err && job->options.parent)
		err = assign_parents(*ret, job->options.parent);
	if (!err && (*ret)->has_imports &&
	    (filter_has_names(&job->options.pipeline.filter) ||
	     job->options.pipeline.filter.dsos.len || job->options.report.peeks.len))
		err = error_unless_allocated(known_names_add_profile(&job->names, *ret));
	if (!err && filter->patterns.len)
		err = filter_profile(ret, filter, &job->usage.patterns);
	return err ? err : attribute_waits(*ret);
}

struct error *job_check_events(const struct job *job, const struct profile *profile)
{
	return check_events(&job->options.pipeline.filter, NULL, &profile->counters);
}

struct error *job_load_capture(struct job *job, const char *path, struct profile_request request,
			       struct profile **ret)
{
	CLEANUP(profile_builder_deinit) struct profile_builder builder = { 0 };

	choose_reading(&job->options, request);

	struct error *err = job_open_capture(job, path);
	if (!err)
		err = read_capture(job, request.kept, &builder);
	return err ? err : finish(job, &builder, request, ret);
}

/* One after the other, so that only the sum grows. */
static struct error *read_captures(struct job *job, uint32_t kept, struct profile_builder *sum)
{
	vec_for_each(path, &job->options.operands) {
		struct error *err = add_capture(job, *path, kept, sum);

		if (err)
			return err;
	}
	return sum->profile ? job_check_events(job, sum->profile) : NULL;
}

struct error *job_load_profile(struct job *job, struct profile_request request,
			       struct profile **ret)
{
	CLEANUP(profile_builder_deinit) struct profile_builder builder = { 0 };
	bool has_several = job->options.operands.len > 1;

	choose_reading(&job->options, request);

	struct error *err =
		has_several ? read_captures(job, request.kept, &builder) : job_open_pipeline(job);
	/* A single capture stays open, and its sources with it. */
	if (!err && !has_several)
		err = read_capture(job, request.kept & ~(uint32_t)KEEP_SOURCES, &builder);
	if (!err)
		err = finish(job, &builder, request, ret);
	return err ? err : job_review_filter(job);
}
