/* Functions between their callers and their callees, in the text report. */
#include "render/report_page.h"
#include "render/shorten.h"
#include "render/utf8.h"

#define WIDEST_IMAGE 20
#define ROLE_WIDTH strlen("caller  ")

struct peek_view {
	struct page *page;
	size_t image_width;
	double limit;
};

static const char *image_of(const struct page *page, const struct place *place)
{
	return places_path_tail(&page->report->functions, place->dso);
}

static void put_function(const struct peek_view *view, const char *role, const struct place *place)
{
	struct page *page = view->page;
	size_t used = 2 * (size_t)(PERCENT_WIDTH + COLUMN_GAP) + ROLE_WIDTH + view->image_width +
		      COLUMN_GAP;

	put_left_aligned(page->out, role, ROLE_WIDTH);
	put_left_aligned(page->out,
			 shorten(image_of(page, place), view->image_width, &page->cells.shortened),
			 view->image_width + COLUMN_GAP);
	page_put_colored(page,
			 cells_function(&page->cells, place, true,
					(size_t)subtract_saturating(page->style->width, used)),
			 *role ? place_color(place) : COLOR_BOLD);
	put_char(page->out, '\n');
}

static void put_calls(const struct peek_view *view, const char *role, const call_list *calls)
{
	struct page *page = view->page;

	vec_for_each(call, calls) {
		if (report_percent(page->report, &page->section, (*call)->cost) < view->limit)
			break;
		put_repeated(page->out, ' ', PERCENT_WIDTH + COLUMN_GAP);
		page_put_percent(page, (*call)->cost);
		put_function(view, role, (*call)->place);
	}
}

static void widen_for(struct peek_view *view, const struct place *place)
{
	view->image_width =
		(size_t)min_u64(WIDEST_IMAGE, max_u64(view->image_width,
						      display_width(image_of(view->page, place))));
}

static void measure_images(struct peek_view *view, const struct peek *peek)
{
	vec_for_each(peeked, &peek->functions) {
		widen_for(view, (*peeked)->place);
		vec_for_each(call, &(*peeked)->callers)
			widen_for(view, (*call)->place);
		vec_for_each(call, &(*peeked)->callees)
			widen_for(view, (*call)->place);
	}
}

struct error *page_put_peek(struct page *page)
{
	struct peek_view view = { page, strlen("Image"), page->report->options->percent_limit };
	CLEANUP(peek_deinit) struct peek peek = { 0 };
	struct error *err = report_build_peek(page->report, &page->section, &peek);

	if (err || !peek.functions.len)
		return err;
	measure_images(&view, &peek);
	begin_color(page->out, page->style, COLOR_BOLD);
	put_format(page->out, "%*s%*s%*s%-*sSymbol", PERCENT_WIDTH, "Self",
		   COLUMN_GAP + PERCENT_WIDTH, "Total", (int)(COLUMN_GAP + ROLE_WIDTH), "",
		   (int)view.image_width + COLUMN_GAP, "Image");
	end_color(page->out, page->style, COLOR_BOLD);
	put_char(page->out, '\n');
	vec_for_each(entry, &peek.functions) {
		const struct peeked *peeked = *entry;

		if (report_percent(page->report, &page->section, peeked->tally.total) < view.limit)
			break;
		put_calls(&view, "caller", &peeked->callers);
		page_put_percent(page, peeked->tally.self);
		page_put_percent(page, peeked->tally.total);
		put_function(&view, "", peeked->place);
		put_calls(&view, "callee", &peeked->callees);
		put_char(page->out, '\n');
	}
	return NULL;
}
