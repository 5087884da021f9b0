/* The strip of activity, on which a stretch of time is chosen. */
#include <inttypes.h>

#include "browse/browser.h"

#define LEVELS 8
#define LONG_STEP 10

static uint64_t time_at(const struct browser *browser, size_t column)
{
	size_t width = screen_style().width;

	return browser->selector.end / width * column +
	       browser->selector.end % width * column / width;
}

void append_times(struct text *out, struct id_range times)
{
	text_printf(out, "+%" PRIu64 ".%09" PRIu64 ",+%" PRIu64 ".%09" PRIu64,
		    times.first / NS_PER_SECOND, times.first % NS_PER_SECOND,
		    times.last / NS_PER_SECOND, times.last % NS_PER_SECOND);
}

static bool update_activity(struct browser *browser, size_t width)
{
	const struct selection *now = &browser->here.selection,
			       *then = &browser->selection_of_activity;

	if (browser->activity.len == width && now->counter == then->counter &&
	    now->pid == then->pid && now->tid == then->tid)
		return true;
	browser->activity.len = 0;
	if (!vec_extend_zeroed(&browser->activity, width))
		return false;
	browser->selection_of_activity = *now;
	selector_weigh_times(&browser->selector, *now, browser->request->weight,
			     browser->activity.data, width);
	return true;
}

static struct id_range marked_columns(const struct browser *browser)
{
	size_t anchor =
		browser->time_anchor == SIZE_MAX ? browser->time_cursor : browser->time_anchor;

	return (struct id_range){ min_u64(anchor, browser->time_cursor),
				  max_u64(anchor, browser->time_cursor) };
}

static struct pen pen_at(const struct browser *browser, size_t column)
{
	const struct selection *selection = &browser->here.selection;
	struct id_range marked = marked_columns(browser);
	uint64_t time = time_at(browser, column);
	bool is_chosen = selection->has_times && time >= selection->times.first &&
			 time <= selection->times.last;

	return (struct pen){ is_chosen || !selection->has_times ? COLOR_GOOD : COLOR_DIM,
			     browser->mode == MODE_CHOOSING_TIME && column >= marked.first &&
				     column <= marked.last,
			     is_chosen };
}

void draw_strip(struct browser *browser)
{
	static const char *const bars[][LEVELS + 1] = {
		{ " ", ".", ".", ":", ":", "+", "+", "#", "#" },
		{ " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" }
	};
	struct style style = screen_style();
	double most = 0;

	if (!browser->selector.end || !update_activity(browser, style.width))
		return;
	vec_for_each(weight, &browser->activity)
		most = *weight > most ? *weight : most;
	screen_move(STRIP_ROW, 0);
	for (size_t column = 0; column < browser->activity.len; column++) {
		double weight = browser->activity.data[column];

		screen_put(pen_at(browser, column),
			   bars[style.has_unicode]
			       [weight > 0 ? 1 + (size_t)(weight / most * (LEVELS - 1) + 0.5) : 0]);
	}
}

static void choose_times(struct browser *browser, bool has_times)
{
	struct id_range columns = marked_columns(browser);

	browser->mode = MODE_MOVING;
	leave_position(browser);
	browser->here.selection.has_times = has_times;
	browser->here.selection.times = (struct id_range){ time_at(browser, columns.first),
							   time_at(browser, columns.last + 1) };
}

static void take_key(struct browser *browser, int32_t key)
{
	size_t last = screen_style().width - 1, *cursor = &browser->time_cursor;

	if (key == INPUT_LEFT || key == INPUT_PAGE_UP || key == INPUT_HOME)
		*cursor = (size_t)subtract_saturating(*cursor, key == INPUT_LEFT   ? 1
							       : key == INPUT_HOME ? SIZE_MAX
										   : LONG_STEP);
	else if (key == INPUT_RIGHT || key == INPUT_PAGE_DOWN || key == INPUT_END)
		*cursor += key == INPUT_RIGHT ? 1 : key == INPUT_END ? last : LONG_STEP;
	else if (key == ' ')
		browser->time_anchor = *cursor;
	else if (key == INPUT_ENTER || key == INPUT_RELEASE || key == INPUT_BACKSPACE)
		choose_times(browser, key != INPUT_BACKSPACE);
	else if (key == INPUT_ESCAPE || key == 'q' || key == 'z')
		browser->mode = MODE_MOVING;
	*cursor = (size_t)min_u64(*cursor, last);
}

bool take_for_strip(struct browser *browser, struct input input)
{
	bool is_pressed = input.key == INPUT_PRESS && input.row == STRIP_ROW;

	if (is_pressed || (browser->mode == MODE_CHOOSING_TIME && input.key == INPUT_RELEASE))
		browser->time_cursor = input.column;
	if (browser->mode == MODE_CHOOSING_TIME && !is_pressed) {
		take_key(browser, input.key);
		return true;
	}
	if (!is_pressed && (input.key != 'z' || browser->mode != MODE_MOVING))
		return false;
	browser->time_anchor = is_pressed ? input.column : SIZE_MAX;
	if (browser->selector.end)
		browser->mode = MODE_CHOOSING_TIME;
	else
		browser->message = "These samples have no times.";
	return true;
}
