#include <getopt.h>
#include <unistd.h>

#include "cli/option_table.h"
#include "cli/option_values.h"

/* getopt_long() reports a long option as this plus its index in the table. */
#define FIRST_LONG_OPTION 256
#define OPERAND 1

struct getopt_tables {
	struct option long_options[MAX_OPTIONS];
	char letters[3 * MAX_OPTIONS];
};

static struct error *parse_weight(const char *value, enum weight *ret)
{
	*ret = equals(value, "samples") ? WEIGHT_SAMPLES : WEIGHT_PERIOD;
	if (*ret == WEIGHT_SAMPLES || equals(value, "period"))
		return NULL;
	return error_new(ERROR_ARGUMENT, "expected period or samples, not '%s'", value);
}

static struct error *parse_syntax(const char *value, struct annotate_options *annotate)
{
	annotate->is_intel = equals(value, "intel");
	annotate->shows_assembly = true;
	if (annotate->is_intel || equals(value, "att"))
		return NULL;
	return error_new(ERROR_ARGUMENT, "expected att or intel, not '%s'", value);
}

static struct error *parse_percentage(const char *value, bool *is_absolute_ret)
{
	*is_absolute_ret = equals(value, "absolute");
	if (*is_absolute_ret || equals(value, "relative"))
		return NULL;
	return error_new(ERROR_ARGUMENT, "expected relative or absolute, not '%s'", value);
}

static struct error *parse_unnamed(const char *value, struct options *options)
{
	static const char *const units[] = { [UNNAMED_BY_IMAGE] = "image",
					     [UNNAMED_BY_FUNCTION] = "function",
					     [UNNAMED_BY_ADDRESS] = "address" };

	options->has_chosen_unnamed = true;
	for (enum unnamed_code unit = 0; unit < ARRAY_SIZE(units); unit++) {
		options->functions.unnamed = unit;
		if (equals(value, units[unit]))
			return NULL;
	}
	return error_new(ERROR_ARGUMENT, "expected function, image or address, not '%s'", value);
}

static struct error *add_peek(pattern_list *peeks, const char *value)
{
	if (!vec_reserve(peeks, 1))
		return error_no_memory();

	struct error *err = pattern_create(value, &peeks->data[peeks->len]);
	peeks->len += !err;
	return err;
}

