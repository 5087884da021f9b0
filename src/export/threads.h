/*
 * The timeline of one counter, thread by thread. A thread ends
 * where its process runs another program.
 */
#pragma once

#include "export/export.h"

struct thread_moment {
	uint64_t thread; /* its number, by its first sample */
	const struct moment *moment;
};

typedef VEC(struct thread_moment) thread_moments;

struct thread_timeline {
	const struct origin *origin; /* of its last sample, and so with its last name */
	const struct thread_moment *data;
	size_t len;
};

/* The same for all threads of one run of a program. */
uint64_t process_key(const struct origin *origin);

/*
 * The profile has KEEP_THREADS, KEEP_TIMELINE, and `execs` as its one detail. It may take the
 * samples of the tracepoints too.
 */
struct error *sort_by_thread(const struct export_input *input, bool with_tracepoints,
			     thread_moments *moments);

/* The thread after `thread`, which is zeroed for the first. False at the end. */
bool next_thread(const thread_moments *moments, struct thread_timeline *thread);
