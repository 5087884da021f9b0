/*
 * The worker pool. The thread that creates it counts as one of its threads, number 0, and works
 * while it waits; a pool of one starts no thread at all.
 */
#pragma once

#include "base/util.h"

#define POOL_MAX_THREADS 32

struct pool;

/* Embed a task in whatever it works on. It must stay in place until it was waited for. */
struct task {
	/* `thread` is below pool_size(), for per-thread state. */
	void (*run)(struct task *task, uint32_t thread);

	/* The pool's own. */
	struct task *next;
	enum {
		TASK_IDLE,
		TASK_QUEUED,
		TASK_RUNNING
	} state;
	bool slow;
};

/* Up to `threads` threads, or one per core if 0. NULL if memory ran out. */
struct pool *pool_create(uint32_t threads);

/* Every task must have been waited for. Accepts NULL. */
void pool_destroy(struct pool *pool);

uint32_t pool_size(const struct pool *pool);

/* Tasks start in the order of their submission. */
void pool_submit(struct pool *pool, struct task *task);

/* For a long task that thread 0 must not pick up while it waits for another. */
void pool_submit_slow(struct pool *pool, struct task *task);

/* Runs queued tasks until `task` is done. Returns at once for an idle task. Thread 0 only. */
void pool_wait(struct pool *pool, struct task *task);

typedef void pool_part_fn(void *context, size_t part);

/*
 * Runs `work` for each of `count` parts, on the calling thread and on any that are free. Any thread
 * may call it, from a task too: it waits only for parts that have begun. `pool` may be NULL.
 */
void pool_share(struct pool *pool, size_t count, pool_part_fn *work, void *context);
