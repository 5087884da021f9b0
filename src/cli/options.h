/* The command line. */
#pragma once

#include "render/annotate.h"
#include "render/command_line.h"
#include "render/diff.h"
#include "render/report.h"
#include "render/script.h"
#include "render/trace.h"
#include "replay/pipeline.h"

enum command_id {
	COMMAND_REPORT,
	COMMAND_BROWSE,
	COMMAND_SCRIPT,
	COMMAND_EXPORT,
	COMMAND_ANNOTATE,
	COMMAND_DIFF,
	COMMAND_INFO,
	COMMAND_DOCTOR,
	COMMAND_ARCHIVE,
	COMMAND_SYMBOLIZE,
	COMMAND_TRACE,
	COMMAND_EVLIST,
	COMMAND_BUILDID_LIST,
};

/* What a bundle has for each stack dump. */
enum dump_choice {
	DUMPS_UNDECIDED, /* its callchain, unless that would freeze many cut stacks */
	DUMPS_KEPT,
	DUMPS_DROPPED,
};

/* What is shown in place of the command's usual output. */
enum listing {
	LISTING_NONE,
	LISTING_HEADER,
	LISTING_STATISTICS,
	LISTING_TASKS,
	LISTING_MAPS,
};

struct list_options {
	bool shows_frequency, shows_fields; /* of events */
	bool only_sampled, only_kernel;	    /* of build ids */
};

/* What the keys and columns of a report follow from, once all options are known. */
struct layout_request {
	const char *sort, *fields, *parent; /* each may be NULL */
	bool is_memory, excludes_other;
};

struct options {
	name_list operands;
	given_options given;
	bool wants_browser;
	bool no_cache;
	const char *named_input; /* the last that -i gave */
	struct pipeline_options pipeline;
	enum weight weight;
	const char *weight_field; /* see struct detail_options */
	struct layout_request layout;
	struct pattern *parent; /* NULL unless that is a key */
	enum listing listing;
	struct list_options list;
	bool shows_header;
	enum {
		COLOR_BY_TERMINAL,
		COLOR_ALWAYS,
		COLOR_NEVER
	} color;
	const char *completed; /* with `wants_help`: the option whose values a shell asks for */
	struct function_options functions;
	bool has_chosen_unnamed; /* else that depends on the output */
	bool is_absolute;
	bool json, quiet, verbose, wants_help, no_pager, shows_source, with_sources, no_compress,
		overwrites;
	enum dump_choice dumps;
	struct report_options report;
	struct script_options script;
	struct annotate_options annotate;
	struct diff_options diff;
	enum trace_detail trace_detail;
	const char *format, *output;
	struct arena arena; /* holds the items of lists */
};

/* `argv[0]` is the name of the command. Call options_deinit() even after an error. */
struct error *options_parse(struct options *options, enum command_id command, int argc,
			    char **argv);
void options_deinit(struct options *options);

void write_option_help(struct writer *out, enum command_id command);

/* The words that an option takes, a line each; none if it takes anything. */
void write_option_values(struct writer *out, enum command_id command, const char *option);
