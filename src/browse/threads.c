/* The list from which a process or a thread is chosen. */
#include <inttypes.h>

#include "browse/browser.h"

struct task {
	int32_t pid, tid;
	struct cost cost, of_process;
	const char *comm; /* under which it has the most samples in any one stack */
	uint64_t of_comm;
};

typedef VEC(struct task) task_list;

/* `numbers` has their indices, plus one. NULL if memory ran out. */
static struct task *find_task(task_list *tasks, struct table *numbers, int32_t pid, int32_t tid)
{
	uint64_t key = (uint64_t)(uint32_t)pid << 32 | (uint32_t)tid;
	uintptr_t number = (uintptr_t)table_get(numbers, key);

	if (number)
		return &tasks->data[number - 1];
	return vec_push(tasks, (struct task){ pid, .tid = tid }) &&
			       table_put(numbers, key, (void *)tasks->len)
		       ? vec_last(tasks)
		       : NULL;
}

static bool add_stack(task_list *tasks, struct table *numbers, const struct origin *origin,
		      struct cost cost)
{
	for (size_t i = 0; i < 2; i++) {
		struct task *task =
			find_task(tasks, numbers, origin->pid, i ? origin->tid : INT32_MIN);

		if (!task)
			return false;
		cost_add(&task->cost, cost);
		if (cost.samples > task->of_comm) {
			task->comm = origin->comm;
			task->of_comm = cost.samples;
		}
	}
	return true;
}

/* Each process comes before its threads, as a task with the tid INT32_MIN. */
static int compare_tasks(const void *left, const void *right, void *context)
{
	const struct task *a = left, *b = right;
	enum weight weight = *(enum weight *)context;
	int order =
		compare_u64(cost_weight(b->of_process, weight), cost_weight(a->of_process, weight));

	if (!order)
		order = compare_u64((uint32_t)a->pid, (uint32_t)b->pid);
	if (!order)
		order = compare_u64(cost_weight(b->cost, weight), cost_weight(a->cost, weight));
	return order ? order : (a->tid > b->tid) - (a->tid < b->tid);
}

static bool find_tasks(const struct browser *browser, struct selection selection, task_list *tasks)
{
	const stack_list *stacks = &browser->selector.whole->stacks;
	CLEANUP(table_deinit) struct table numbers = { 0 };
	struct cost *costs = malloc((stacks->len + 1) * sizeof(*costs));
	enum weight weight = browser->request->weight;
	bool allocated = costs;

	if (costs)
		selector_weigh_stacks(&browser->selector, selection, costs);
	for (size_t i = 0; allocated && i < stacks->len; i++)
		allocated = !costs[i].samples ||
			    add_stack(tasks, &numbers, stacks->data[i]->origin, costs[i]);
	for (size_t i = 0; allocated && i < tasks->len; i++)
		tasks->data[i].of_process =
			find_task(tasks, &numbers, tasks->data[i].pid, INT32_MIN)->cost;
	vec_sort_with(tasks, compare_tasks, &weight);
	free(costs);
	return allocated;
}

static struct error *list_task(struct browser *browser, const struct task *task, struct line line)
{
	bool is_process = task->tid == INT32_MIN;

	line.text = arena_printf(&browser->line_texts, "%s %" PRId32 "  %s",
				 is_process ? "process" : "  thread",
				 is_process ? task->pid : task->tid, task->comm);
	line.self = task->cost;
	line.selection.has_pid = is_process;
	line.selection.has_tid = !is_process;
	line.selection.pid = is_process ? task->pid : 0;
	line.selection.tid = is_process ? 0 : task->tid;
	if (!line.text)
		return error_no_memory();
	/* Its only thread would say the same. */
	return matches_query(browser, line.text) &&
			       (is_process || task->cost.samples < task->of_process.samples)
		       ? add_line(browser, line)
		       : NULL;
}

static struct error *list_threads(struct browser *browser)
{
	struct selection here = browser->here.selection;
	struct line all = { .text = "all",
			    .selection = { here.counter, .has_times = here.has_times,
					   .times = here.times } };
	task_list tasks = { 0 };
	struct error *err = error_unless_allocated(find_tasks(browser, all.selection, &tasks));

	vec_for_each(task, &tasks)
		cost_add(&all.total, task->tid == INT32_MIN ? task->cost : (struct cost){ 0 });
	all.self = all.total;
	if (!err && !browser->here.query[0])
		err = add_line(browser, all);
	vec_for_each(task, &tasks)
		err = err ? err : list_task(browser, task, all);
	vec_free(&tasks);
	return err;
}

static void draw_titles(struct browser *browser)
{
	screen_put((struct pen){ .color = COLOR_BOLD },
		   browser->here.steps ? "  Share  Thread (before focus and ignore)"
				       : "  Share  Thread");
}

static void draw_line(struct browser *browser, const struct line *line, struct pen pen)
{
	enum weight weight = browser->request->weight;

	draw_percent(pen,
		     percent_of(cost_weight(line->self, weight), cost_weight(line->total, weight)));
	screen_put(pen, line->text);
}

/* The choice applies to the view that the list was opened from. */
static bool take(struct browser *browser, struct input input)
{
	const struct line *line = current_line(browser);

	if (input.key != INPUT_ENTER || !line)
		return false;
	while (browser->here.view == &threads_view)
		browser->here = browser->history.data[--browser->history.len];
	leave_position(browser);
	browser->here.selection = line->selection;
	return true;
}

static void append_options(const struct browser *browser, struct text *line)
{
	(void)browser;
	append_option(line, "sort", "pid,tid,comm");
}

const struct view threads_view = { "Threads", list_threads, draw_titles,
				   draw_line, .take = take, .append_options = append_options };
