/* report --tasks and --mmaps: the threads of a capture under those that started them. */
#include <inttypes.h>

#include "capture/record_text.h"
#include "cmd/job.h"
#include "replay/capture_summary.h"

#define COMM_COLUMN 29
#define DEEPEST_INDENT 40

struct task_map {
	struct task_map *next;
	const char *line;
};

struct recorded_task {
	int32_t pid, tid, parent_pid;
	const char *comm;
	struct recorded_task *parent, *first_child, *last_child, *next_sibling;
	struct task_map *first_map, *last_map; /* that it has made since its last exec */
};

struct task_list {
	struct record_observer observer;
	struct job *job;
	struct recorded_task root;
	struct table by_tid; /* the latest with each */
	struct arena arena;
};

/* NULL if memory ran out. */
static struct recorded_task *add_task(struct task_list *self, int32_t pid, int32_t tid,
				      struct recorded_task *parent)
{
	struct recorded_task *task = arena_new(&self->arena, struct recorded_task);

	table_remove(&self->by_tid, hash_u64((uint32_t)tid),
		     table_get(&self->by_tid, (uint32_t)tid));
	if (!task || !table_put(&self->by_tid, (uint32_t)tid, task))
		return NULL;
	*task = (struct recorded_task){ pid, tid, parent->pid, parent->comm, .parent = parent };
	*(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = task;
	parent->last_child = task;
	return task;
}

static struct recorded_task *task_of(struct task_list *self, int32_t pid, int32_t tid)
{
	struct recorded_task *task = table_get(&self->by_tid, (uint32_t)tid);

	return task ? task : add_task(self, pid, tid, &self->root);
}

static bool add_map(struct task_list *self, struct recorded_task *process,
		    const struct event *event)
{
	const struct map_event *map = &event->map;
	struct task_map *added = arena_new(&self->arena, struct task_map);
	char permissions[5];

	if (!added)
		return false;
	added->line = arena_printf(
		&self->arena, "%" PRIx64 "-%" PRIx64 " %s %08" PRIx64 " %" PRIu64 " %s", map->start,
		add_saturating(map->start, map->size),
		map_permissions(event, pipeline_info(self->job->pipeline)->big_endian, permissions),
		map->file_offset, map->file.inode, map->path);
	*(process->first_map ? &process->last_map->next : &process->first_map) = added;
	process->last_map = added;
	return added->line;
}

static struct error *note_record(struct record_observer *observer, const struct event *event,
				 uint64_t ordinal)
{
	struct task_list *self = container_of(observer, struct task_list, observer);
	struct recorded_task *task;

	(void)ordinal;
	if (event->kind == EVENT_FORK) {
		task = task_of(self, event->fork.parent_pid, event->fork.parent_tid);
		return error_unless_allocated(task && add_task(self, event->pid, event->tid, task));
	}
	if (event->kind == EVENT_COMM) {
		task = task_of(self, event->pid, event->tid);
		if (task && event->comm.exec)
			task->first_map = NULL;
		return error_unless_allocated(
			task && (task->comm = arena_strdup(&self->arena, event->comm.name)));
	}
	if (event->kind != EVENT_MAP || event->map.kernel ||
	    self->job->options.listing != LISTING_MAPS)
		return NULL;
	task = task_of(self, event->pid, event->pid);
	return error_unless_allocated(task && add_map(self, task, event));
}

static void put_task(struct writer *out, const struct recorded_task *task, size_t depth)
{
	size_t indent = (size_t)min_u64(depth, DEEPEST_INDENT);

	put_format(out, "  %8" PRId32 " %8" PRId32 " %8" PRId32 " |%*s", task->pid, task->tid,
		   task->parent_pid, (int)indent, "");
	put_safe(out, task->comm);
	put_char(out, '\n');
	for (const struct task_map *map = task->first_map; map; map = map->next) {
		put_repeated(out, ' ', COMM_COLUMN + 3 + indent);
		put_safe(out, map->line);
		put_char(out, '\n');
	}
}

static void put_tasks(struct writer *out, const struct recorded_task *root)
{
	size_t depth = 0;

	put(out, "#      pid      tid     ppid  comm\n");
	for (const struct recorded_task *task = root->first_child; task;) {
		put_task(out, task, depth);
		if (task->first_child) {
			task = task->first_child;
			depth++;
			continue;
		}
		for (; task != root && !task->next_sibling; depth--)
			task = task->parent;
		task = task->next_sibling;
	}
}

struct error *list_tasks(struct job *job)
{
	CLEANUP(capture_summary_deinit) struct capture_summary summary = { 0 };
	struct task_list self = { .observer.note = note_record,
				  .job = job,
				  .root = { .pid = ID_UNKNOWN, .comm = "[unknown]" } };

	job->options.pipeline.observer = &self.observer;

	struct error *err = job_summarize(job, &summary);
	job->options.pipeline.observer = NULL;
	if (!err)
		put_tasks(&job->destination.writer, &self.root);
	table_deinit(&self.by_tid);
	arena_deinit(&self.arena);
	return err;
}
