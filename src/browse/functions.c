/* The table of functions, and one function between its callers and its callees. */
#include "browse/browser.h"
#include "query/peek.h"
#include "query/wait_causes.h"
#include "render/quantity.h"

#define IMAGE_WIDTH 18
#define WIDTH_WITH_IMAGES 72
#define COUNT_WIDTH 8
#define WAIT_WIDTH 20
#define STATE_WIDTH 8
#define ROLE_WIDTH 10

static const struct pen title_pen = { .color = COLOR_BOLD };

static size_t room_left(size_t reserved)
{
	return (size_t)subtract_saturating(screen_style().width, screen_column() + reserved);
}

static size_t image_width(void)
{
	return screen_style().width >= WIDTH_WITH_IMAGES ? IMAGE_WIDTH + 2 : 0;
}

static void draw_name_and_image(struct browser *browser, struct pen pen, const struct place *place)
{
	const char *image = places_path_tail(browser->model.functions, place->dso);

	draw_function(browser, pen, place, room_left(image_width()));
	screen_put(pen, "  ");
	pen.color = pen.is_reversed ? COLOR_NONE : COLOR_DIM;
	screen_put(pen, cells_fit(&browser->model.cells, image ? image : "", IMAGE_WIDTH));
}

static void draw_last_titles(void)
{
	screen_put_field(title_pen, "Function", room_left(image_width()) + 2);
	screen_put(title_pen, "Image");
}

static struct error *list_functions(struct browser *browser)
{
	struct error *err = need_rows(browser);
	bool has_waits = browser->model.profile->has_waits;

	vec_for_each(entry, &browser->model.rows.list) {
		const struct row *row = *entry;

		if (!err &&
		    (!has_waits || row->tally.self.samples || browser->here.orders_by_total) &&
		    (matches_query(browser, row->place->function->label) ||
		     matches_query(browser, dso_name_of(row->place->dso)) ||
		     matches_query(browser, row->origin->wait)))
			err = add_line(browser, (struct line){ row->place, .row = row });
	}
	return err;
}

static size_t wait_width(void)
{
	return (size_t)min_u64(WAIT_WIDTH, screen_style().width / 5);
}

static void draw_function_titles(struct browser *browser)
{
	screen_put(title_pen, "   Self  ");
	if (!browser->model.profile->has_waits || browser->here.orders_by_total)
		screen_put(title_pen, "  Total  ");
	if (!browser->model.profile->has_waits) {
		draw_last_titles();
		return;
	}
	draw_right(title_pen, "Waits", COUNT_WIDTH);
	draw_right(title_pen, "Longest", COUNT_WIDTH);
	screen_put_field(title_pen, "State", STATE_WIDTH + 2);
	screen_put_field(title_pen, "Wait", wait_width() + 2);
	screen_put(title_pen, "Function");
}

static void draw_function_line(struct browser *browser, const struct line *line, struct pen pen)
{
	const struct row *row = line->row;
	char text[QUANTITY_SIZE];

	draw_share(browser, pen, row->tally.self);
	if (!browser->model.profile->has_waits || browser->here.orders_by_total)
		draw_share(browser, pen, row->tally.total);
	if (!browser->model.profile->has_waits) {
		draw_name_and_image(browser, pen, row->place);
		return;
	}
	draw_right(pen, row->waits ? format_count(row->waits, text) : "-", COUNT_WIDTH);
	draw_right(pen, row->longest_wait ? format_duration(row->longest_wait, text) : "-",
		   COUNT_WIDTH);
	screen_put_field(pen, row->origin->state ? row->origin->state : "-", STATE_WIDTH + 2);
	screen_put_field(pen,
			 cells_fit(&browser->model.cells,
				   row->origin->wait ? row->origin->wait : "-", wait_width()),
			 wait_width() + 2);
	draw_function(browser, pen, row->place, room_left(0));
}

static void append_keys(const struct browser *browser, struct text *line)
{
	append_option(line, "sort",
		      browser->model.profile->has_waits ? "dso,symbol,wait,state" : "dso,symbol");
	if (browser->here.orders_by_total)
		append_option(line, "children", NULL);
}

const struct view functions_view = { "Functions", list_functions, draw_function_titles,
				     draw_function_line, .append_options = append_keys };

static struct error *list_calls(struct browser *browser, const char *role, const call_list *calls)
{
	struct error *err = NULL;

	vec_for_each(call, calls) {
		if (!err && matches_query(browser, (*call)->place->function->label))
			err = add_line(browser, (struct line){ (*call)->place, .text = role,
							       .total = (*call)->cost });
	}
	return err;
}

static struct error *list_wakers(struct browser *browser, const struct place *place)
{
	CLEANUP(wait_causes_deinit) struct wait_causes causes = { 0 };
	const struct places *functions = browser->model.functions;
	struct error *err = error_unless_allocated(
		wait_causes_find(&causes, &(struct cause_request){ functions, functions,
								   &(struct row){ .place = place },
								   browser->request->weight }));

	vec_for_each(cause, &causes.wakers) {
		if (!err)
			err = add_line(browser,
				       (struct line){ .text = cause->waker,
						      .total = { cause->weight, cause->weight } });
	}
	return err;
}

static struct error *list_peek(struct browser *browser)
{
	CLEANUP(peek_deinit) struct peek peek = { 0 };
	const struct model *model = &browser->model;
	struct error *err = NULL;

	if (browser->here.function->index < model->profile->functions.len)
		err = peek_build(&peek, &(struct peek_request){
						model->functions, NULL, model->selection.counter,
						browser->request->weight, browser->here.function });
	vec_for_each(entry, &peek.functions) {
		const struct peeked *peeked = *entry;

		if (!err)
			err = list_calls(browser, "caller", &peeked->callers);
		browser->here.cursor = browser->here.cursor == SIZE_MAX ? browser->lines.len
									: browser->here.cursor;
		if (!err)
			err = add_line(browser,
				       (struct line){ peeked->place, .self = peeked->tally.self,
						      .total = peeked->tally.total });
		if (!err && model->profile->has_waits)
			err = list_wakers(browser, peeked->place);
		if (!err)
			err = list_calls(browser, "callee", &peeked->callees);
	}
	return err;
}

static void draw_peek_titles(struct browser *browser)
{
	(void)browser;
	screen_put_field(title_pen, "   Self    Total", strlen("   Self    Total  ") + ROLE_WIDTH);
	draw_last_titles();
}

static void draw_peek_line(struct browser *browser, const struct line *line, struct pen pen)
{
	if (line->text)
		draw_right(pen, "", strlen("100.00%"));
	else
		draw_share(browser, pen, line->self);
	draw_share(browser, pen, line->total);
	screen_put_field(pen, !line->place ? "woken by" : line->text ? line->text : "", ROLE_WIDTH);
	pen.color = line->text ? COLOR_NONE : COLOR_BOLD;
	if (line->place)
		draw_name_and_image(browser, pen, line->place);
	else
		screen_put(pen, line->text);
}

static void append_peek(const struct browser *browser, struct text *line)
{
	CLEANUP(text_deinit) struct text pattern = { 0 };

	append_function_pattern(&pattern, browser->here.function);
	append_option(line, "peek", text_string(&pattern));
}

const struct view peek_view = { "Callers and callees", list_peek, draw_peek_titles, draw_peek_line,
				.append_options = append_peek };
