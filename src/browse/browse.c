#include <sys/mman.h>
#include <unistd.h>

#include "browse/browser.h"

static uint32_t first_counter(const struct profile *profile)
{
	vec_for_each(total, &profile->totals) {
		if (total->samples)
			return (uint32_t)(total - profile->totals.data);
	}
	return 0;
}

static struct error *update_lines(struct browser *browser)
{
	struct position *here = &browser->here;
	struct error *err = update_model(browser);

	browser->needs_lines = false;
	browser->lines.len = 0;
	arena_deinit(&browser->line_texts);
	if (!err)
		err = here->view->list(browser);
	here->cursor =
		here->cursor == SIZE_MAX
			? 0
			: (size_t)min_u64(here->cursor, subtract_saturating(browser->lines.len, 1));
	return err;
}

static struct error *follow_keys(struct browser *browser)
{
	struct error *err = NULL;

	while (!err && !browser->has_quit && !browser->memory->error) {
		if (browser->needs_lines && (err = update_lines(browser)))
			break;
		draw_browser(browser);
		take_input(browser, screen_read());
	}
	return err;
}

struct error *browse(const struct browse_request *request)
{
	struct writer memory;
	struct browser browser = {
		request,
		.here = { &functions_view, .selection.counter = first_counter(request->profile),
			  .orders_by_total = request->orders_by_total },
		.needs_lines = true,
		.memory = &memory,
	};

	package_index_read(&browser.packages); /* No key is to wait for that. */
	writer_init(&memory, memfd_create("perfsym", MFD_CLOEXEC));

	struct error *err = selector_init(&browser.selector, request->profile);
	if (!err)
		err = screen_open();
	if (!err)
		err = follow_keys(&browser);
	screen_close();
	model_deinit(&browser.model);
	selector_deinit(&browser.selector);
	vec_free(&browser.history);
	vec_free(&browser.lines);
	vec_free(&browser.activity);
	table_deinit(&browser.toggled);
	arena_deinit(&browser.line_texts);
	arena_deinit(&browser.arena);
	package_index_deinit(&browser.packages);
	close(memory.fd);
	if (err)
		error_free(memory.error);
	return err ? err : memory.error;
}
