#include <getopt.h>
#include <unistd.h>

#include "capture/record_text.h"
#include "cli/option_table.h"
#include "cli/option_values.h"
#include "cli/perf_only.h"
#include "cli/report_layout.h"

/* getopt_long() reports a long option as this plus its index in the table. */
#define FIRST_LONG_OPTION 256
#define OPERAND 1

struct getopt_tables {
	struct option long_options[MAX_OPTIONS];
	char letters[3 * MAX_OPTIONS];
};

static void choose_weight(struct options *options, const char *value)
{
	options->weight = equals(value, "samples") ? WEIGHT_SAMPLES : WEIGHT_PERIOD;
	options->weight_field = equals(value, "samples") || equals(value, "period") ? NULL : value;
}

/* The options that take one of a few words. */
static struct error *apply_choice(struct options *options, enum option_id id, const char *value)
{
	struct error *err;
	uint32_t index;

	if (id == OPTION_SYNTAX) {
		err = parse_choice(value, STRINGS("att", "intel"), &index);
		options->annotate.is_intel = index;
		options->annotate.shows_assembly = true;
	} else if (id == OPTION_PERCENTAGE) {
		err = parse_choice(value, STRINGS("relative", "absolute"), &index);
		options->is_absolute = index;
	} else if (id == OPTION_UNNAMED) {
		err = parse_choice(value, STRINGS("function", "image", "address"), &index);
		options->functions.unnamed = !index	  ? UNNAMED_BY_FUNCTION
					     : index == 1 ? UNNAMED_BY_IMAGE
							  : UNNAMED_BY_ADDRESS;
		options->has_chosen_unnamed = true;
	} else if (id == OPTION_PERCENT_TYPE) {
		err = parse_choice(
			value,
			STRINGS("local-period", "local-hits", "global-period", "global-hits"),
			&index);
		options->weight = index % 2 ? WEIGHT_SAMPLES : WEIGHT_PERIOD;
		options->annotate.is_global = index >= 2;
	} else if (id == OPTION_COMPUTE) {
		err = parse_choice(value, STRINGS("delta-abs", "delta", "ratio"), &index);
		options->diff.compute = index;
		options->diff.normalizes |= index != COMPUTE_RATIO;
	} else {
		err = parse_choice(value, STRINGS("auto", "always", "never"), &index);
		options->color = index;
	}
	return err;
}

static struct error *add_pattern(pattern_list *patterns, const char *value)
{
	if (!vec_reserve(patterns, 1))
		return error_no_memory();

	struct error *err = pattern_create(value, &patterns->data[patterns->len]);
	patterns->len += !err;
	return err;
}

static struct error *add_fail_on(struct diff_options *diff, const char *value)
{
	diff->fails_on_total |= equals(value, "total");
	return equals(value, "total") ? NULL : add_pattern(&diff->fails_on, value);
}

/* The options that only lay out the text of a command. False for any other. */
static bool apply_layout(struct options *options, enum option_id id, const char *value)
{
	struct report_options *report = &options->report;
	struct script_options *script = &options->script;
	struct annotate_options *annotate = &options->annotate;

	/* clang-format off */
	switch (id) {
	case OPTION_SORT:		options->layout.sort = value; break;
	case OPTION_COLUMNS:		options->layout.fields = value; break;
	case OPTION_PARENT:		options->layout.parent = value; break;
	case OPTION_EXCLUDE_OTHER:	options->layout.excludes_other = true; break;
	case OPTION_MEMORY:		options->layout.is_memory = true; break;
	case OPTION_CHILDREN:		report->children = CHILDREN_FIRST; break;
	case OPTION_NO_CHILDREN:	report->children = CHILDREN_HIDDEN; break;
	case OPTION_INVERTED:		report->graph = GRAPH_CALLER; report->has_graph_order = true; break;
	case OPTION_HIERARCHY:		report->is_hierarchy = true; break;
	case OPTION_GROUP:		report->groups = true; break;
	case OPTION_SEPARATOR:		report->separator = value; break;
	case OPTION_SYMBOL_FILTER:	report->symbol_filter = value; break;
	case OPTION_SHOW_COUNTS:	report->shows_counts = annotate->shows_counts = true; break;
	case OPTION_SHOW_PERIODS:
		report->shows_periods = annotate->shows_periods = options->diff.shows_periods = true; break;
	case OPTION_SHOW_MODES:		report->shows_modes = true; break;
	case OPTION_FULL_NAMES:		report->keeps_names_whole = true; break;
	case OPTION_FULL_PATHS:		report->keeps_paths_whole = script->keeps_paths_whole = true; break;
	case OPTION_HEADER:		options->shows_header = true; break;
	case OPTION_HEADER_ONLY:	options->shows_header = true; options->listing = LISTING_HEADER; break;
	case OPTION_STATISTICS:		options->listing = LISTING_STATISTICS; break;
	case OPTION_TASKS:
		options->listing = options->listing == LISTING_MAPS ? LISTING_MAPS : LISTING_TASKS; break;
	case OPTION_MAPS:		options->listing = LISTING_MAPS; break;
	case OPTION_HIDE_CALLCHAINS:	script->hides_callchains = true; break;
	case OPTION_NANOSECONDS:
		script->shows_nanoseconds = options->pipeline.details.in_nanoseconds = true; break;
	case OPTION_TIME_SINCE_FIRST:	script->time_base = TIME_SINCE_FIRST; break;
	case OPTION_TIME_SINCE_LAST:	script->time_base = TIME_SINCE_LAST; break;
	case OPTION_ASSEMBLY:		annotate->shows_assembly = true; break;
	case OPTION_FOLD_NOTHING:	annotate->folds_nothing = true; break;
	case OPTION_RANK_LINES:		annotate->ranks_lines = true; break;
	case OPTION_SOURCE:		annotate->hides_source = false; break;
	case OPTION_NO_SOURCE:		annotate->hides_source = true; break;
	case OPTION_ONLY_OLD:		options->diff.only_old = true; break;
	case OPTION_SHOW_FREQUENCY:	options->list.shows_frequency = true; break;
	case OPTION_SHOW_FIELDS:	options->list.shows_fields = true; break;
	case OPTION_ONLY_SAMPLED:	options->list.only_sampled = true; break;
	case OPTION_ONLY_KERNEL:	options->list.only_kernel = true; break;
	default:			return false;
	}
	/* clang-format on */
	return true;
}

