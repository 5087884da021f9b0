/* The views that are text as a command would print it. */
#include <unistd.h>

#include "browse/browser.h"
#include "doctor/doctor.h"
#include "doctor/wording.h"
#include "render/annotate.h"

/* Foreign text has been made safe, so each of these is one of begin_color()'s. */
#define ESCAPE "\033"

/* Turns what was written to `memory` into lines. */
static struct error *list_written(struct browser *browser)
{
	struct writer *memory = browser->memory;

	writer_flush(memory);

	off_t size = lseek(memory->fd, 0, SEEK_CUR);
	char *rest = size < 0 ? NULL : arena_alloc(&browser->line_texts, (size_t)size + 1);
	if (!rest || pread(memory->fd, rest, (size_t)size, 0) != size ||
	    lseek(memory->fd, 0, SEEK_SET) != 0)
		return error_no_memory();
	for (const char *text; (text = strsep(&rest, "\n")) && (rest || *text);) {
		if (!vec_push(&browser->lines, (struct line){ .text = text }))
			return error_no_memory();
		if (browser->here.cursor == SIZE_MAX && browser->here.query[0] &&
		    matches_query(browser, text))
			browser->here.cursor = browser->lines.len - 1;
	}
	return NULL;
}

static struct style page_style(void)
{
	struct style style = screen_style();

	style.has_color = true;
	return style;
}

static void draw_line(struct browser *browser, const struct line *line, struct pen pen)
{
	CLEANUP(text_deinit) struct text part = { 0 };

	(void)browser;
	for (const char *text = line->text; *text;) {
		size_t length = strcspn(text, ESCAPE);

		text_clear(&part);
		text_append(&part, text, length);
		screen_put(pen, text_string(&part) ? part.data : "");
		text += length;
		if (*text)
			pen.color = take_color(&text);
		pen.color = pen.is_reversed ? COLOR_NONE : pen.color;
	}
}

static struct error *select_addresses(struct browser *browser, const struct function *function,
				      struct profile **ret)
{
	return selector_select(&browser->selector,
			       &(struct selection_request){ browser->here.selection,
							    &browser->model.filter, true,
							    function },
			       ret);
}

/* An annotated line starts with its self cost, and then its total. */
static double heat_of_line(const char *text)
{
	double sum = 0;

	for (size_t i = 0; i < 2; i++) {
		char *end;

		while (*(text += strspn(text, " ")) == *ESCAPE)
			take_color(&text);

		double percent = strtod(text, &end);
		if (*end != '%')
			break;
		sum += percent;
		text = end + 1;
	}
	return sum;
}

/* The hottest that is cooler than `line`, or as hot and below it; else the hottest of all. */
static size_t next_hottest(const struct browser *browser, size_t line)
{
	double limit = line < browser->lines.len ? heat_of_line(browser->lines.data[line].text) : 0,
	       most = 0;
	size_t found = SIZE_MAX;

	for (size_t i = 0; i < browser->lines.len; i++) {
		double heat = heat_of_line(browser->lines.data[i].text);

		if (heat > most && (limit <= 0 || heat < limit || (heat <= limit && i > line))) {
			most = heat;
			found = i;
		}
	}
	return found == SIZE_MAX && limit > 0 ? next_hottest(browser, SIZE_MAX) : found;
}

static struct error *write_source(struct browser *browser, const struct profile *profile,
				  struct findings *findings)
{
	const struct browse_request *request = browser->request;
	struct annotator annotator = { profile, browser->here.selection.counter, request->is_intel,
				       .findings = findings };
	struct annotate_options options = { .shows_assembly = browser->here.shows_assembly };
	struct style style = page_style();
	struct annotate_view view = {
		browser->memory,      &style,	      &options, current_counter(browser),
		browser->model.whole, request->weight
	};
	function_list functions = { 0 };
	struct error *err = list_functions(profile, annotator.counter, request->weight, &functions);

