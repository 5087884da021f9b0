/* Work on whole dsos, for the pool. */
#pragma once

#include "base/pool.h"
#include "machine/registry.h"

/* A zeroed one is idle. */
struct dso_task {
	struct task task;
	struct dso *dso;
	struct error *(*work)(struct dso *dso);
	struct error *error;
};

/* Starts dso_prepare_names() beside whatever the caller does next. */
void dso_task_prepare_names(struct dso_task *task, struct pool *pool, struct dso *dso);

/* Its result, the first time. */
struct error *dso_task_wait(struct dso_task *task, struct pool *pool);

/* Describes the sites of all dsos, side by side. No other thread may add any meanwhile. */
struct error *describe_all_sites(const struct registry *registry, struct pool *pool);

struct caching_task {
	struct task task;
	const struct registry *registry;
};

/* Starts binary_cache_answers() for all dsos, beside whatever the caller does next. */
void caching_task_start(struct caching_task *task, struct pool *pool,
			const struct registry *registry);
