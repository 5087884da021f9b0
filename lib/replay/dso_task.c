#include "replay/dso_task.h"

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

static int by_most_sites(const void *a, const void *b)
{
	const struct dso_task *first = a, *second = b;

	return compare_u64(second->dso->sites.count, first->dso->sites.count);
}

/*
 * Opening debug information may take longer than all else, and nothing foretells it. So every dso
 * is opened before any is described, and no slow one is left to run alone at the end.
 */
struct error *describe_all_sites(const struct registry *registry, struct pool *pool)
{
	VEC(struct dso_task) tasks = { 0 };
	struct error *err = NULL;

	if (!vec_reserve(&tasks, 2 * registry->dsos.len) || !tasks.data)
		return error_unless_allocated(!registry->dsos.len);
	vec_for_each(dso, &registry->dsos) {
		if ((*dso)->sites.count)
			tasks.data[tasks.len++] = (struct dso_task){ .task.run = run,
								     .dso = *dso,
								     .work = dso_prepare_names };
	}
	vec_sort(&tasks, by_most_sites);
	for (size_t i = 0, count = tasks.len; i < count; i++)
		tasks.data[tasks.len++] = (struct dso_task){ .task.run = run,
							     .dso = tasks.data[i].dso,
							     .work = dso_describe_sites };
	vec_for_each(task, &tasks)
		pool_submit(pool, &task->task);
	vec_for_each(task, &tasks) {
		struct error *failure = dso_task_wait(task, pool);

		error_free(err ? failure : NULL);
		err = err ? err : failure;
	}
	vec_free(&tasks);
	return err;
}
