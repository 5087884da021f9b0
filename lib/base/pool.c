#include "base/pool.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

struct worker {
	struct pool *pool;
	pthread_t thread;
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t task_queued, task_done;
	struct task *first, **tail;
	bool closing;
	uint32_t size;
	struct worker workers[POOL_MAX_THREADS]; /* [0] stands for the creating thread */
};

static struct task *dequeue(struct pool *pool, struct task **link)
{
	struct task *task = *link;

	*link = task->next;
	if (!task->next)
		pool->tail = link;
	return task;
}

/* Runs the queued task that `link` points to, and releases the lock meanwhile. */
static void run_queued(struct pool *pool, struct task **link, uint32_t thread)
{
	struct task *task = dequeue(pool, link);

	task->state = TASK_RUNNING;
	pthread_mutex_unlock(&pool->lock);
	task->run(task, thread);
	pthread_mutex_lock(&pool->lock);
	task->state = TASK_IDLE;
	pthread_cond_broadcast(&pool->task_done);
}

static void *serve(void *argument)
{
	struct worker *worker = argument;
	struct pool *pool = worker->pool;

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (pool->first)
			run_queued(pool, &pool->first, (uint32_t)(worker - pool->workers));
		else
			pthread_cond_wait(&pool->task_queued, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

static uint32_t usable_cores(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
		return (uint32_t)CPU_COUNT(&allowed);
	return sysconf(_SC_NPROCESSORS_ONLN) > 0 ? (uint32_t)sysconf(_SC_NPROCESSORS_ONLN) : 1;
}

struct pool *pool_create(uint32_t threads)
{
	struct pool *pool = malloc(sizeof(*pool));

	if (!pool)
		return NULL;
	*pool = (struct pool){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.task_queued = PTHREAD_COND_INITIALIZER,
		.task_done = PTHREAD_COND_INITIALIZER,
		.tail = &pool->first,
	};
	threads = (uint32_t)min_u64(threads ? threads : usable_cores(), POOL_MAX_THREADS);
	for (pool->size = 1; pool->size < threads; pool->size++) {
		struct worker *worker = &pool->workers[pool->size];

		worker->pool = pool;
		if (pthread_create(&worker->thread, NULL, serve, worker) != 0)
			break; /* Fewer threads give the same result. */
	}
	return pool;
}

void pool_destroy(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->task_queued);
	pthread_mutex_unlock(&pool->lock);
	for (uint32_t i = 1; i < pool->size; i++)
		pthread_join(pool->workers[i].thread, NULL);
	pthread_cond_destroy(&pool->task_queued);
	pthread_cond_destroy(&pool->task_done);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

uint32_t pool_size(const struct pool *pool)
{
	return pool->size;
}

static void enqueue(struct pool *pool, struct task *task, bool slow)
{
	pthread_mutex_lock(&pool->lock);
	task->next = NULL;
	task->state = TASK_QUEUED;
	task->slow = slow;
	*pool->tail = task;
	pool->tail = &task->next;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->task_queued);
}

void pool_submit(struct pool *pool, struct task *task)
{
	enqueue(pool, task, false);
}

void pool_submit_slow(struct pool *pool, struct task *task)
{
	enqueue(pool, task, true);
}

void pool_wait(struct pool *pool, struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	while (task->state != TASK_IDLE) {
		struct task **link = &pool->first;

		while (*link && *link != task && (*link)->slow)
			link = &(*link)->next;
		if (*link)
			run_queued(pool, link, 0);
		else
			pthread_cond_wait(&pool->task_done, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
}

struct shared_work {
	pool_part_fn *work;
	void *context;
	size_t count;
	atomic_size_t next;
};

struct helper {
	struct task task;
	struct shared_work *shared;
};

static void take_parts(struct shared_work *shared)
{
	for (size_t part; (part = atomic_fetch_add(&shared->next, 1)) < shared->count;)
		shared->work(shared->context, part);
}

static void help(struct task *task, uint32_t thread)
{
	(void)thread;
	take_parts(container_of(task, struct helper, task)->shared);
}

/* It goes first, as other tasks may only wait for a lock that the caller holds. */
static void call_helper(struct pool *pool, struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	task->next = pool->first;
	task->state = TASK_QUEUED;
	if (!pool->first)
		pool->tail = &task->next;
	pool->first = task;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->task_queued);
	pthread_cond_broadcast(&pool->task_done); /* for thread 0 */
}

static void dismiss_helper(struct pool *pool, struct task *task)
{
	pthread_mutex_lock(&pool->lock);
	if (task->state == TASK_QUEUED) {
		struct task **link = &pool->first;

		while (*link && *link != task)
			link = &(*link)->next;
		if (*link)
			dequeue(pool, link);
	}
	while (task->state == TASK_RUNNING)
		pthread_cond_wait(&pool->task_done, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

void pool_share(struct pool *pool, size_t count, pool_part_fn *work, void *context)
{
	struct shared_work shared = { .work = work, .context = context, .count = count };
	struct helper helpers[POOL_MAX_THREADS];
	size_t threads = pool ? (size_t)min_u64(pool->size, count) : 1;

	for (size_t i = 1; i < threads; i++) {
		helpers[i] = (struct helper){ .task.run = help, .shared = &shared };
		call_helper(pool, &helpers[i].task);
	}
	take_parts(&shared);
	for (size_t i = 1; i < threads; i++)
		dismiss_helper(pool, &helpers[i].task);
}
