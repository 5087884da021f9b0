/*
 * Captures, bundles and pprof profiles, through the whole pipeline. Binaries
 * are sought in the current directory.
 */
#include <stdio.h>
#include <unistd.h>

#include "capture/attr_text.h"
#include "capture/record_text.h"
#include "capture/sample.h"
#include "fuzz.h"
#include "replay/collect.h"
#include "replay/rewriting.h"
#include "trace/tracepoints.h"

#define MOST_BATCHES 16 /* a few bytes of a trace may stand for any number of samples */

struct reading {
	struct record_observer observer;
	struct pipeline *pipeline;
};

static void look_at(const struct unwound *sample, struct tracepoints *tracepoints)
{
	sample_interrupt_registers(&sample->event);
	if (sample->event.sample.counter->is_tracepoint)
		tracepoints_read(tracepoints, sample->event.sample.counter,
				 sample_raw(&sample->event));
}

static struct error *show_record(struct record_observer *observer, const struct event *event,
				 uint64_t ordinal)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	bool big_endian = pipeline_info(container_of(observer, struct reading, observer)->pipeline)
				  ->big_endian;

	(void)ordinal;
	if (record_class_of(event, big_endian))
		append_record(&text, event, big_endian);
	return NULL;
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
	vec_for_each(counter, &pipeline_info(pipeline)->counters) {
		CLEANUP(text_deinit) struct text text = { 0 };

		append_attr(&text, *counter, "=");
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

static void read_with(struct span input, const struct pipeline_options *options,
		      struct reading *reading, struct error *(*use)(struct pipeline *pipeline))
{
	int fd = file_of(input);
	char path[32];

	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);

	struct error *err = pipeline_open(path, options, &reading->pipeline);
	error_free(err ? err : use(reading->pipeline));
	pipeline_close(reading->pipeline);
	close(fd);
}

void fuzz_capture(struct span input)
{
	struct reading reading = { .observer.note = show_record };
	bool rewrites = input.size % 64 == 8;
	const struct pipeline_options options = {
		.locate = { .symfs = ".", .no_debuginfod = true },
		.itrace = { .use = rewrites ? ITRACE_NEVER : ITRACE_IF_ANY,
			    .instructions = true,
			    .branches = true,
			    .stacks = true,
			    .is_quick = input.size % 2 },
		.waits = { input.size % 16 == 3 ? TIME_WALL : TIME_AS_RECORDED,
			   .tells_states = true },
		.details = { key_list_of(input.size % 3 ? STRINGS(NULL)
							: STRINGS("variable", "mem", "cgroup",
								  "trace", "parallelism", "execs")),
			     .time_quantum = 1 },
		.observer = &reading.observer,
		.threads = 1,
		.repairs = true,
		.wants_frames = true,
		.wants_branches = true,
	};

	read_with(input, &options, &reading, rewrites ? rewrite : read_samples);
}

static struct error *import(struct pipeline *pipeline)
{
	CLEANUP(profile_builder_deinit) struct profile_builder builder = { 0 };
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	struct error *err =
		collect_profile(pipeline, KEEP_THREADS | KEEP_FUNCTIONS | KEEP_LINES, &builder);

	return err ? err
		   : profile_finish(&builder,
				    (struct function_options){ .unnamed = UNNAMED_BY_FUNCTION },
				    &profile);
}

void fuzz_profile(struct span input)
{
	const struct pipeline_options options = { .locate = { .symfs = ".", .no_debuginfod = true },
						  .threads = 1,
						  .takes_pprof = true,
						  .demangle = true,
						  .inlines = input.size % 2,
						  .lines = true,
						  .declarations = true };

	read_with(input, &options, &(struct reading){ 0 }, import);
}
