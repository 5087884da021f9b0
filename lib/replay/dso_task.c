#include "replay/dso_task.h"

/* Naming a site takes about as long as unpacking so many bytes of a debug file. */
#define SITE_EFFORT 256

static void run(struct task *base, uint32_t thread)
{
	struct dso_task *task = container_of(base, struct dso_task, task);

	(void)thread;
	task->error = task->work(task->dso);
}

void dso_task_prepare_names(struct dso_task *task, struct pool *pool, struct dso *dso)
{
	*task = (struct dso_task){ .task.run = run, .dso = dso, .work = dso_prepare_names };
	pool_submit_slow(pool, &task->task);
}

struct error *dso_task_wait(struct dso_task *task, struct pool *pool)
{
	pool_wait(pool, &task->task);

	struct error *err = task->error;
	task->error = NULL;
	return err;
}

static uint64_t effort_of(const struct dso *dso)
{
	const struct lookup *lookup = dso->lookup;

	return dso->sites.count * SITE_EFFORT +
	       (lookup->debug.image ? lookup->debug.image->file.size : 0);
}

static int by_most_effort(const void *a, const void *b)
{
	const struct dso_task *first = a, *second = b;

	return compare_u64(effort_of(second->dso), effort_of(first->dso));
}

/* Runs `work` for each, in their order. */
static struct error *run_all(struct dso_task *tasks, size_t count,
			     struct error *(*work)(struct dso *dso), struct pool *pool)
{
	struct error *err = NULL;

	for (size_t i = 0; i < count; i++) {
		tasks[i].work = work;
		pool_submit(pool, &tasks[i].task);
	}
	for (size_t i = 0; i < count; i++) {
		struct error *failure = dso_task_wait(&tasks[i], pool);

		error_free(err ? failure : NULL);
		err = err ? err : failure;
	}
	return err;
}

/*
 * The files are found first:
 * their sizes tell which dso must not be left to run alone at the end.
 */
struct error *describe_all_sites(const struct registry *registry, struct pool *pool)
{
	VEC(struct dso_task) tasks = { 0 };
	struct error *err = NULL;

	vec_for_each(dso, &registry->dsos) {
		if (!err && (*dso)->sites.count)
			err = error_unless_allocated(vec_push(
				&tasks, (struct dso_task){ .task.run = run, .dso = *dso }));
	}
	vec_sort(&tasks, by_most_effort);
	if (!err)
		err = run_all(tasks.data, tasks.len, dso_prepare_names, pool);
	vec_sort(&tasks, by_most_effort);
	if (!err)
		err = run_all(tasks.data, tasks.len, dso_describe_sites, pool);
	vec_free(&tasks);
	return err;
}

static void cache_answers(struct task *base, uint32_t thread)
{
	const struct caching_task *task = container_of(base, struct caching_task, task);

	(void)thread;
	vec_for_each(dso, &task->registry->dsos) {
		if ((*dso)->lookup->binary)
			binary_cache_answers((*dso)->lookup->binary);
	}
}

void caching_task_start(struct caching_task *task, struct pool *pool,
			const struct registry *registry)
{
	*task = (struct caching_task){ .task.run = cache_answers, .registry = registry };
	pool_submit_slow(pool, &task->task);
}
