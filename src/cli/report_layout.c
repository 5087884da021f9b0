#include "cli/report_layout.h"

#include "cli/option_values.h"
#include "cli/perf_only.h"

#define USUAL_KEYS "comm,dso,symbol"
#define DIFF_KEYS "dso,symbol"
#define WAIT_KEYS "comm,symbol,wait,state"
#define MEMORY_KEYS "mem,symbol,variable,dso_daddr"
#define PERF_MEMORY_KEYS                                                                           \
	"local_weight,mem,symbol,dso,symbol_daddr,dso_daddr,snoop,tlb,locked,blocked,local_ins_lat,local_retire_lat"
#define USUAL_PARENTS "^sys_|^do_page_fault"
#define FIELD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:"

static const struct measure_name {
	const char *name;
	enum measure measure;
} measure_names[] = {
	{ "overhead", MEASURE_SELF },	    { "overhead_children", MEASURE_TOTAL },
	{ "overhead_sys", MEASURE_KERNEL }, { "overhead_us", MEASURE_USER },
	{ "sample", MEASURE_SAMPLES },	    { "period", MEASURE_PERIOD },
	{ "latency", MEASURE_SELF },	    { "latency_children", MEASURE_TOTAL },
};

void append_measure_names(struct text *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(measure_names); i++)
		text_printf(out, "%s, ", measure_names[i].name);
}

/* What programs read has perf's meaning of pid, which is a thread and its name. */
static const struct key *known_key(const struct options *options, const char *name)
{
	static const char *const aliases[][2] = { { "sym", "symbol" },
						  { "tgid", "pid" },
						  { "local_p_stage_cyc", "local_retire_lat" } };

	if (options->report.separator && equals(name, "pid"))
		return key_named("task");
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		name = equals(name, aliases[i][0]) ? aliases[i][1] : name;

	const struct key *key = key_named(name);
	return key && key->title ? key : NULL;
}

/* Any other name must prove to be a field of a tracepoint, once the capture is open. */
static struct error *find_key(struct options *options, const char *name, const struct key **ret)
{
	if ((*ret = known_key(options, name)))
		return NULL;

	struct error *err = refuse_perf_key(name);
	if (err || name[strspn(name, FIELD_LETTERS)])
		return err ? err
			   : error_new(ERROR_ARGUMENT,
				       "'%s' is no key, and no field of a tracepoint", name);

	struct key field = key_of_field(name);
	*ret = arena_copy(&options->arena, &field, sizeof(field));
	return error_unless_allocated(*ret);
}

/* Only -F places the columns of keys; the others follow in their order. */
static struct error *add_word(struct options *options, const char *name, bool places_keys)
{
	struct report_options *report = &options->report;
	const struct key *key;

	for (size_t i = 0; i < ARRAY_SIZE(measure_names); i++) {
		if (!equals(name, measure_names[i].name))
			continue;
		report->is_latency |= starts_with(name, "latency");
		column_list_add(&report->columns, (struct column){ measure_names[i].measure, 0 });
		return NULL;
	}

	struct error *err = find_key(options, name, &key);
	size_t index = err ? 0 : key_list_add(&report->keys, key);
	if (index == MAX_KEYS)
		return error_new(ERROR_ARGUMENT, "there is room for %d keys", MAX_KEYS);
	if (!err && places_keys)
		column_list_add(&report->columns, (struct column){ MEASURE_NONE, (uint32_t)index });
	return err;
}

static struct error *add_words(struct options *options, const char *option, const char *list,
			       bool places_keys)
{
	char *words = arena_strdup(&options->arena, list), *rest;
	struct error *err = error_unless_allocated(words);

	for (char *word = words ? strtok_r(words, ", ", &rest) : NULL; !err && word;
	     word = strtok_r(NULL, ", ", &rest))
		err = add_word(options, word + (*word == '+'), places_keys);
	return explain_option(option, err);
}

static struct error *settle_keys(struct options *options)
{
	const struct layout_request *request = &options->layout;
	struct report_options *report = &options->report;
	const char *usual = report->explains_waits ? WAIT_KEYS
			    : !request->is_memory  ? USUAL_KEYS
			    : report->separator	   ? PERF_MEMORY_KEYS
						   : MEMORY_KEYS;
	struct error *err = NULL;

	report->has_own_columns = request->fields && request->fields[0] != '+';
	if (report->has_own_columns)
		err = add_words(options, "fields", request->fields, true);
	if (!err && (request->sort ? request->sort[0] == '+' : !report->has_own_columns))
		err = add_words(options, "sort", usual, false);
	if (!err && request->sort)
		err = add_words(options, "sort", request->sort, false);
	if (!err && request->fields && !report->has_own_columns)
		err = add_words(options, "fields", request->fields, false);
	if (!err && request->parent)
		err = add_words(options, "parent", "parent", false);
	if (!err && !report->keys.len && !(report->has_own_columns && report->columns.len))
		return error_new(ERROR_ARGUMENT, "--%s: expected at least one key",
				 request->sort ? "sort" : "fields");
	return err;
}

