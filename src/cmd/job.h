/* One run of a command: what all commands do before and after their own work. */
#pragma once

#include "cli/destination.h"
#include "cli/exit_status.h"
#include "cli/messages.h"
#include "cli/options.h"
#include "cli/output_guard.h"
#include "cli/progress.h"
#include "cmd/unmatched.h"
#include "replay/pipeline.h"

#define DEFAULT_INPUT "perf.data"

/* Starts zeroed. */
struct job {
	struct options options;
	struct text cache; /* its folder */
	struct progress progress;
	struct destination destination;
	enum stored_kind output_kind; /* set before the pipeline is opened */
	struct output_guard guard;
	struct pipeline *pipeline;
	struct filter_usage usage;
	struct known_names names; /* only if a filter may need them */
	struct findings findings; /* that are not yet among the warnings */
	struct warnings warnings;
	const char *regression; /* what --fail-over has found */
};

/* Gives the pipeline's options the cache, and starts showing progress. */
void job_start(struct job *job);

/* Sets `pipeline`, for the one capture that the user named. Also starts the progress. */
struct error *job_open_pipeline(struct job *job);

/* Turns `findings` into warnings. */
struct error *job_word_findings(struct job *job);

/* Once the capture was read: gathers the warnings, and checks the filters against it. */
struct error *job_review_capture(struct job *job);

/* The part of that which needs no sample. */
struct error *job_review_description(struct job *job);

/* All of that, with the files that it used. */
struct error *job_review_pipeline(struct job *job);

/* After the last capture: names each part of the filters that has matched nothing. */
struct error *job_review_filter(struct job *job);

/* Opens the first capture, or goes on to another. */
struct error *job_open_capture(struct job *job, const char *path);

/* All of that for a command that writes as it reads. The samples have their frames. */
struct error *job_list_samples(struct job *job,
			       struct error *(*write)(struct job *job,
						      const struct unwound *sample));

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

struct capture_summary;

/* Reads the capture to its end without naming, reviews it, and opens the output. */
struct error *job_summarize(struct job *job, struct capture_summary *summary);

/* What an option asks for in place of a report; and one of those. */
struct error *run_listing(struct job *job);
struct error *list_tasks(struct job *job);

/* The commands. */
struct error *run_report(struct job *job);
struct error *run_browse(struct job *job);
struct error *run_script(struct job *job);
struct error *run_export(struct job *job);
struct error *run_annotate(struct job *job);
struct error *run_diff(struct job *job);
struct error *run_info(struct job *job);
struct error *run_doctor(struct job *job);
struct error *run_archive(struct job *job);
struct error *run_symbolize(struct job *job);
struct error *run_trace(struct job *job);
struct error *run_evlist(struct job *job);
struct error *run_buildid_list(struct job *job);
