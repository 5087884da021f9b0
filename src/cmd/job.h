/* One run of a command: what all commands do before and after their own work. */
#pragma once

#include "cli/destination.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output_guard.h"
#include "cli/progress.h"
#include "profile/merger.h"

#define DEFAULT_INPUT "perf.data"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_NO_RESULT = 1,
	STATUS_USAGE = 2,
	STATUS_DAMAGED = 3,
	STATUS_REGRESSION = 4,
};

/* Starts zeroed. */
struct job {
	struct options options;
	struct progress progress;
	struct destination destination;
	enum stored_kind output_kind; /* set before the pipeline is opened */
	struct output_guard guard;
	struct pipeline *pipeline;
	struct merger merger;
	struct warnings warnings;
	size_t damage_count;	/* the first of the warnings */
	const char *regression; /* what --fail-over has found */
};

void job_start_progress(struct job *job);

/* Sets `pipeline`, for the one capture that the user named. Also starts the progress. */
struct error *job_open_pipeline(struct job *job);

/* Moves the warnings from index `first` on to those that are about damage. */
void job_count_as_damage(struct job *job, size_t first);

/* Once the capture was read: gathers the warnings, and checks the filters against it. */
struct error *job_review_capture(struct job *job);

/* The same, with the files that it used. */
struct error *job_review_pipeline(struct job *job);

/* All of that for a command that writes as it reads. The samples have their frames. */
struct error *job_list_samples(struct job *job,
			       struct error *(*write)(struct job *job,
						      const struct unwound *sample));

/* All of that for any number of captures. `pipeline` is left at the last. */
struct error *job_count(struct job *job, uint64_t keys, struct counts *counts);

/* The parts of that for several: each capture, and then the check of --event. */
struct error *job_add_capture(struct job *job, const char *path, uint64_t keys,
			      struct merger *merger, struct counts *sum);
struct error *job_check_events(const struct job *job, const counter_list *counters);

enum need {
	NEED_CALLERS, /* the files that stacks are unwound through */
	NEED_ALL,
};

/* For output that cannot be mended later. The pipeline `notes_hidden_callers`. */
struct error *job_warn_about_missing_files(struct job *job, enum need need,
					   const char *consequence);

/* An error if output that is not text would go to a terminal. */
struct error *job_refuse_terminal(const struct job *job);

/* Opens `destination`. */
struct error *job_open_output(struct job *job);

/* Consumes the command's result: closes the output, tells the user, and frees the job's members. */
enum exit_status job_finish(struct job *job, const char *command, struct error *err);

/* The commands. */
struct error *run_report(struct job *job);
struct error *run_script(struct job *job);
struct error *run_export(struct job *job);
struct error *run_annotate(struct job *job);
struct error *run_diff(struct job *job);
struct error *run_info(struct job *job);
struct error *run_doctor(struct job *job);
struct error *run_archive(struct job *job);
struct error *run_symbolize(struct job *job);
struct error *run_trace(struct job *job);
