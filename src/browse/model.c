/* The queries behind the current position. */
#include "browse/browser.h"

static bool is_same_selection(const struct selection *a, const struct selection *b)
{
	return a->counter == b->counter && a->has_pid == b->has_pid && a->pid == b->pid &&
	       a->has_tid == b->has_tid && a->tid == b->tid && a->has_times == b->has_times &&
	       !memcmp(&a->times, &b->times, sizeof(a->times));
}

void model_deinit(struct model *model)
{
	tree_deinit(&model->tree);
	rows_deinit(&model->rows);
	cells_deinit(&model->cells);
	places_deinit(&model->places);
	places_deinit(&model->plain_places);
	profile_destroy(model->profile);
	stack_filter_deinit(&model->filter);
	*model = (struct model){ 0 };
}

struct error *update_model(struct browser *browser)
{
	const struct position *here = &browser->here;
	struct model *model = &browser->model;
	struct error *err = NULL;

	if (model->profile && model->steps == here->steps &&
	    is_same_selection(&model->selection, &here->selection))
		return NULL;
	model_deinit(model);
	model->selection = here->selection;
	model->steps = here->steps;
	for (const struct step *step = here->steps; !err && step; step = step->earlier)
		err = stack_filter_add(&model->filter, step->role, step->pattern);
	if (!err)
		err = selector_select(
			&browser->selector,
			&(struct selection_request){ here->selection, .filter = &model->filter },
			&model->profile);
	if (err || !model->profile)
		return err;
	model->whole = profile_whole(model->profile, here->selection.counter,
				     browser->request->is_absolute);
	model->cells =
		(struct cells){ &model->places, browser->memory, .fitter.profile = model->profile };
	model->functions = model->profile->has_waits ? &model->plain_places : &model->places;
	err = places_init(model->profile->has_waits ? &model->plain_places : &model->places,
			  model->profile, key_list_of(STRINGS("dso", "symbol")));
	return err || !model->profile->has_waits
		       ? err
		       : places_init(&model->places, model->profile,
				     key_list_of(STRINGS("dso", "symbol", "wait", "state")));
}

struct error *need_rows(struct browser *browser)
{
	struct model *model = &browser->model;

	if (model->rows.list.len && model->rows_are_by_total == browser->here.orders_by_total)
		return NULL;
	rows_deinit(&model->rows);
	model->rows_are_by_total = browser->here.orders_by_total;
	return rows_build(&model->rows, &model->places,
			  (struct row_order){ browser->request->weight,
					      .by_total = model->rows_are_by_total });
}

struct error *need_tree(struct browser *browser, struct tree_options options, double least_percent)
{
	struct model *model = &browser->model;

	if (model->view_of_tree == browser->here.view)
		return NULL;
	tree_deinit(&model->tree);
	model->view_of_tree = browser->here.view;
	options.counter = model->selection.counter;
	options.weight = browser->request->weight;
	options.marks_cut_stacks = true;
	options.least_weight =
		(uint64_t)((double)cost_weight(model->profile->totals.data[options.counter],
					       options.weight) *
			   least_percent / 100);
	return tree_build(&model->tree, model->functions, &options);
}

/* Names are interned, and so outlast a model. */
uint64_t path_key(const struct browser *browser, const struct node *node)
{
	uint64_t key = (uintptr_t)browser->here.view;

	for (; node->parent; node = node->parent) {
		if (node->kind == NODE_PLACE)
			key = hash_mix(hash_mix(key, (uintptr_t)node->place->function->label),
				       (uintptr_t)node->place->dso);
		else
			key = hash_u64(key);
	}
	return key;
}

const struct counter *current_counter(const struct browser *browser)
{
	return browser->request->profile->counters.data[browser->here.selection.counter];
}

double percent_in_model(const struct browser *browser, struct cost cost)
{
	return percent_of(cost_weight(cost, browser->request->weight),
			  cost_weight(browser->model.whole, browser->request->weight));
}

bool matches_query(const struct browser *browser, const char *text)
{
	return text && strcasestr(text, browser->here.query);
}

const struct line *current_line(const struct browser *browser)
{
	return browser->here.cursor < browser->lines.len
		       ? &browser->lines.data[browser->here.cursor]
		       : NULL;
}

void leave_position(struct browser *browser)
{
	if (!vec_push(&browser->history, browser->here))
		writer_fail(browser->memory);
	browser->here.cursor = SIZE_MAX;
	browser->here.top = 0;
	browser->needs_lines = true;
}

void open_view(struct browser *browser, const struct view *view, const struct function *function)
{
	leave_position(browser);
	browser->here.view = view;
	browser->here.function = function;
	browser->here.zoom = 0;
	browser->here.query[0] = '\0';
}
