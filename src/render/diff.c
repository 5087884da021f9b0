#include "render/diff.h"

double diff_share(const struct diff_view *view, const struct difference_row *row, enum side side)
{
	enum weight weight = view->comparison->weight;

	return percent_of(cost_weight(row->change.costs[side], weight),
			  cost_weight(view->wholes[side], weight));
}

bool diff_shows_row(const struct diff_view *view, const struct difference_row *row, double limit)
{
	const struct change *all = &view->table->change;
	double least = limit / 100 * (all->old > all->new ? all->old : all->new);

	if (view->options->only_old && row->change.old <= 0)
		return false;
	return __builtin_fabs(row->change.amount) >= least ||
	       (view->comparison->has_stacks && !view->layout->separator &&
		!row->total_change.is_noise && __builtin_fabs(row->total_change.amount) >= least);
}

bool diff_cells_init(cells_list *cells, struct writer *out, const struct diff_view *view,
		     const struct difference *difference)
{
	vec_for_each(places, &difference->places) {
		if (!vec_push(cells, (struct cells){ places, out, view->layout->keeps_names_whole,
						     .fitter.profile = places->profile }))
			return false;
	}
	return true;
}

void diff_cells_deinit(cells_list *cells)
{
	vec_for_each(one, cells)
		cells_deinit(one);
	vec_free(cells);
}