/* The options that only set something. False for any other. */
static bool apply_setting(struct options *options, enum option_id id, const char *value)
{
	struct pipeline_options *pipeline = &options->pipeline;

	/* clang-format off */
	switch (id) {
	case OPTION_IGNORED:		break;
	case OPTION_CHILDREN:		options->report.children = CHILDREN_FIRST; break;
	case OPTION_NO_CHILDREN:	options->report.children = CHILDREN_HIDDEN; break;
	case OPTION_SHOW_COUNTS:	options->report.shows_counts = true; break;
	case OPTION_FULL_NAMES:		options->report.keeps_names_whole = true; break;
	case OPTION_RANK_BRANCHES:	options->report.ranks_branches = true; break;
	case OPTION_TRACE_BRANCHES:	options->trace_detail = TRACE_BRANCHES; break;
	case OPTION_TRACE_INSTRUCTIONS:	options->trace_detail = TRACE_INSTRUCTIONS; break;
	case OPTION_NO_ITRACE:		pipeline->itrace.use = ITRACE_NEVER; break;
	case OPTION_OFF_CPU:		pipeline->time_kind = TIME_OFF_CPU; break;
	case OPTION_WALL:		pipeline->time_kind = TIME_WALL; break;
	case OPTION_HIDE_CALLCHAINS:	options->script.hides_callchains = true; break;
	case OPTION_NANOSECONDS:	options->script.shows_nanoseconds = true; break;
	case OPTION_FORMAT:		options->format = value; break;
	case OPTION_OUTPUT:		options->output = value; break;
	case OPTION_SYMFS:		pipeline->locate.symfs = value; break;
	case OPTION_KALLSYMS:		pipeline->locate.kallsyms = value; break;
	case OPTION_VMLINUX:		pipeline->locate.vmlinux = value; break;
	case OPTION_BUILDID_DIR:	pipeline->locate.buildid_dir = value; break;
	case OPTION_NO_DEBUGINFOD:	pipeline->locate.no_debuginfod = true; break;
	case OPTION_SHOW_SOURCE:	options->shows_source = true; break;
	case OPTION_WITH_SOURCES:	options->with_sources = true; break;
	case OPTION_KEEP_DUMPS:		options->dumps = DUMPS_KEPT; break;
	case OPTION_DROP_DUMPS:		options->dumps = DUMPS_DROPPED; break;
	case OPTION_OVERWRITE:		options->overwrites = true; break;
	case OPTION_NO_COMPRESS:	options->no_compress = true; break;
	case OPTION_SYMBOL:		options->annotate.symbol = value; break;
	case OPTION_ASSEMBLY:		options->annotate.shows_assembly = true; break;
	case OPTION_FOLD_NOTHING:	options->annotate.folds_nothing = true; break;
	case OPTION_NORMALIZE:		options->diff.normalizes = true; break;
	case OPTION_INLINE:		pipeline->inlines = true; break;
	case OPTION_NO_INLINE:		pipeline->inlines = false; break;
	case OPTION_NO_REPAIR:		pipeline->repairs = false; break;
	case OPTION_TAIL_CALLS:		pipeline->tail_calls = true; break;
	case OPTION_SCAN:		pipeline->scans = true; break;
	case OPTION_STITCH:		pipeline->stitches = true; break;
	case OPTION_DEMANGLE:		pipeline->demangle = true; break;
	case OPTION_NO_DEMANGLE:	pipeline->demangle = false; break;
	case OPTION_MERGE_TEMPLATES:	options->functions.merges_templates = true; break;
	case OPTION_JSON:		options->json = true; break;
	case OPTION_NO_PAGER:		options->no_pager = true; break;
	case OPTION_QUIET:		options->quiet = true; break;
	case OPTION_VERBOSE:		options->verbose = true; break;
	case OPTION_HELP:		options->wants_help = true; break;
	default:			return false;
	}
	/* clang-format on */
	return true;
}

static struct error *add_name(name_list *names, const char *name)
{
	return error_unless_allocated(vec_push(names, name));
}

/* Anything but a URL or a list must be a folder. */
static struct error *add_symbol_server(struct locate_options *locate, const char *value)
{
	if (!strstr(value, "://") && !strpbrk(value, "*;") && access(value, X_OK) != 0)
		return error_new(ERROR_ARGUMENT, "%s is neither a URL nor a folder", value);
	return add_name(&locate->symbol_paths, value);
}

static struct error *apply_value(struct options *options, enum option_id id, const char *value)
{
	struct filter *filter = &options->pipeline.filter;
	struct locate_options *locate = &options->pipeline.locate;
	struct arena *arena = &options->arena;

