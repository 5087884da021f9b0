#include <errno.h>

#include "cmd/choice.h"
#include "cmd/job.h"
#include "debuginfo/demangle.h"

#define HOTTEST_FUNCTIONS 5

/* Names are shown without their parameters, but may be asked for with them, or mangled. */
static struct error *choose_named(struct job *job, const char *given, function_list *functions)
{
	const struct naming *naming = &pipeline_machine(job->pipeline)->registry.context.naming;
	const char *name = display_name(naming, given, ends_with(given, "@plt") ? "@plt" : ""),
		   *parameters = strrchr(given, '(');
	bool is_known = false;

	vec_for_each(function, functions)
		is_known |= function->name == name;
	if (!is_known && parameters && parameters > given && ends_with(given, ")") &&
	    !ends_with(given, "operator()"))
		name = intern_bytes(naming->strings, given, (size_t)(parameters - given));

	if (!name)
		return error_no_memory();

	struct error *err = choose_by_name(functions, name);
	if (err || equals(name, given))
		return err;
	return warnings_add(
		&job->warnings,
		"any overloads of %s are shown together; --no-demangle tells them apart", name);
}

static struct error *choose_functions(struct job *job, const struct counts *counts,
				      const struct counter *counter, function_list *functions)
{
	const char *name = job->options.annotate.symbol;
	struct error *err = list_functions(counts, counter->index, job->options.weight, functions);

	if (err)
		return err;
	if (name)
		return choose_named(job, name, functions);
	if (!counts->totals.data[counter->index].samples)
		return error_new(ERROR_FORMAT, "there is nothing to annotate");
	choose_hottest(functions, HOTTEST_FUNCTIONS, counts->totals.data[counter->index],
		       job->options.weight);
	return functions->len
		       ? NULL
		       : error_new(
				 ERROR_FORMAT,
				 "no sample is in a function with a name; perfsym doctor says why");
}

static struct error *write_annotations(struct job *job, const struct counts *counts,
				       const struct counter *counter,
				       const function_list *functions)
{
	const struct options *options = &job->options;
	struct annotator annotator = { .counts = counts,
				       .counter = counter->index,

				       .is_intel = options->annotate.is_intel,
				       .warnings = &job->warnings };
	struct annotate_view view = { &job->destination.writer,
				      &job->destination.style,
				      &options->annotate,
				      counter,
				      counts->totals.data[counter->index],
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
	if (!err && options->json) {
		json_close(&json, ']');
		json_strings(&json, "warnings", job->warnings.list.data, job->warnings.list.len);
		json_end(&json);
	}
	sources_deinit(&annotator.sources);
	return err;
}

struct error *run_annotate(struct job *job)
{
	struct counts counts = { 0 };
	function_list functions = { 0 };
	const struct counter *counter = NULL;

	job->options.pipeline.lines = true;

	struct error *err = job_open_pipeline(job);
	if (err && err->errnum == ENOENT && job->options.operands.len &&
	    !job->options.annotate.symbol)
		error_free(warnings_add(&job->warnings, "a function is chosen with -s NAME"));
	if (!err)
		err = counts_collect(&counts, job->pipeline, 0);
	if (!err)
		err = job_review_pipeline(job);
	if (!err)
		err = choose_counter(&counts, "annotating", &job->warnings, &counter);
	if (!err)
		err = warn_about_unnamed(&counts, pipeline_info(job->pipeline)->path,
					 &job->warnings);
	if (!err)
		err = choose_functions(job, &counts, counter, &functions);
	if (!err)
		err = job_open_output(job);
	if (!err)
		err = write_annotations(job, &counts, counter, &functions);
	vec_free(&functions);
	counts_deinit(&counts);
	return err;
}
