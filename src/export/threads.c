#include "export/threads.h"

#include "base/numbering.h"
#include "base/sorted.h"

struct error *sort_by_thread(const struct export_input *input, thread_moments *moments)
{
	struct numbering threads = { 0 };
	bool allocated = true;

	vec_for_each(moment, &input->profile->timeline) {
		if (allocated && moment->stack->origin->counter == input->counter->index)
			allocated =
				vec_push(moments, (struct thread_moment){ moment->time, moment });
	}
	/* Several captures may have the same thread. */
	allocated = allocated && vec_sort_by_key(moments);
	vec_for_each(entry, moments)
		entry->thread = number_pointer(&threads, entry->moment->stack->origin);
	return error_unless_allocated(numbering_deinit(&threads) && allocated &&
				      vec_sort_by_key(moments));
}

bool next_thread(const thread_moments *moments, struct thread_timeline *thread)
{
	size_t first = thread->data ? (size_t)(thread->data - moments->data) + thread->len : 0;

	if (first == moments->len)
		return false;

	const struct thread_moment *start = &moments->data[first];
	*thread = (struct thread_timeline){ start->moment->stack->origin, start,
					    vec_rank(moments, start->thread) - first };
	return true;
}
