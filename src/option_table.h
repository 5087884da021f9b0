/* Every option, once: the parser and --help both read this table. */
#pragma once

#include "options.h"

enum option_id {
	OPTION_HEADING, /* no option: starts a group in the help */
	OPTION_IGNORED,
	OPTION_INPUT,
	OPTION_SORT,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
	OPTION_GRAPH,
	OPTION_PERCENT_LIMIT,
	OPTION_SHOW_COUNTS,
	OPTION_FULL_NAMES,
	OPTION_RANK_BRANCHES,
	OPTION_TRACE_BRANCHES,
	OPTION_TRACE_INSTRUCTIONS,
	OPTION_FIELDS,
	OPTION_HIDE_CALLCHAINS,
	OPTION_NANOSECONDS,
	OPTION_FORMAT,
	OPTION_OUTPUT,
	OPTION_NO_COMPRESS,
	OPTION_PACK_SOURCES,
	OPTION_SYMBOL,
	OPTION_ASSEMBLY,
	OPTION_SYNTAX,
	OPTION_FOLD_NOTHING,
	OPTION_NORMALIZE,
	OPTION_FAIL_OVER,
	OPTION_SHOW_SOURCE,
	OPTION_ARCHIVE,
	OPTION_SYMFS,
	OPTION_DEBUG_DIR,
	OPTION_BUILDID_DIR,
	OPTION_PATH_MAP,
	OPTION_SOURCE_DIR,
	OPTION_NO_DEBUGINFOD,
	OPTION_PE_IMAGE,
	OPTION_VMLINUX,
	OPTION_KALLSYMS,
	OPTION_EVENT,
	OPTION_COMMS,
	OPTION_PID,
	OPTION_TID,
	OPTION_CPU,
	OPTION_DSOS,
	OPTION_SYMBOLS,
	OPTION_TIME,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_NO_REPAIR,
	OPTION_STITCH,
	OPTION_DEMANGLE,
	OPTION_NO_DEMANGLE,
	OPTION_MAX_STACK,
	OPTION_WEIGHT,
	OPTION_ITRACE,
	OPTION_NO_ITRACE,
	OPTION_OFF_CPU,
	OPTION_WALL,
	OPTION_JSON,
	OPTION_JOBS,
	OPTION_NO_PAGER,
	OPTION_QUIET,
	OPTION_VERBOSE,
	OPTION_HELP,
};

struct option_spec {
	enum option_id id;
	uint32_t commands; /* a bit for each enum command_id that takes it; more for --help */
	char letter;	   /* 0 if it has none */
	const char *name;
	const char *value; /* what it takes: NULL for nothing, in brackets if optional */
	const char *help;  /* NULL for another spelling, which the help leaves out */
};

#define MAX_OPTIONS 112

extern const struct option_spec option_specs[];
extern const size_t option_spec_count;
