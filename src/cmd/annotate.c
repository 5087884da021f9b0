#include <unistd.h>

#include "cmd/counter_choice.h"
#include "cmd/function_search.h"
#include "cmd/profiles.h"

#define HOTTEST_FUNCTIONS 5

static void choose_over(function_list *functions, double limit, struct cost total,
			enum weight weight)
{
	size_t count = 0;

	choose_hottest(functions, SIZE_MAX, (struct cost){ 0 }, weight);
	vec_for_each(function, functions) {
		if (percent_of(cost_weight(function->self, weight), cost_weight(total, weight)) >=
		    limit)
			functions->data[count++] = *function;
	}
	functions->len = count;
}

static struct error *choose_functions(struct job *job, const struct profile *profile,
				      const struct counter *counter, function_list *functions)
{
	const char *name = job->options.annotate.symbol;
	struct error *err = list_functions(profile, counter->index, job->options.weight, functions);

	if (err)
		return err;
	if (name)
		return choose_by_name(profile, functions, name);
	if (!profile->totals.data[counter->index].samples)
		return error_new(ERROR_FORMAT, "there is nothing to annotate");
	if (job->options.report.percent_limit >= 0) {
		choose_over(functions, job->options.report.percent_limit,
			    profile->totals.data[counter->index], job->options.weight);
		return NULL;
	}
	choose_hottest(functions, HOTTEST_FUNCTIONS, profile->totals.data[counter->index],
		       job->options.weight);
	return functions->len
		       ? NULL
		       : error_new(
				 ERROR_FORMAT,
				 "no sample is in a function with a name; perfsym doctor says why");
}

static struct error *write_annotations(struct job *job, const struct profile *profile,
				       const struct counter *counter,
				       const function_list *functions)
{
	const struct options *options = &job->options;
	struct annotator annotator = { .profile = profile,
				       .counter = counter->index,
				       .is_intel = options->annotate.is_intel,
				       .findings = &job->findings };
	struct annotate_view view = { &job->destination.writer,
				      &job->destination.style,
				      &options->annotate,
				      counter,
				      profile_whole(profile, counter->index, options->is_absolute),
				      options->weight };
	struct json json = { .out = view.out };
	struct error *err = NULL;

	if (options->json) {
		json_open(&json, NULL, '{');
		json_number(&json, "schema", JSON_SCHEMA);
		json_string(&json, "event", counter->name);
		json_open(&json, "functions", '[');
	}
	for (size_t i = 0; !err && i < functions->len; i++) {
		struct annotation annotation;

		put(view.out, i && !options->json ? "\n" : "");
		err = annotate(&annotator, &functions->data[i], &annotation);
		if (!err && options->json)
			write_annotation_json(&json, &annotation, true);
		else if (!err)
			write_annotation_text(&view, &annotation);
		annotation_deinit(&annotation);
	}
	if (!err)
		err = job_word_findings(job);
	if (!err && options->json) {
		json_close(&json, ']');
		json_warnings(&json, &job->warnings);
		json_end(&json);
	}
	sources_deinit(&annotator.sources);
	return err;
}

/* A word that names no file is the function, as it is for perf. */
static void take_symbol(struct options *options)
{
	name_list *words = &options->operands;

	for (size_t i = words->len; !options->annotate.symbol && i--;) {
		if (equals(words->data[i], "-") || words->data[i] == options->named_input ||
		    access(words->data[i], F_OK) == 0)
			continue;
		options->annotate.symbol = words->data[i];
		memmove(&words->data[i], &words->data[i + 1],
			(--words->len - i) * sizeof(*words->data));
	}
}

static struct error *annotate_profile(struct job *job)
{
	const struct options *options = &job->options;
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	/* A name in brackets is that of a function without one, in JSON too. */
	bool is_for_people =
		!options->json || (options->annotate.symbol && options->annotate.symbol[0] == '[');
	struct profile_request request = { KEEP_FUNCTIONS | KEEP_LINES | KEEP_SOURCES,
					   is_for_people ? UNNAMED_BY_FUNCTION : UNNAMED_BY_IMAGE,
					   .takes_pprof = false };
	function_list functions = { 0 };
	const struct counter *counter = NULL;
	struct error *err = job_load_profile(job, request, &profile);

	if (!err)
		err = choose_counter(profile, "annotating", &job->warnings, &counter);
	if (!err)
		err = warn_about_unnamed(profile,
					 profile->capture_count > 1
						 ? "the sum of the captures"
						 : pipeline_info(job->pipeline)->path,
					 &job->warnings);
	if (!err)
		err = choose_functions(job, profile, counter, &functions);
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = write_annotations(job, profile, counter, &functions);
	vec_free(&functions);
	return err;
}

struct error *run_annotate(struct job *job)
{
	size_t count = job->options.operands.len;

	take_symbol(&job->options);

	struct error *err = annotate_profile(job);
	if (err && job->options.operands.len < count)
		error_free(warnings_add(&job->warnings,
					"there is no file '%s', so it was taken for a function",
					job->options.annotate.symbol));
	return err;
}
