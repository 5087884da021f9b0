/* The command line that gives the current view. */
#include <inttypes.h>

#include "browse/browser.h"

/* Whether the browser's own choice takes the place of one that the user gave. */
static bool is_replaced(const struct selection *selection, const char *name)
{
	return equals(name, "event") || equals(name, "children") || equals(name, "no-children") ||
	       equals(name, "off-cpu") || equals(name, "wall") ||
	       (selection->has_pid && equals(name, "pid")) ||
	       (selection->has_tid && equals(name, "tid")) ||
	       (selection->has_times && equals(name, "time"));
}

static void append_selection(const struct browser *browser, struct text *line)
{
	const struct selection *selection = &browser->here.selection;
	const struct counter *counter = current_counter(browser);

	if (counter->is_synthetic && counter->counts_time &&
	    !browser->request->profile->has_imports)
		append_option(line, counter->name, NULL);
	else if (browser->request->profile->counters.len > 1)
		append_option(line, "event", counter->name);
	if (selection->has_pid || selection->has_tid)
		text_printf(line, " --%s=%" PRId32, selection->has_tid ? "tid" : "pid",
			    selection->has_tid ? selection->tid : selection->pid);
	if (selection->has_times) {
		text_puts(line, " --time=");
		append_times(line, selection->times);
	}
}

static void append_command(const struct browser *browser, struct text *line)
{
	static const char *const options[PATTERN_ROLE_COUNT] = { "focus", "ignore", "hide" };
	const struct position *here = &browser->here;

	text_printf(line, "perfsym %s", here->view->command ? here->view->command : "report");
	vec_for_each(given, browser->request->given) {
		if (given->is_of_report && !is_replaced(&here->selection, given->name))
			append_option(line, given->name, given->value);
	}
	append_selection(browser, line);
	for (const struct step *step = here->steps; step; step = step->earlier)
		append_option(line, options[step->role], step->pattern);
	if (here->view->append_options)
		here->view->append_options(browser, line);
	vec_for_each(path, browser->request->paths)
		append_word(line, *path);
}

/* It is broken at the edge, with a backslash, so that it can be pasted as it stands. */
static struct error *list_parts(struct browser *browser, const char *rest)
{
	size_t width = (size_t)max_u64(screen_style().width, 2 * strlen("'\\")) - strlen("''\\");
	struct error *err = NULL;

	for (bool is_quoted = false; !err && *rest;) {
		size_t length = (size_t)min_u64(strlen(rest), width);
		bool was_quoted = is_quoted;

		while (length > 1 &&
		       (((uint8_t)rest[length] & 0xc0) == 0x80 || rest[length - 1] == '\\'))
			length--;
		for (size_t i = 0; i < length; i++)
			is_quoted ^= rest[i] == '\'' && (is_quoted || !i || rest[i - 1] != '\\');

		const char *text = arena_printf(&browser->line_texts, "%s%.*s%s%s",
						was_quoted ? "'" : "", (int)length, rest,
						is_quoted ? "'" : "", rest[length] ? "\\" : "");
		err = text ? add_line(browser, (struct line){ .text = text }) : error_no_memory();
		rest += length;
	}
	return err;
}

static struct error *list_command(struct browser *browser)
{
	CLEANUP(text_deinit) struct text line = { 0 };
	struct position own = browser->here;

	for (size_t i = browser->history.len; i && browser->here.view == &command_view; i--)
		browser->here = browser->history.data[i - 1];
	append_command(browser, &line);
	browser->here = own;
	return text_string(&line) ? list_parts(browser, line.data) : error_no_memory();
}

static void draw_line(struct browser *browser, const struct line *line, struct pen pen)
{
	(void)browser;
	pen.is_reversed = false;
	screen_put(pen, line->text);
	screen_move(0, screen_style().width); /* Spaces after a backslash would be copied too. */
}

const struct view command_view = { "Command line", list_command, .draw_line = draw_line };
