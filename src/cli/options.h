/* The command line. */
#pragma once

#include "render/annotate.h"
#include "render/diff.h"
#include "render/report.h"
#include "render/script.h"
#include "render/trace.h"
#include "replay/pipeline.h"

enum command_id {
	COMMAND_REPORT,
	COMMAND_SCRIPT,
	COMMAND_EXPORT,
	COMMAND_ANNOTATE,
	COMMAND_DIFF,
	COMMAND_INFO,
	COMMAND_DOCTOR,
	COMMAND_ARCHIVE,
	COMMAND_SYMBOLIZE,
	COMMAND_TRACE,
};

/* What a bundle has for each stack dump. */
enum dump_choice {
	DUMPS_UNDECIDED, /* its callchain, unless that would freeze many cut stacks */
	DUMPS_KEPT,
	DUMPS_DROPPED,
};

struct options {
	name_list operands;
	struct pipeline_options pipeline;
	enum weight weight;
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