	vec_for_each(function, &functions) {
		struct annotation annotation;

		if (err || function->function != browser->here.function)
			continue;
		err = annotate(&annotator, function, &annotation);
		if (!err)
			write_annotation_text(&view, &annotation);
		annotation_deinit(&annotation);
	}
	vec_free(&functions);
	sources_deinit(&annotator.sources);
	return err;
}

static void write_warnings(struct browser *browser, const struct warnings *warnings)
{
	struct style style = page_style();

	vec_for_each(warning, &warnings->list) {
		put(browser->memory, "\nWarning: ");
		put_paragraph(browser->memory, &style, strlen("Warning: "), warning->text);
	}
}

static struct error *list_source(struct browser *browser)
{
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	CLEANUP(findings_deinit) struct findings findings = { 0 };
	CLEANUP(warnings_deinit) struct warnings warnings = { 0 };
	struct error *err = select_addresses(browser, browser->here.function, &profile);

	if (!err)
		err = write_source(browser, profile, &findings);
	if (!err)
		err = word_findings(&findings, &warnings);
	write_warnings(browser, &warnings);
	if (!err)
		err = list_written(browser);
	if (!err && !browser->lines.len)
		return add_line(
			browser,
			(struct line){
				.text = profile->has_imports
						? " A pprof profile has no code."
						: " It has no code here that could be shown. D says why." });
	if (browser->here.cursor == SIZE_MAX)
		browser->here.cursor = next_hottest(browser, SIZE_MAX);
	return err;
}

static bool take_for_source(struct browser *browser, struct input input)
{
	if (input.key == 's') {
		browser->here.shows_assembly ^= true;
		browser->here.cursor = SIZE_MAX;
		browser->needs_lines = true;
	} else if (input.key == 'H' || input.key == '\t') {
		size_t line =
			next_hottest(browser, input.key == 'H' ? SIZE_MAX : browser->here.cursor);

		browser->here.cursor = line == SIZE_MAX ? browser->here.cursor : line;
	}
	return input.key == 's' || input.key == 'H' || input.key == '\t';
}

static void draw_source_titles(struct browser *browser)
{
	struct pen pen = { .color = COLOR_BOLD };

	screen_put(pen, "   Self    Total  ");
	screen_put(pen, cells_fit(&browser->model.cells, browser->here.function->label,
				  screen_style().width / 2));
	screen_put((struct pen){ .color = COLOR_DIM },
		   browser->here.shows_assembly ? "  s: lines only" : "  s: instructions");
}

static void append_source(const struct browser *browser, struct text *line)
{
	append_option(line, "symbol", browser->here.function->label);
	if (browser->here.shows_assembly)
		append_option(line, "asm", NULL);
}

const struct view source_view = { "Source",
				  list_source,
				  draw_source_titles,
				  draw_line,
				  .take = take_for_source,
				  .append_options = append_source,
				  .command = "annotate" };

static struct error *list_findings(struct browser *browser)
{
	const struct browse_request *request = browser->request;
	CLEANUP(profile_destroy_at_exit) struct profile *profile = NULL;
	struct doctor doctor = { .warnings = request->warnings,
				 .packages = &browser->packages,
				 .stitches = request->stitches,
				 .scans = request->scans };
	struct style style = page_style();
	struct error *err = select_addresses(browser, NULL, &profile);

	doctor.profile = profile;
	if (!err && profile->has_imports)
		put(browser->memory,
		    "A pprof profile does not say why names or callers are missing.\n");
	else if (!err && !(err = diagnose(&doctor.diagnosis, profile)))
		err = write_doctor_text(browser->memory, &style, &doctor);
	diagnosis_deinit(&doctor.diagnosis);
	write_warnings(browser, request->warnings);
	return err ? err : list_written(browser);
}

const struct view findings_view = { "Findings", list_findings, .draw_line = draw_line,
				    .command = "doctor" };

static struct error *list_keys(struct browser *browser)
{
	write_keys(browser->memory);
	return list_written(browser);
}

const struct view help_view = { "Keys", list_keys, .draw_line = draw_line };
