/* The timeline of one counter, thread by thread. A thread that was renamed counts as two. */
#pragma once

#include "export/export.h"

struct thread_moment {
	uint64_t thread; /* its number, by its first sample */
	const struct moment *moment;
};

typedef VEC(struct thread_moment) thread_moments;

struct thread_timeline {
	const struct origin *origin;
	const struct thread_moment *data;
	size_t len;
};

/* The profile has KEEP_THREADS and KEEP_TIMELINE. */
struct error *sort_by_thread(const struct export_input *input, thread_moments *moments);

/* The thread after `thread`, which is zeroed for the first. False at the end. */
bool next_thread(const thread_moments *moments, struct thread_timeline *thread);
