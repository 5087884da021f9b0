/* All of the screen that is around a view. */
#include <inttypes.h>
#include <stdio.h>

#include "browse/browser.h"
#include "render/quantity.h"

#define GAP 2
#define SHARE_WIDTH 7
#define STEP_WIDTH 28
#define HINTS "Enter callers  1 functions  2 3 trees  4 flame  a source  / search  ? keys  q quit"

size_t page_height(void)
{
	return (size_t)max_u64(subtract_saturating(screen_height(), FIRST_LINE_ROW + 1), 1);
}

void draw_right(struct pen pen, const char *text, size_t width)
{
	screen_put_field(pen, "", (size_t)subtract_saturating(width, strlen(text)));
	screen_put_field(pen, text, strlen(text) + GAP);
}

void draw_percent(struct pen pen, double percent)
{
	char text[QUANTITY_SIZE];

	if (!pen.is_reversed)
		pen.color = percent > 0 ? heat_of(percent) : COLOR_DIM;
	snprintf(text, sizeof(text), "%.2f%%", percent);
	draw_right(pen, text, SHARE_WIDTH);
}

void draw_share(const struct browser *browser, struct pen pen, struct cost cost)
{
	draw_percent(pen, percent_in_model(browser, cost));
}

void draw_function(struct browser *browser, struct pen pen, const struct place *place, size_t width)
{
	if (!pen.is_reversed && pen.color == COLOR_NONE)
		pen.color = place->is_unknown  ? COLOR_DIM
			    : place->in_kernel ? COLOR_KERNEL
					       : COLOR_NONE;
	screen_put_field(pen, cells_function(&browser->model.cells, place, true, width), width);
}

static void draw_heading(struct browser *browser)
{
	const struct counter *counter = current_counter(browser);
	struct pen pen = { COLOR_BOLD, .is_reversed = true };
	char cost[QUANTITY_SIZE];

	screen_move(0, 0);
	screen_put(pen, " ");
	screen_put(pen, browser->here.view->title);
	pen.color = COLOR_NONE;
	screen_put(pen, "  ");
	screen_put(pen, counter->name);
	screen_put(pen, ": ");
	screen_put_field(
		pen,
		format_cost(counter, browser->model.profile->totals.data[counter->index], cost),
		SIZE_MAX);
}

/* The latest first, as the line may be too short for all. */
static void draw_choices(struct browser *browser)
{
	static const char *const verbs[PATTERN_ROLE_COUNT] = { "focus", "ignore", "hide" };
	const struct selection *selection = &browser->here.selection;
	CLEANUP(text_deinit) struct text line = { 0 };

	if (selection->has_tid || selection->has_pid)
		text_printf(&line, " %s %" PRId32 " ", selection->has_tid ? "thread" : "process",
			    selection->has_tid ? selection->tid : selection->pid);
	if (selection->has_times)
		text_printf(&line, " %.3f to %.3f s ",
			    (double)selection->times.first / NS_PER_SECOND,
			    (double)selection->times.last / NS_PER_SECOND);
	for (const struct step *step = browser->here.steps; step; step = step->earlier)
		text_printf(&line, " %s %s ", verbs[step->role],
			    cells_fit(&browser->model.cells, step->name, STEP_WIDTH));
	vec_for_each(given, browser->request->given) {
		if (given->chooses)
			append_option(&line, given->name, given->value);
	}
	screen_move(STRIP_ROW + 1, 0);
	screen_put((struct pen){ .color = COLOR_WARM }, text_string(&line) ? line.data : "");
}

static void draw_lines(struct browser *browser)
{
	struct position *here = &browser->here;
	size_t height = page_height();

	if (here->cursor < here->top || here->cursor >= here->top + 2 * height)
		here->top = here->cursor < here->top && here->top - here->cursor <= height
				    ? here->cursor
				    : (size_t)subtract_saturating(here->cursor, height / 2);
	here->top = (size_t)max_u64(here->top, subtract_saturating(here->cursor + 1, height));
	for (size_t i = here->top; i < browser->lines.len && i < here->top + height; i++) {
		struct pen pen = { .is_reversed = i == here->cursor };

		screen_move(FIRST_LINE_ROW + i - here->top, 0);
		here->view->draw_line(browser, &browser->lines.data[i], pen);
		screen_put_field(pen, "", SIZE_MAX);
	}
}

static void draw_footing(struct browser *browser)
{
	struct pen pen = { .color = COLOR_DIM };

	screen_move(screen_height() - 1, 0);
	if (browser->message) {
		screen_put_field((struct pen){ .color = COLOR_BOLD }, browser->message, SIZE_MAX);
	} else if (browser->mode == MODE_CHOOSING_TIME) {
		screen_put_field(
			pen,
			"Left, Right: move  Space: start here  Enter: choose  Backspace: all  Esc: leave",
			SIZE_MAX);
	} else if (browser->mode == MODE_SEARCHING || browser->here.query[0]) {
		screen_put((struct pen){ .color = COLOR_BOLD }, "/");
		screen_put((struct pen){ .color = COLOR_BOLD }, browser->here.query);
		screen_put_field(pen, browser->mode == MODE_SEARCHING ? "_" : "   n next  Esc back",
				 SIZE_MAX);
	} else {
		screen_put_field(pen, HINTS, SIZE_MAX);
	}
}

void draw_browser(struct browser *browser)
{
	const struct view *view = browser->here.view;

	screen_clear();
	draw_heading(browser);
	draw_strip(browser);
	draw_choices(browser);
	screen_move(FIRST_LINE_ROW - 1, 0);
	if (view->draw_titles)
		view->draw_titles(browser);
	screen_move(FIRST_LINE_ROW, 0);
	if (!browser->lines.len)
		screen_put((struct pen){ .color = COLOR_DIM },
			   " Nothing is left here. Esc goes back.");
	else
		(view->draw ? view->draw : draw_lines)(browser);
	draw_footing(browser);
}
