/* Which threads and processes exist, what they are called, and which address space each has. */
#pragma once

#include "base/intern.h"
#include "capture/event.h"
#include "machine/jit_player.h"
#include "machine/wine.h"

/*
 * A thread is still sampled after its EXIT record, so it is
 * forgotten only this many exits later.
 */
#define REMEMBERED_EXITS 4096

struct process {
	int32_t pid;
	struct lineage lineage;
	uint32_t threads;
	struct space *space;
	struct dso *program; /* the first file that it mapped */
	struct jit_player jit;
	windows_images windows_images;
	struct reservation reservation;
	struct dso *anonymous_code; /* the dso of its latest anonymous mapping */
	struct space
		*before_exec; /* until the new program runs, the user registers are the old one's */
};

struct thread {
	int32_t tid;
	bool has_comm, has_exited;
	const char *comm; /* interned; made up unless `has_comm` */
	struct process *process;
};

struct thread_table {
	struct string_pool *strings;
	struct table threads, processes;
	int32_t exited[REMEMBERED_EXITS];
	uint64_t exit_count;
	int32_t forgotten[REMEMBERED_EXITS]; /* the latest, by their tid modulo that */
	bool has_lost_thread;		     /* one of those has come up again */
};

void thread_table_deinit(struct thread_table *table);

/* Of a thread that need not be known. It lasts as long as the strings. */
const char *thread_table_name(const struct thread_table *table, int32_t tid);

/* Each of these returns NULL or false if memory ran out. */

/* Makes the thread if it is new. */
struct thread *thread_table_get(struct thread_table *table, int32_t pid, int32_t tid);

MUST_CHECK bool thread_table_comm(struct thread_table *table, const struct event *event);
MUST_CHECK bool thread_table_fork(struct thread_table *table, const struct event *event);
void thread_table_exit(struct thread_table *table, const struct event *event);
