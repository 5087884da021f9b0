/* The passes over a capture that come before the one whose samples are handed out. */
#include "replay/foresight.h"
#include "replay/pipeline_state.h"

/* Unwinds all samples once, whatever the user has chosen. */
static struct error *learn_seams(struct pipeline *pipeline)
{
	const struct pipeline_options *chosen = pipeline->options;
	struct pipeline_options options = {
		.repairs = chosen->repairs,
		.scans = chosen->scans,
		.demangle = chosen->demangle,
		.inlines = chosen->inlines,
		.lines = chosen->lines,
		.declarations = chosen->declarations || filter_has_names(&chosen->filter),
		.tail_calls = chosen->tail_calls,
		.wants_frames = true,
		.wants_no_names = true,
	};
	CLEANUP(pipeline_close_pass) struct pipeline *pass = NULL;
	struct unwound_list samples;

	pipeline->stitcher = calloc(1, sizeof(*pipeline->stitcher));
	if (!pipeline->stitcher)
		return error_no_memory();

	struct error *err = pipeline_open_pass(pipeline, &options, &pass);
	if (err)
		return err;
	pass->context.tail_calls = false; /* Their frames have no place on the stack. */
	while (!(err = pipeline_next(pass, &samples)) && samples.len) {
		vec_for_each(sample, &samples) {
			if (!stitcher_learn(pipeline->stitcher, sample->event.tid, sample->frames,
					    sample->depth, sample->stop == STOP_COMPLETE))
				return error_no_memory();
		}
	}
	stitcher_finish(pipeline->stitcher);
	return err;
}

/* Whether a thread is idle shows only at its end. */
static struct error *find_idle_threads(struct pipeline *pipeline)
{
	struct pipeline_options options = { .waits.kind = TIME_OFF_CPU,
					    .max_frames = 1,
					    .wants_no_names = true };
	CLEANUP(pipeline_close_pass) struct pipeline *pass = NULL;
	struct unwound_list samples;
	struct error *err = pipeline_open_pass(pipeline, &options, &pass);

	while (!err && !(err = pipeline_next(pass, &samples)) && samples.len)
		;
	if (err)
		return err;

	struct off_cpu *off_cpu = &pass->event_source.off_cpu;
	if (off_cpu->counters.measured)
		return error_new(
			ERROR_FORMAT,
			"%s: --hide-idle needs switch records, and not the waits of perf record --off-cpu",
			pipeline_info(pipeline)->path);
	pipeline->idle_threads = off_cpu->idle;
	off_cpu->idle = (struct table){ 0 };
	return NULL;
}

struct error *pipeline_make_first_passes(struct pipeline *pipeline)
{
	const struct pipeline_options *options = pipeline->options;
	struct error *err = options->stitches ? learn_seams(pipeline) : NULL;

	if (!err && options->filter.hides_idle)
		err = find_idle_threads(pipeline);
	if (!err && !pipeline->last_time && options->filter.time_shares.len)
		err = foresee_last_time(pipeline->capture, &pipeline->last_time);
	return err;
}
