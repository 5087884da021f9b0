#include "export/threads.h"

#include "base/numbering.h"
#include "base/sorted.h"

uint64_t process_key(const struct origin *origin)
{
	return hash_mix(hash_mix((uintptr_t)origin->host, (uint32_t)origin->pid),
			(uintptr_t)origin->details);
}

struct error *sort_by_thread(const struct export_input *input, bool with_tracepoints,
			     thread_moments *moments)
{
	struct numbering threads = { 0 };
	bool allocated = true;

	vec_for_each(moment, &input->profile->timeline) {
		const struct counter *counter =
			input->profile->counters.data[moment->stack->origin->counter];

		if (allocated &&
		    (counter == input->counter || (with_tracepoints && counter->is_tracepoint)))
			allocated =
				vec_push(moments, (struct thread_moment){ moment->time, moment });
	}
	/* Several captures may have the same thread. */
	allocated = allocated && vec_sort_by_key(moments);
	vec_for_each(entry, moments) {
		const struct origin *origin = entry->moment->stack->origin;

		entry->thread = number_pair(&threads, process_key(origin), (uint32_t)origin->tid);
	}
	return error_unless_allocated(numbering_deinit(&threads) && allocated &&
				      vec_sort_by_key(moments));
}

bool next_thread(const thread_moments *moments, struct thread_timeline *thread)
{
	size_t first = thread->data ? (size_t)(thread->data - moments->data) + thread->len : 0;

	if (first == moments->len)
		return false;

	const struct thread_moment *start = &moments->data[first];
	size_t count = vec_rank(moments, start->thread) - first;
	*thread = (struct thread_timeline){ start[count - 1].moment->stack->origin, start, count };
	return true;
}