	/* clang-format off */
	switch (id) {
	case OPTION_INPUT:		return add_name(&options->operands, value);
	case OPTION_DEBUG_DIR:		return add_name(&locate->debug_dirs, value);
	case OPTION_SOURCE_DIR:		return add_name(&locate->source_dirs, value);
	case OPTION_SYMBOL_SERVER:	return add_symbol_server(locate, value);
	case OPTION_ARCHIVE:		return add_name(&locate->archives, value);
	case OPTION_PATH_MAP:		return parse_path_map(value, arena, locate);
	case OPTION_PERF_MAP:		return parse_perf_map(value, locate);
	case OPTION_PE_IMAGE:		return parse_pe_image(value, arena, locate);
	case OPTION_SORT:		return parse_sort_keys(value, &options->report);
	case OPTION_PERCENT_LIMIT:	return parse_percent(value, &options->report.percent_limit);
	case OPTION_FIELDS:		return parse_fields(value, &options->script);
	case OPTION_EVENT:		return parse_names(value, true, arena, &filter->counters);
	case OPTION_COMMS:		return parse_names(value, false, arena, &filter->comms);
	case OPTION_DSOS:		return parse_names(value, false, arena, &filter->dsos);
	case OPTION_SYMBOLS:		return parse_names(value, false, arena, &filter->symbols);
	case OPTION_PID:		return parse_ids(value, &filter->pids);
	case OPTION_TID:		return parse_ids(value, &filter->tids);
	case OPTION_CPU:		return parse_ids(value, &filter->cpus);
	case OPTION_TIME:		return parse_times(value, filter);
	case OPTION_FOCUS:		return stack_filter_add(&filter->stacks, PATTERN_FOCUS, value);
	case OPTION_IGNORE:		return stack_filter_add(&filter->stacks, PATTERN_IGNORE, value);
	case OPTION_HIDE:		return stack_filter_add(&filter->stacks, PATTERN_HIDE, value);
	case OPTION_SHOW:		return stack_filter_add(&filter->stacks, PATTERN_SHOW, value);
	case OPTION_SHOW_FROM:		return stack_filter_add(&filter->stacks, PATTERN_SHOW_FROM, value);
	case OPTION_PRUNE_FROM:		return stack_filter_add(&filter->stacks, PATTERN_PRUNE_FROM, value);
	case OPTION_PEEK:		return add_peek(&options->report.peeks, value);
	case OPTION_PERCENTAGE:		return parse_percentage(value, &options->is_absolute);
	case OPTION_UNNAMED:		return parse_unnamed(value, options);
	case OPTION_MAX_STACK:		return parse_count(value, 1, &options->pipeline.max_frames);
	case OPTION_JOBS:		return parse_count(value, 1, &options->pipeline.threads);
	case OPTION_SYNTAX:		return parse_syntax(value, &options->annotate);
	case OPTION_FAIL_OVER:		return parse_growth(value, &options->diff.fail_over);
	case OPTION_ITRACE:		return itrace_parse(value, &options->pipeline.itrace);
	case OPTION_WEIGHT:		return parse_weight(value, &options->weight);
	default:			return NULL;
	}
	/* clang-format on */
}

/* The value of -g is optional but may be a word of its own, so it is taken only if it fits. */
static struct error *apply_graph(struct options *options, int argc, char **argv)
{
	if (optarg && !parse_graph(optarg, &options->report))
		return error_new(ERROR_ARGUMENT, "expected caller, callee or none, not '%s'",
				 optarg);
	if (!optarg && optind < argc && parse_graph(argv[optind], &options->report))
		optind++;
	else if (!optarg)
		options->report.graph = GRAPH_CALLER;
	return NULL;
}

static struct error *apply(struct options *options, const struct option_spec *spec, int argc,
			   char **argv)
{
	struct error *err = NULL;

	if (spec->id == OPTION_GRAPH)
		err = apply_graph(options, argc, argv);
	else if (!apply_setting(options, spec->id, optarg))
		err = apply_value(options, spec->id, optarg);
	if (!err || error_is_fatal(err))
		return err;

	struct error *explained = error_new(ERROR_ARGUMENT, "--%s: %s", spec->name, err->message);
	error_free(err);
	return explained;
}

static bool is_option_of(const struct option_spec *spec, enum command_id command)
{
	return spec->id != OPTION_HEADING && (spec->commands & BIT(command));
}

static void fill_tables(struct getopt_tables *tables, enum command_id command)
{
	struct option *next = tables->long_options;
	char *letter = stpcpy(tables->letters, "-:"); /* operands in their place; errors are ours */

	for (size_t i = 0; i < option_spec_count; i++) {
		const struct option_spec *spec = &option_specs[i];
		int argument = spec->value ? required_argument : no_argument;

		if (!is_option_of(spec, command))
			continue;
		if (spec->value && spec->value[0] == '[')
			argument = optional_argument;
		*next++ = (struct option){ spec->name, argument, NULL, FIRST_LONG_OPTION + (int)i };
		if (spec->letter) {
			*letter++ = spec->letter;
			letter = mempcpy(letter, "::", (size_t)argument);
		}
	}
}

