/* The one-file page: src/web/page/page.html, with its style, its scripts and its data filled in. */
#include "export/html.h"

#include "doctor/doctor.h"
#include "export/markup.h"
#include "export/page_sources.h"
#include "export/page_stacks.h"
#include "export/page_tables.h"

/* Only those that choose samples: the others may hold paths of this machine. */
static void write_filters(struct json *json, const given_options *options)
{
	json_open(json, "filters", '[');
	vec_for_each(given, options) {
		if (given->chooses || equals(given->name, "no-inline") ||
		    equals(given->name, "max-stack")) {
			const char *words[] = { given->name, given->value };

			json_strings(json, NULL, words, ARRAY_SIZE(words));
		}
	}
	json_close(json, ']');
}

static void write_event(struct json *json, const struct counter *counter, struct cost unfiltered)
{
	json_open(json, NULL, '{');
	json_string(json, "name", counter->name);
	json_bool(json, "isTime", counter->counts_time);
	json_bool(json, "isMade", counter->is_synthetic);
	json_number(json, "allSamples", unfiltered.samples);
	json_number(json, "allPeriod", unfiltered.period);
	json_close(json, '}');
}

/* The command line is left out: arguments may be passwords. */
static void write_machine(struct json *json, const struct recorded_machine *machine)
{
	json_open(json, "machine", '{');
	json_string(json, "host", machine->hostname);
	json_string(json, "arch", machine->arch_name);
	json_string(json, "kernel", machine->os_release);
	json_close(json, '}');
}

static struct error *write_findings(struct json *json, const struct export_input *input)
{
	struct doctor doctor = { .profile = input->profile,
				 .warnings = input->warnings,
				 .stitches = input->stitches,
				 .scans = input->scans };
	struct error *err = diagnose(&doctor.diagnosis, input->profile);

	if (!err)
		err = json_doctor(json, "doctor", &doctor);
	diagnosis_deinit(&doctor.diagnosis);
	return err;
}

static struct error *write_profile(struct json *json, const void *context)
{
	const struct export_input *input = context;
	CLEANUP(page_sources_deinit) struct page_sources sources = { 0 };
	struct error *err = page_sources_init(&sources, input);

	if (err)
		return err;
	json_bool(json, "hasSources", input->with_sources);
	json_bool(json, "byPeriod", input->weight == WEIGHT_PERIOD);
	json_bool(json, "isAbsolute", input->is_absolute);
	write_filters(json, input->given);
	json_open(json, "events", '[');
	vec_for_each(counter, &input->profile->counters)
		write_event(json, *counter,
			    input->profile->unfiltered_totals.data[(*counter)->index]);
	json_close(json, ']');
	page_write_stacks(json, input, &sources);
	page_write_sources(&sources, json);
	write_machine(json, &input->profile->machine);
	json_warnings(json, input->warnings);
	return write_findings(json, input);
}

struct compared_page {
	const struct diff_view *view;
	const given_options *given;
};

/* Each is a function and its growth, then the same for each path of callers. */
static void write_regressions(struct page_tables *tables, const struct regressions *regressions)
{
	struct json *json = tables->json;

	json_open(json, "regressions", '[');
	vec_for_each(regression, &regressions->list) {
		json_open(json, NULL, '{');
		json_number(json, "fn",
			    number_pointer(&tables->functions, regression->function.row->place));
		json_number(json, "amount", (uint64_t)regression->function.amount);
		json_open(json, "paths", '[');
		vec_for_each(path, &regression->paths) {
			json_open(json, NULL, '[');
			json_number(json, NULL, (uint64_t)path->steps->amount);
			for (size_t i = 0; i < path->depth; i++)
				json_number(json, NULL,
					    number_pointer(&tables->functions,
							   path->steps[i].row->place));
			json_close(json, ']');
		}
		json_close(json, ']');
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void write_comparison(struct json *json, const struct comparison *comparison)
{
	json_open(json, "comparison", '{');
	json_number(json, "oldRuns", comparison->counts[SIDE_OLD]);
	json_number(json, "newRuns", comparison->counts[SIDE_NEW]);
	json_number(json, "longestTick",
		    comparison->longest_tick < 0x1p63 ? (uint64_t)comparison->longest_tick
						      : UINT64_MAX);
	json_bool(json, "normalizes", comparison->normalizes);
	json_bool(json, "hasUnlikeStacks", comparison->has_unlike_stacks);
	json_close(json, '}');
}

static struct error *write_sides(struct json *json, const void *context)
{
	const struct compared_page *page = context;
	const struct difference *difference = page->view->functions;
	const struct profile *first = difference->comparison->runs.data->profile;
	struct page_tables tables = { json, .strings = first->strings };

	json_bool(json, "byPeriod", difference->comparison->weight == WEIGHT_PERIOD);
	write_filters(json, page->given);
	json_open(json, "events", '[');
	write_event(json, page->view->counter, (struct cost){ 0 });
	json_close(json, ']');
	vec_for_each(stack, &difference->stacks) {
		uint32_t node = NO_NUMBER;

		for (size_t i = stack->depth; i--;)
			node = page_add_node(
				&tables, node,
				(struct page_frame){
					.place = frames_of(difference, stack)[i]->place });
		page_add_cost(&tables, node, stack->stack, (struct traits){ 0 }, stack->run);
	}
	write_regressions(&tables, page->view->regressions);
	page_write_tables(&tables, false);
	write_comparison(json, difference->comparison);
	write_machine(json, &vec_last(&difference->comparison->runs)->profile->machine);
	json_warnings(json, page->view->warnings);
	return NULL;
}

static struct error *write_page(struct writer *out, const char *title,
				struct error *(*write_members)(struct json *json,
							       const void *context),
				const void *context)
{
	struct json json = { .out = out, .is_in_html = true };
	const char *rest = web_page_html;
	struct error *err = NULL;

	for (const char *gap; !err && (gap = strstr(rest, "{{")); rest = strstr(gap, "}}") + 2) {
		put_bytes(out, rest, (size_t)(gap - rest));
		if (starts_with(gap, "{{title}}")) {
			put_markup(out, title);
		} else if (starts_with(gap, "{{profile}}")) {
			json_open(&json, NULL, '{');
			err = write_members(&json, context);
			json_end(&json);
		} else {
			put(out, starts_with(gap, "{{style}}") ? web_page_css : web_page_js);
		}
	}
	put(out, rest);
	return err;
}

struct error *write_html(struct writer *out, const struct export_input *input)
{
	return write_page(out, input->title, write_profile, input);
}

struct error *write_diff_html(struct writer *out, const struct diff_view *view, const char *title,
			      const given_options *given)
{
	return write_page(out, title, write_sides, &(struct compared_page){ view, given });
}
