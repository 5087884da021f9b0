/*
 * Captures and bundles, through the whole pipeline. Binaries
 * are sought in the current directory.
 */
#include <stdio.h>
#include <unistd.h>

#include "capture/sample.h"
#include "fuzz.h"
#include "replay/rewriting.h"
#include "trace/tracepoints.h"

#define MOST_BATCHES 16 /* a few bytes of a trace may stand for any number of samples */

static void look_at(const struct unwound *sample, struct tracepoints *tracepoints)
{
	sample_extras(&sample->event);
	if (sample->event.sample.counter->is_tracepoint)
		tracepoints_read(tracepoints, sample->event.sample.counter,
				 sample_raw(&sample->event));
}

static struct error *read_samples(struct pipeline *pipeline)
{
	struct tracepoints *tracepoints = tracepoints_create(&pipeline_info(pipeline)->tracing);
	struct unwound_list samples = { .len = 1 };
	struct error *err = error_unless_allocated(tracepoints);

	for (size_t i = 0; !err && samples.len && i < MOST_BATCHES; i++) {
		err = pipeline_next(pipeline, &samples);
		vec_for_each(sample, &samples)
			look_at(sample, tracepoints);
	}
	tracepoints_destroy(tracepoints);
	return err;
}

static struct error *discard(struct sink *sink, struct span bytes)
{
	(void)sink, (void)bytes;
	return NULL;
}

/* As if samples were left out, so that the other records are taken apart too. */
static struct error *rewrite(struct pipeline *pipeline)
{
	struct rewriting rewriting = { 0 };
	struct error *err = rewriter_create(pipeline_capture(pipeline), true, &rewriting.rewriter);

	if (!err)
		err = rewrite_samples(pipeline, &rewriting);
	if (!err)
		err = rewriter_finish(rewriting.rewriter, false, &(struct sink){ discard });
	rewriter_destroy(rewriting.rewriter);
	return err;
}

void fuzz_capture(struct span input)
{
	bool rewrites = input.size % 64 == 8;
	const struct pipeline_options options = {
		.locate = { .symfs = ".", .no_debuginfod = true },
		.itrace = { .use = rewrites ? ITRACE_NEVER : ITRACE_IF_ANY,
			    .instructions = true,
			    .branches = true,
			    .stacks = true,
			    .is_quick = input.size % 2 },
		.time_kind = input.size % 16 == 3 ? TIME_WALL : TIME_AS_RECORDED,
		.threads = 1,
		.repairs = true,
		.wants_frames = true,
		.wants_branches = true,
	};
	struct pipeline *pipeline = NULL;
	int fd = file_of(input);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	struct error *err = pipeline_open(path, &options, &pipeline);
	error_free(err ? err : (rewrites ? rewrite : read_samples)(pipeline));
	pipeline_close(pipeline);
	close(fd);
}