static struct error *settle_parent(struct options *options)
{
	const char *pattern = options->layout.parent ? options->layout.parent : USUAL_PARENTS;
	struct error *err = NULL;

	if (key_list_has(&options->report.keys, "parent"))
		err = pattern_create(pattern, &options->parent);
	if (!err && options->layout.excludes_other)
		err = stack_filter_add(&options->pipeline.filter.stacks, PATTERN_FOCUS, pattern);
	return explain_option("parent", err);
}

static struct error *check_combination(const struct options *options)
{
	const struct report_options *report = &options->report;
	bool is_plain = !report->separator && !report->is_hierarchy && !report->groups &&
			!has_chains(report) && !report->has_own_columns;

	if (options->json &&
	    (report->separator || report->is_hierarchy || report->groups || options->listing))
		return error_new(
			ERROR_ARGUMENT,
			"--json has one layout, so it goes with none of -t, --hierarchy, --group, --stats, --tasks and --mmaps");
	if (report->ranks_branches &&
	    (!is_plain || options->weight_field || report->is_latency || report->symbol_filter))
		return error_new(ERROR_ARGUMENT, "-b has one layout, and counts the branches");
	if (report->peeks.len && !is_plain && !options->json)
		return error_new(
			ERROR_ARGUMENT,
			"--peek takes the place of the table, so it goes with no option that lays that out");
	if (report->is_hierarchy && (report->separator || report->groups || has_chains(report) ||
				     report->has_own_columns || report->shows_modes))
		return error_new(
			ERROR_ARGUMENT,
			"--hierarchy goes with none of -t, -F, --group, --show-cpu-utilization and flat or folded stacks");
	if (report->graph_has_addresses && report->graph != GRAPH_NONE)
		return error_new(
			ERROR_ARGUMENT,
			"--call-graph: frames are told apart by the keys, so give --sort symbol,srcline; -b ranks branches");
	if (report->symbol_filter && !key_list_has(&report->keys, "symbol"))
		return error_new(
			ERROR_ARGUMENT,
			"--symbol-filter needs the key symbol; --focus chooses samples by a function");
	return NULL;
}

/* Waits have a layout of their own, unless the user asks for any other. */
static bool explains_waits(const struct options *options)
{
	const struct layout_request *request = &options->layout;
	const struct report_options *report = &options->report;

	return options->pipeline.waits.kind && !options->json && !report->separator &&
	       (!request->sort || request->sort[0] == '+') && !request->fields &&
	       !request->is_memory && report->children != CHILDREN_FIRST &&
	       report->graph == GRAPH_NONE && !report->peeks.len && !report->is_hierarchy &&
	       !report->groups && !report->ranks_branches;
}

struct error *settle_report_layout(struct options *options)
{
	struct report_options *report = &options->report;

	report->explains_waits = explains_waits(options);
	if (report->explains_waits)
		report->children = CHILDREN_HIDDEN;

	struct error *err = settle_keys(options);
	if (options->layout.is_memory && !options->weight_field && options->weight == WEIGHT_PERIOD)
		options->weight_field = SAMPLE_WEIGHT_NAME;
	options->pipeline.details.weighs_latency = report->is_latency;
	/* What programs read is in perf's order. */
	if (report->separator && report->children == CHILDREN_SHOWN)
		report->children = CHILDREN_FIRST;
	if (has_chains(report) && !report->has_graph_order && report->children == CHILDREN_HIDDEN)
		report->graph = GRAPH_CALLEE;
	report->keeps_names_whole |= report->separator != NULL;
	report->is_quiet = options->quiet;
	if (!err)
		err = settle_parent(options);
	return err ? err : check_combination(options);
}

struct error *settle_diff_layout(struct options *options)
{
	struct report_options *report = &options->report;
	const char *sort = options->layout.sort;
	struct error *err =
		!sort || sort[0] == '+' ? add_words(options, "sort", DIFF_KEYS, false) : NULL;

	if (!err && sort)
		err = add_words(options, "sort", sort, false);
	if (err)
		return err;
	report->keeps_names_whole |= report->separator != NULL;
	if (!report->keys.len || report->columns.len)
		return error_new(ERROR_ARGUMENT,
				 "--sort: expected keys; --children orders by the total");
	if ((options->diff.fails_on.len || options->diff.fails_on_total) &&
	    options->diff.fail_over < 0)
		return error_new(ERROR_ARGUMENT, "--fail-on needs --fail-over");
	if (report->graph != GRAPH_NONE &&
	    (report->graph_style != STYLE_TREE || report->graph_measure ||
	     report->graph_has_addresses || report->separator))
		return error_new(ERROR_ARGUMENT,
				 "--call-graph: diff has one style of tree, and none with -t");
	return settle_parent(options);
}
