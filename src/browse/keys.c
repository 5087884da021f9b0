/* What each key does. */
#include <ctype.h>

#include "browse/browser.h"

#define WHEEL_STEP 3

/* That under the cursor, or else that of the view. NULL, with a message, if there is none. */
static const struct function *current_function(struct browser *browser)
{
	const struct line *line = current_line(browser);
	const struct function *function =
		line && line->place ? line->place->function : browser->here.function;

	/* That of hidden stacks ends with its model. */
	if (function && function->index < browser->selector.whole->functions.len)
		return function;
	browser->message = "That key needs a function under the cursor.";
	return NULL;
}

static void show(struct browser *browser, int32_t key)
{
	static const struct view *const views[UINT8_MAX + 1] = {
		['1'] = &functions_view, ['2'] = &top_down_view, ['3'] = &bottom_up_view,
		['4'] = &flame_view,	 ['t'] = &threads_view,	 ['D'] = &findings_view,
		['='] = &command_view,	 ['?'] = &help_view,	 ['h'] = &help_view,
	};

	if (browser->here.view != views[key])
		open_view(browser, views[key], NULL);
}

static void show_function(struct browser *browser, int32_t key)
{
	const struct function *function = current_function(browser);
	const struct view *view = key == 'a' ? &source_view : &peek_view;

	if (function && (function != browser->here.function || view != browser->here.view))
		open_view(browser, view, function);
}

static size_t count_steps(const struct step *step)
{
	size_t count = 0;

	for (; step; step = step->earlier)
		count++;
	return count;
}

static void add_step(struct browser *browser, int32_t key)
{
	const struct function *function = current_function(browser);
	const struct line *line = current_line(browser);
	CLEANUP(text_deinit) struct text pattern = { 0 };
	struct step step = { browser->here.steps, .role = tolower(key) == 'o'	? PATTERN_IGNORE
							  : tolower(key) == 'x' ? PATTERN_HIDE
										: PATTERN_FOCUS };

	if (count_steps(step.earlier) == MAX_PATTERNS)
		browser->message = "There is no room for another step.";
	if (browser->message)
		return;
	if (isupper(key) || key == 'd') {
		step.name =
			line && line->place ? dso_name_of(line->place->dso) : function->module_name;
		append_exact_pattern(&pattern, step.name);
	} else {
		step.name = function->label;
		append_function_pattern(&pattern, function);
	}
	step.pattern = text_string(&pattern) ? arena_strdup(&browser->arena, pattern.data) : NULL;

	const struct step *copy =
		step.pattern ? arena_copy(&browser->arena, &step, sizeof(step)) : NULL;
	if (!copy) {
		writer_fail(browser->memory);
		return;
	}
	leave_position(browser);
	browser->here.steps = copy;
	browser->here.query[0] = '\0';
}

static bool is_of_waits(const struct counter *counter)
{
	return counter->is_off_cpu || (counter->is_synthetic && (equals(counter->name, "off-cpu") ||
								 equals(counter->name, "wall")));
}

static void choose_counter(struct browser *browser, int32_t key)
{
	const struct profile *profile = browser->selector.whole;
	bool wants_waits = key == 'w' && !is_of_waits(current_counter(browser));

	for (size_t i = 1; i < profile->counters.len; i++) {
		const struct counter *counter =
			profile->counters.data[(browser->here.selection.counter + i) %
					       profile->counters.len];

		if (!profile->totals.data[counter->index].samples ||
		    (wants_waits && !is_of_waits(counter)))
			continue;
		if (wants_waits)
			open_view(browser, &functions_view, NULL);
		else
			leave_position(browser);
		browser->here.selection.counter = counter->index;
		return;
	}
	browser->message =
		wants_waits
			? "No waits: perf record needs -e sched:sched_switch --switch-events for them."
			: "There is no other event.";
}

static void reorder(struct browser *browser, int32_t key)
{
	(void)key;
	leave_position(browser);
	browser->here.orders_by_total ^= true;
}

static void go_back(struct browser *browser, int32_t key)
{
	(void)key;
	if (browser->history.len)
		browser->here = browser->history.data[--browser->history.len];
	else
		browser->message = "This is the first view. q quits.";
	browser->needs_lines = true;
}

static void start_search(struct browser *browser, int32_t key)
{
	(void)key;
	leave_position(browser);
	browser->here.query[0] = '\0';
	browser->mode = MODE_SEARCHING;
}

static void find_next(struct browser *browser, int32_t key)
{
	(void)key;
	for (size_t i = 1; browser->here.query[0] && i <= browser->lines.len; i++) {
		size_t index = (browser->here.cursor + i) % browser->lines.len;
		const struct line *line = &browser->lines.data[index];

		if (matches_query(browser,
				  line->place ? line->place->function->label : line->text)) {
			browser->here.cursor = index;
			return;
		}
	}
	browser->message = "Nothing here matches.";
}

/* As in perf, it first closes a page of text. */
static void quit(struct browser *browser, int32_t key)
{
	const struct view *view = browser->here.view;

	if (view == &help_view || view == &source_view || view == &findings_view ||
	    view == &command_view)
		go_back(browser, key);
	else
		browser->has_quit = true;
}

