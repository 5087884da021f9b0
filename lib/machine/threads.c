#include "machine/threads.h"

#include <inttypes.h>
#include <stdio.h>

static void leave_process(struct thread_table *table, struct process *process)
{
	if (--process->threads)
		return;
	table_remove(&table->processes, hash_u64((uint32_t)process->pid), process);
	space_put(process->space);
	space_put(process->before_exec);
	vec_free(&process->windows_images);
	jit_player_deinit(&process->jit);
	free(process);
}

static struct process *join_process(struct thread_table *table, int32_t pid)
{
	struct process *process = table_get(&table->processes, (uint32_t)pid);

	if (!process) {
		process = calloc(1, sizeof(*process));
		if (!process || !table_put(&table->processes, (uint32_t)pid, process)) {
			free(process);
			return NULL;
		}
		process->pid = process->lineage.pids[0] = pid;
	}
	process->threads++;
	return process;
}

static void forget_thread(struct thread_table *table, struct thread *thread)
{
	table_remove(&table->threads, hash_u64((uint32_t)thread->tid), thread);
	leave_process(table, thread->process);
	free(thread);
}

static const char *made_up_comm(struct thread_table *table, int32_t tid)
{
	char name[16];

	snprintf(name, sizeof(name), ":%" PRId32, tid);
	return intern(table->strings, tid ? name : "swapper");
}

/* Replaces any thread with this tid. */
static struct thread *create_thread(struct thread_table *table, int32_t pid, int32_t tid)
{
	struct thread *old = table_get(&table->threads, (uint32_t)tid);
	struct thread *thread = malloc(sizeof(*thread));

	if (!thread)
		return NULL;
	*thread = (struct thread){ .tid = tid,
				   .comm = made_up_comm(table, tid),
				   .process = join_process(table, pid) };
	if (old)
		forget_thread(table, old);
	if (thread->comm && thread->process && table_put(&table->threads, (uint32_t)tid, thread))
		return thread;
	if (thread->process)
		leave_process(table, thread->process);
	free(thread);
	return NULL;
}

struct thread *thread_table_get(struct thread_table *table, int32_t pid, int32_t tid)
{
	struct thread *thread = table_get(&table->threads, (uint32_t)tid);

	/* Under another pid it is another thread, whose FORK was lost. */
	if (likely(thread && (thread->process->pid == pid || pid == ID_UNKNOWN)))
		return thread;
	table->has_lost_thread |= tid && table->forgotten[(uint32_t)tid % REMEMBERED_EXITS] == tid;
	return create_thread(table, pid, tid);
}

bool thread_table_comm(struct thread_table *table, const struct event *event)
{
	struct thread *thread = thread_table_get(table, event->pid, event->tid);
	const char *comm = intern(table->strings, event->comm.name);

	if (!thread || !comm)
		return false;
	thread->comm = comm;
	thread->has_comm = true;
	if (event->comm.exec) {
		/*
		 * Whichever thread calls exec takes the place of the
		 * main one, which has just exited.
		 */
		thread->has_exited = false;
		space_put(thread->process->before_exec);
		thread->process->before_exec = thread->process->space;
		thread->process->space = NULL;
		thread->process->program = NULL;
		thread->process->windows_images.len = 0;
		jit_player_deinit(&thread->process->jit);
	}
	return true;
}

bool thread_table_fork(struct thread_table *table, const struct event *event)
{
	struct thread *parent =
		thread_table_get(table, event->fork.parent_pid, event->fork.parent_tid);
	bool is_new_process = event->pid == event->tid && event->pid != event->fork.parent_pid;

	if (!parent)
		return false;

	struct lineage ancestors = parent->process->lineage;
	struct dso *program = parent->process->program;
	const char *comm = parent->has_comm ? parent->comm : NULL;
	struct space *space = is_new_process && event->fork.inherits_maps
				      ? space_get(parent->process->space)
				      : NULL;
	if (is_new_process) {
		/*
		 * Threads of an earlier process with this pid keep
		 * theirs until they are forgotten.
		 */
		table_remove(&table->processes, hash_u64((uint32_t)event->pid),
			     table_get(&table->processes, (uint32_t)event->pid));
	}

	struct thread *child = create_thread(table, event->pid, event->tid);
	if (!child) {
		space_put(space);
		return false;
	}
	if (is_new_process)
		memcpy(&child->process->lineage.pids[1], ancestors.pids,
		       sizeof(ancestors) - sizeof(ancestors.pids[0]));
	if (space) {
		child->process->space = space;
		child->process->program = program;
	}
	child->comm = comm ? comm : child->comm;
	child->has_comm = comm;
	return true;
}

void thread_table_exit(struct thread_table *table, const struct event *event)
{
	struct thread *thread = table_get(&table->threads, (uint32_t)event->tid);
	int32_t *slot = &table->exited[table->exit_count % REMEMBERED_EXITS];

	if (!thread || thread->has_exited)
		return;

	struct thread *oldest = table->exit_count++ >= REMEMBERED_EXITS
					? table_get(&table->threads, (uint32_t)*slot)
					: NULL;
	if (oldest && oldest->has_exited) {
		table->forgotten[(uint32_t)oldest->tid % REMEMBERED_EXITS] = oldest->tid;
		forget_thread(table, oldest);
	}
	thread->has_exited = true;
	*slot = event->tid;
}

void thread_table_deinit(struct thread_table *table)
{
	table_for_each(slot, &table->threads) {
		struct thread *thread = slot->item;

		leave_process(table, thread->process);
		free(thread);
	}
	table_deinit(&table->threads);
	table_deinit(&table->processes);
}

const char *thread_table_name(const struct thread_table *table, int32_t tid)
{
	const struct thread *thread = table_get(&table->threads, (uint32_t)tid);

	return thread ? thread->comm : tid ? ":-1" : "swapper";
}