/* The same for all that only set something. */
static bool apply_setting(struct options *options, enum option_id id, const char *value)
{
	struct pipeline_options *pipeline = &options->pipeline;

	/* clang-format off */
	switch (id) {
	case OPTION_IGNORED:		break;
	case OPTION_RANK_BRANCHES:	options->report.ranks_branches = true; break;
	case OPTION_TRACE_BRANCHES:	options->trace_detail = TRACE_BRANCHES; break;
	case OPTION_TRACE_INSTRUCTIONS:	options->trace_detail = TRACE_INSTRUCTIONS; break;
	case OPTION_NO_ITRACE:		pipeline->itrace.use = ITRACE_NEVER; break;
	case OPTION_OFF_CPU:		pipeline->waits.kind = TIME_OFF_CPU; break;
	case OPTION_WALL:		pipeline->waits.kind = TIME_WALL; break;
	case OPTION_HIDE_IDLE:		pipeline->filter.hides_idle = true; break;
	case OPTION_FORMAT:		options->format = value; break;
	case OPTION_OUTPUT:		options->output = value; break;
	case OPTION_KALLSYMS:		pipeline->locate.kallsyms = value; break;
	case OPTION_VMLINUX:		pipeline->locate.vmlinux = value; break;
	case OPTION_BUILDID_DIR:	pipeline->locate.buildid_dir = value; break;
	case OPTION_NO_DEBUGINFOD:	pipeline->locate.no_debuginfod = true; break;
	case OPTION_NO_CACHE:		options->no_cache = true; break;
	case OPTION_SHOW_SOURCE:	options->shows_source = true; break;
	case OPTION_WITH_SOURCES:	options->with_sources = true; break;
	case OPTION_KEEP_DUMPS:		options->dumps = DUMPS_KEPT; break;
	case OPTION_DROP_DUMPS:		options->dumps = DUMPS_DROPPED; break;
	case OPTION_OVERWRITE:		options->overwrites = true; break;
	case OPTION_NO_COMPRESS:	options->no_compress = true; break;
	case OPTION_SYMBOL:		options->annotate.symbol = value; break;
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
	case OPTION_BROWSER:		options->wants_browser = true; break;
	case OPTION_JSON:		options->json = true; break;
	case OPTION_NO_PAGER:		options->no_pager = true; break;
	case OPTION_QUIET:		options->quiet = true; break;
	case OPTION_VERBOSE:		options->verbose = true; break;
	case OPTION_HELP:		options->wants_help = true; break;
	case OPTION_VALUES_OF:		options->wants_help = true; options->completed = value; break;
	case OPTION_WEIGHT:		choose_weight(options, value); break;
	case OPTION_LATENCY:		options->report.is_latency = true; break;
	case OPTION_NAMED_ONLY:		pipeline->filter.needs_name = true; break;
	case OPTION_SWITCH_ON:		pipeline->filter.switch_on = value; break;
	case OPTION_SWITCH_OFF:		pipeline->filter.switch_off = value; break;
	case OPTION_KEEP_SWITCHES:	pipeline->filter.keeps_switches = true; break;
	default:			return apply_layout(options, id, value);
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
	locate->has_symbol_server = true;
	return add_name(&locate->symbol_paths, value);
}

/* perf takes a layout after the folder. A flat one is searched by what its files are. */
static struct error *choose_symfs(struct options *options, const char *value)
{
	struct locate_options *locate = &options->pipeline.locate;
	bool is_flat = ends_with(value, ",flat");

	if ((is_flat || ends_with(value, ",hierarchy")) && access(value, F_OK) != 0)
		value = arena_strndup(&options->arena, value,
				      (size_t)(strrchr(value, ',') - value));
	locate->symfs = value;
	return error_unless_allocated(value && (!is_flat || vec_push(&locate->debug_dirs, value)));
}

static struct error *apply_value(struct options *options, enum option_id id, const char *value)
{
	struct filter *filter = &options->pipeline.filter;
	struct locate_options *locate = &options->pipeline.locate;
	struct arena *arena = &options->arena;

	/* clang-format off */
	switch (id) {
	case OPTION_INPUT:		return add_name(&options->operands, options->named_input = value);
	case OPTION_SYMFS:		return choose_symfs(options, value);
	case OPTION_DEBUG_DIR:		return add_name(&locate->debug_dirs, value);
	case OPTION_SOURCE_DIR:		return add_name(&locate->source_dirs, value);
	case OPTION_SYMBOL_SERVER:	return add_symbol_server(locate, value);
	case OPTION_ARCHIVE:		return add_name(&locate->archives, value);
	case OPTION_PATH_MAP:		return parse_path_map(value, arena, locate);
	case OPTION_PERF_MAP:		return parse_perf_map(value, locate);
	case OPTION_PE_IMAGE:		return parse_pe_image(value, arena, locate);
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
	case OPTION_PEEK:		return add_pattern(&options->report.peeks, value);
	case OPTION_MAX_STACK:		return parse_count(value, 1, &options->pipeline.max_frames);
	case OPTION_JOBS:		return parse_count(value, 1, &options->pipeline.threads);
	case OPTION_FAIL_OVER:		return parse_growth(value, &options->diff.fail_over);
	case OPTION_FAIL_ON:		return add_fail_on(&options->diff, value);
	case OPTION_OLD:		return add_name(&options->diff.paths[SIDE_OLD], value);
	case OPTION_NEW:		return add_name(&options->diff.paths[SIDE_NEW], value);
	case OPTION_ITRACE:		return itrace_parse(value, &options->pipeline.itrace);
	case OPTION_PARALLELISM:	return parse_ids(value, &filter->parallelisms);
	case OPTION_WIDTHS:		return parse_ids(value, &options->report.widths);
	case OPTION_LAST_FRAMES:	return parse_names(value, false, arena, &options->script.last_frames);
	case OPTION_TIME_QUANTUM:	return parse_duration(value, &options->pipeline.details.time_quantum);
	case OPTION_GROUP_ORDER:
		options->report.groups = true;
		return parse_count(value, 0, &options->report.deciding_member);
	default:			return apply_choice(options, id, value);
	}
	/* clang-format on */
}

/* The value of -g is optional but may be a word of its own, so it is taken only if it fits. */
static struct error *apply_graph(struct options *options, int argc, char **argv)
{
	if (optarg && !parse_graph(optarg, &options->report))
		return error_new(
			ERROR_ARGUMENT,
			"expected caller, callee, none or a list such as folded,0.5,count, not '%s'",
			optarg);
	if (!optarg && optind < argc && parse_graph(argv[optind], &options->report))
		optind++;
	else if (!optarg)
		options->report.graph = GRAPH_CALLER;
	return NULL;
}

/* Likewise. */
static struct error *apply_color(struct options *options, int argc, char **argv)
{
	bool has_word = !optarg && optind < argc &&
			(equals(argv[optind], "always") || equals(argv[optind], "never") ||
			 equals(argv[optind], "auto"));

	return apply_choice(options, OPTION_COLOR,
			    has_word ? argv[optind++]
			    : optarg ? optarg
				     : "always");
}

static bool note_given(struct options *options, const struct option_spec *spec)
{
	enum option_id id = spec->id;

	return id == OPTION_IGNORED || id == OPTION_INPUT || id == OPTION_BROWSER ||
	       vec_push(&options->given,
			(struct given_option){
				spec->name, optarg,
				.chooses = (id >= OPTION_EVENT && id <= OPTION_PRUNE_FROM) ||
					   id == OPTION_HIDE_IDLE,
				.is_of_report = spec->commands & REPORT,
				.is_of_browser = spec->commands & BROWSE });
}

static struct error *apply(struct options *options, const struct option_spec *spec, int argc,
			   char **argv)
{
	struct error *err = NULL;

	if (!note_given(options, spec))
		return error_no_memory();
	if (spec->id == OPTION_GRAPH)
		err = apply_graph(options, argc, argv);
	else if (spec->id == OPTION_COLOR)
		err = apply_color(options, argc, argv);
	else if (spec->id >= OPTION_SHOW_TASKS && spec->id <= OPTION_SHOW_POKES)
		options->script.record_classes |=
			(uint32_t)BIT(CLASS_OF_TASKS + (spec->id - OPTION_SHOW_TASKS));
	else if (!apply_setting(options, spec->id, optarg))
		err = apply_value(options, spec->id, optarg);
	return explain_option(spec->name, err);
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

	struct error *err = refuse_perf_option(command, (char)optopt, word);
	if (err || optopt)
		return err ? err : error_new(ERROR_ARGUMENT, "unknown option '-%c'", optopt);
	return complain_about_long_option(command, word);
}

/* What follows from several options, and those that do not go together. */
static struct error *settle(struct options *options, enum command_id command)
{
	const struct script_options *script = &options->script;
	const char *separator = options->report.separator;

	/* Every command but script implies the g of --itrace. */
	options->pipeline.itrace.stacks |= command != COMMAND_SCRIPT;
	if (options->report.graph_limit < 0)
		options->report.graph_limit = options->report.percent_limit;
	if (options->pipeline.waits.kind != TIME_AS_RECORDED &&
	    options->pipeline.itrace.use > ITRACE_IF_ALONE)
		return error_new(ERROR_ARGUMENT, "--itrace goes with neither --off-cpu nor --wall");
	if (options->pipeline.filter.hides_idle && !options->pipeline.waits.kind)
		return error_new(ERROR_ARGUMENT, "--hide-idle needs --off-cpu or --wall");
	if (separator && (!*separator || strchr(separator, '.')))
		return error_new(
			ERROR_ARGUMENT,
			"--field-separator: expected text without a dot, which stands for it in names");
	if (options->json && (options->shows_header || script->record_classes ||
			      script->time_base || (separator && command == COMMAND_DIFF)))
		return error_new(
			ERROR_ARGUMENT,
			"--json goes with none of -t, --header, --reltime, --deltatime and the --show-...-events");
	if (options->shows_header && options->operands.len > 1)
		return error_new(ERROR_ARGUMENT, "--header is for one capture");
	if (options->weight_field && (command == COMMAND_SCRIPT || command == COMMAND_ARCHIVE ||
				      command == COMMAND_INFO || command == COMMAND_TRACE))
		return error_new(ERROR_ARGUMENT, "--weight: expected period or samples, not '%s'",
				 options->weight_field);
	vec_for_each(given, &options->given) {
		if (options->wants_browser && !given->is_of_browser)
			return error_new(ERROR_ARGUMENT, "--%s does not go with --tui",
					 given->name);
	}
	if (command == COMMAND_DIFF)
		return settle_diff_layout(options);
	return command == COMMAND_REPORT ? settle_report_layout(options) : NULL;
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
			      .details.time_quantum = NS_PER_SECOND / 10,
			      .itrace = ITRACE_DEFAULT },
		.report = { .percent_limit = -1, .graph_limit = -1 },
		.script.fields = DEFAULT_FIELDS,
		.diff.fail_over = -1,
	};
	fill_tables(&tables, command);
	for (int code; !err && (code = getopt_long(argc, argv, tables.letters, tables.long_options,
						   NULL)) != -1;) {
		const struct option_spec *spec = spec_of(code, command);

		if (code == OPERAND)
			err = add_name(&options->operands, optarg);
		else
			err = spec ? apply(options, spec, argc, argv)
				   : complain(command, argv[optind - 1]);
	}
	while (!err && optind < argc)
		err = add_name(&options->operands, argv[optind++]);
	if (!err && symbol_path && *symbol_path)
		err = add_name(&options->pipeline.locate.symbol_paths, symbol_path);
	return err ? err : settle(options, command);
}

void options_deinit(struct options *options)
{
	vec_for_each(pattern, &options->report.peeks)
		pattern_destroy(*pattern);
	vec_free(&options->report.peeks);
	vec_for_each(pattern, &options->diff.fails_on)
		pattern_destroy(*pattern);
	vec_free(&options->diff.fails_on);
	vec_free(&options->diff.paths[SIDE_OLD]);
	vec_free(&options->diff.paths[SIDE_NEW]);
	vec_free(&options->report.widths);
	vec_free(&options->script.last_frames);
	pattern_destroy(options->parent);
	vec_free(&options->operands);
	vec_free(&options->given);
	filter_deinit(&options->pipeline.filter);
	locate_options_deinit(&options->pipeline.locate);
	arena_deinit(&options->arena);
}