static const struct option_spec *spec_of(int code, enum command_id command)
{
	if (code >= FIRST_LONG_OPTION)
		return &option_specs[code - FIRST_LONG_OPTION];
	for (size_t i = 0; code && i < option_spec_count; i++) {
		if (option_specs[i].letter == code && is_option_of(&option_specs[i], command))
			return &option_specs[i];
	}
	return NULL;
}

/* getopt_long() does not tell an unknown option from an abbreviation of several. */
static struct error *complain_about_long_option(enum command_id command, const char *word)
{
	const char *start = word + strspn(word, "-");
	size_t length = strcspn(start, "=");
	CLEANUP(text_deinit) struct text candidates = { 0 };

	for (size_t i = 0; length && i < option_spec_count; i++) {
		if (is_option_of(&option_specs[i], command) &&
		    !strncmp(option_specs[i].name, start, length))
			text_printf(&candidates, "%s--%s", candidates.len ? ", " : "",
				    option_specs[i].name);
	}
	if (!text_string(&candidates))
		return error_no_memory();
	return candidates.len ? error_new(ERROR_ARGUMENT, "'--%.*s' is ambiguous: it may be %s",
					  (int)length, start, candidates.data)
			      : error_new(ERROR_ARGUMENT, "unknown option '%s'", word);
}

static struct error *complain(enum command_id command, const char *word)
{
	const struct option_spec *spec = spec_of(optopt, command);

	if (spec)
		return error_new(ERROR_ARGUMENT, "--%s %s", spec->name,
				 spec->value ? "needs a value" : "takes no value");
	if (optopt)
		return error_new(ERROR_ARGUMENT, "unknown option '-%c'", optopt);
	return complain_about_long_option(command, word);
}

struct error *options_parse(struct options *options, enum command_id command, int argc, char **argv)
{
	const char *symbol_path = getenv("_NT_SYMBOL_PATH");
	struct getopt_tables tables = { 0 };
	struct error *err = NULL;

	*options = (struct options){
		.pipeline = { .demangle = true,
			      .inlines = true,
			      .repairs = true,
			      .itrace = ITRACE_DEFAULT },
		.report = { .keys = key_list_of(STRINGS("comm", "dso", "symbol")),
			    .percent_limit = -1,
			    .graph_limit = -1 },
		.script.fields = DEFAULT_FIELDS,
		.diff.fail_over = -1,
	};
	fill_tables(&tables, command);
	for (int code; !err && (code = getopt_long(argc, argv, tables.letters, tables.long_options,
						   NULL)) != -1;) {
		const struct option_spec *spec = spec_of(code, command);

		if (code == OPERAND)
			err = apply_value(options, OPTION_INPUT, optarg);
		else
			err = spec ? apply(options, spec, argc, argv)
				   : complain(command, argv[optind - 1]);
	}
	while (!err && optind < argc)
		err = apply_value(options, OPTION_INPUT, argv[optind++]);
	if (!err && symbol_path && *symbol_path)
		err = add_name(&options->pipeline.locate.symbol_paths, symbol_path);
	if (!err && options->pipeline.time_kind != TIME_AS_RECORDED &&
	    options->pipeline.itrace.use > ITRACE_IF_ALONE)
		err = error_new(ERROR_ARGUMENT, "--itrace goes with neither --off-cpu nor --wall");
	/* Every command but script implies the g of --itrace. */
	options->pipeline.itrace.stacks |= command != COMMAND_SCRIPT;
	if (options->report.graph_limit < 0)
		options->report.graph_limit = options->report.percent_limit;
	return err;
}

void options_deinit(struct options *options)
{
	vec_for_each(pattern, &options->report.peeks)
		pattern_destroy(*pattern);
	vec_free(&options->report.peeks);
	vec_free(&options->operands);
	filter_deinit(&options->pipeline.filter);
	locate_options_deinit(&options->pipeline.locate);
	arena_deinit(&options->arena);
}