/* clang-format off */
static const struct key_binding {
	const char *keys; /* the bytes that it takes; a carriage return stands for Enter */
	const char *shown, *help;
	void (*act)(struct browser *browser, int32_t key); /* NULL if a view, or the strip, takes them */
} bindings[] = {
	{ "\rp",   "Enter, p",  "The function between its callers and its callees", show_function },
	{ "1234",  "1 2 3 4",   "Functions, top-down tree, bottom-up tree, flame graph", show },
	{ "a",     "a",         "Source. There, s adds instructions, and H and Tab go to the hottest", show_function },
	{ "w",     "w",         "The waits, and back", choose_counter },
	{ "D",     "D",         "What doctor finds", show },
	{ "",      "+ e E C",   "In a tree: open or close, open all, close all. Also Left and Right", NULL },
	{ "",      "Enter",     "In the flame graph: zoom in. The arrows move", NULL },
	{ "c",     "c",         "Order by total cost, or by self cost again", reorder },
	{ "/",     "/",         "Search as you type", start_search },
	{ "n",     "n",         "The next match", find_next },
	{ "fox",   "f o x",     "Focus on the function, omit its samples, or hide its frames", add_step },
	{ "FOXd",  "F O X",     "The same for its library. d is F", add_step },
	{ "\t",    "Tab",       "The next event", choose_counter },
	{ "t",     "t",         "Choose a thread or a process", show },
	{ "",      "z",         "Choose a stretch of time on the strip, or drag over that", NULL },
	{ "\033u", "Esc, u",    "Go back a step. Also Backspace and Left", go_back },
	{ "=",     "=",         "The command line that gives this view", show },
	{ "?h",    "?, h",      "These keys", show },
	{ "q",     "q",         "Close this page, or quit", quit },
};
/* clang-format on */

void write_keys(struct writer *out)
{
	for (size_t i = 0; i < ARRAY_SIZE(bindings); i++)
		put_format(out, " %-10s%s\n", bindings[i].shown, bindings[i].help);
}

static void take_for_search(struct browser *browser, int32_t key)
{
	char *query = browser->here.query;
	size_t length = strlen(query);

	if (key == INPUT_ENTER || key == INPUT_ESCAPE) {
		browser->mode = MODE_MOVING;
		if (key == INPUT_ESCAPE || !length)
			go_back(browser, key);
		return;
	}
	while (key == INPUT_BACKSPACE && length && ((uint8_t)query[--length] & 0xc0) == 0x80)
		;
	if (key >= ' ' && key <= UINT8_MAX && length + 1 < QUERY_SIZE)
		query[length++] = (char)key;
	query[length] = '\0';
	browser->here.cursor = SIZE_MAX;
	browser->needs_lines = true;
}

static size_t distance_of(int32_t key, size_t all)
{
	if (key == INPUT_UP || key == INPUT_DOWN)
		return 1;
	if (key == INPUT_WHEEL_UP || key == INPUT_WHEEL_DOWN)
		return WHEEL_STEP;
	if (key == INPUT_PAGE_UP || key == INPUT_PAGE_DOWN)
		return page_height();
	return key == INPUT_HOME || key == INPUT_END ? all : 0;
}

/* False if it is no movement. */
static bool move_cursor(struct browser *browser, struct input input)
{
	size_t *cursor = &browser->here.cursor,
	       last = (size_t)subtract_saturating(browser->lines.len, 1);
	size_t distance = distance_of(input.key, last + 1);
	bool goes_up = input.key == INPUT_UP || input.key == INPUT_PAGE_UP ||
		       input.key == INPUT_HOME || input.key == INPUT_WHEEL_UP;

	if (distance)
		*cursor = (size_t)(goes_up ? subtract_saturating(*cursor, distance)
					   : min_u64(*cursor + distance, last));
	return distance;
}

/* A click chooses a line, and another on the same line is Enter. */
static int32_t key_of_click(struct browser *browser, struct input input)
{
	size_t line = browser->here.top + input.row - FIRST_LINE_ROW;

	if (input.row < FIRST_LINE_ROW || input.row >= FIRST_LINE_ROW + page_height() ||
	    line >= browser->lines.len)
		return INPUT_NOTHING;
	if (line == browser->here.cursor)
		return INPUT_ENTER;
	browser->here.cursor = line;
	return INPUT_NOTHING;
}

static void take_key(struct browser *browser, int32_t key)
{
	if (key == INPUT_ENTER || key == INPUT_RIGHT)
		key = '\r';
	else if (key == INPUT_BACKSPACE || key == INPUT_LEFT)
		key = INPUT_ESCAPE;
	for (size_t i = 0; key > 0 && key <= UINT8_MAX && i < ARRAY_SIZE(bindings); i++) {
		if (strchr(bindings[i].keys, key))
			bindings[i].act(browser, key);
	}
}

void take_input(struct browser *browser, struct input input)
{
	const struct view *view = browser->here.view;

	browser->has_quit = input.key == INPUT_HANGUP;
	browser->needs_lines = input.key == INPUT_NOTHING;
	if (input.key != INPUT_RELEASE)
		browser->message = NULL;
	if (take_for_strip(browser, input))
		return;
	if (browser->mode == MODE_SEARCHING && input.key <= INPUT_BACKSPACE) {
		take_for_search(browser, input.key);
		return;
	}
	if (input.key < INPUT_RELEASE)
		browser->mode = MODE_MOVING;
	if (input.key == INPUT_PRESS && !view->draw)
		input.key = key_of_click(browser, input);
	input.key = input.key == ' ' ? INPUT_PAGE_DOWN : input.key;
	if (!(view->take && view->take(browser, input)) && !move_cursor(browser, input))
		take_key(browser, input.key);
}
