#include "trace/tracer.h"

#include "trace/code.h"

#define DEFAULT_NANOSECONDS 100000
#define DEFAULT_INSTRUCTIONS 1000 /* for a trace without times */

struct player {
	struct tracer *tracer;
	struct pt_buffer reader;
	struct trace_owner owner;   /* without a stack until it is looked up */
	int32_t next_pid, next_tid; /* who takes over its CPU; unknown if nobody is about to */
	struct progress_in_buffer progress;
	struct code_window window;
	uint64_t epoch; /* of the window and the stack */
};

struct tracer {
	struct machine *machine;
	bool is_ordered;
	VEC(struct player) players;
	struct table by_cpu, stacks; /* the latter by tid */
	uint64_t epoch; /* counts the events that may change what players have looked up */

	struct player *current; /* it may play until `turn_end` */
	uint64_t turn_end;
	struct synthesis synthesis;
	size_t handed_out;
	struct trace_gaps gaps;
	struct error *error; /* from reading code */
};

static const struct {
	const char *name, *text;
} gap_words[GAP_KIND_COUNT] = {
	[GAP_MISSING_CODE] = { "missing-code", "the code was not found" },
	[GAP_MISMATCH] = { "mismatch", "the trace does not fit the code" },
	[GAP_OVERFLOW] = { "overflow", "the CPU dropped packets" },
	[GAP_LOST_DATA] = { "lost-data", "trace data was lost" },
	[GAP_CORRUPT] = { "corrupt", "the trace is corrupt" },
	[GAP_NEWER_PACKET] = { "newer-packet",
			       "it has packets of event tracing or PEBS, which libipt here does not know" },
};

const char *trace_gap_text(enum trace_gap gap)
{
	return gap_words[gap].text;
}

const char *trace_gap_name(enum trace_gap gap)
{
	return gap_words[gap].name;
}

const char *trace_step_name(enum trace_step step)
{
	static const char *const names[] = {
		[STEP_INSTRUCTION] = "instruction",
		[STEP_JUMP] = "jmp",
		[STEP_CONDITIONAL_JUMP] = "jcc",
		[STEP_CALL] = "call",
		[STEP_RETURN] = "return",
		[STEP_SYSTEM_CALL] = "syscall",
		[STEP_SYSTEM_RETURN] = "sysret",
		[STEP_INTERRUPT] = "interrupt",
		[STEP_BEGIN] = "begin",
		[STEP_END] = "end",
		[STEP_GAP] = "gap",
	};

	return names[step];
}

static struct thread *thread_of(const struct player *player)
{
	return thread_table_get(&player->tracer->machine->threads, player->owner.pid,
				player->owner.tid);
}

static void find_code(struct player *player, uint64_t ip)
{
	struct tracer *tracer = player->tracer;
	const struct thread *thread = thread_of(player);
	const struct mapping *mapping = NULL;

	if (!tracer->error)
		tracer->error = thread ? code_window_move(&player->window, tracer->machine,
							  thread->process, ip, &mapping)
				       : error_no_memory();
	if (!player->window.bytes.size && mapping && !tracer->gaps.first_missing)
		tracer->gaps.first_missing = mapping->dso->identity.path;
}

static size_t read_code(void *context, uint64_t ip, uint8_t *buffer, size_t size)
{
	struct player *player = context;
	const struct code_window *window = &player->window;

	if (unlikely(!code_window_holds(window, ip)))
		find_code(player, ip);
	if (!code_window_holds(window, ip))
		return 0;
	size = (size_t)min_u64(size, window->bytes.size - (ip - window->start));
	memcpy(buffer, window->bytes.data + (ip - window->start), size);
	return size;
}

static bool add_player(struct tracer *tracer, const struct trace_data *trace,
		       const struct trace_buffer *buffer)
{
	struct player *player = &tracer->players.data[tracer->players.len++];

	*player = (struct player){
		.tracer = tracer,
		.reader = { .trace = trace,
			    .buffer = buffer,
			    .options = { &trace->setup,
					 tracer->synthesis.options.is_quick ? NULL : read_code,
					 player } },
		.owner = { ID_UNKNOWN, buffer->tid, buffer->cpu, NULL, &player->progress },
		.next_tid = ID_UNKNOWN,
	};
	return buffer->cpu == ID_UNKNOWN ||
	       table_put(&tracer->by_cpu, (uint32_t)buffer->cpu, player);
}

static struct itrace with_period(struct itrace options, bool has_times)
{
	if (options.unit == PERIOD_INSTRUCTIONS || (options.unit != PERIOD_DEFAULT && has_times))
		return options;
	options.unit = has_times ? PERIOD_NANOSECONDS : PERIOD_INSTRUCTIONS;
	options.period = has_times ? DEFAULT_NANOSECONDS : DEFAULT_INSTRUCTIONS;
	return options;
}

struct tracer *tracer_create(const struct trace_data *trace, struct machine *machine,
			     const struct itrace *options, struct trace_counters counters)
{
	struct tracer *tracer = calloc(1, sizeof(*tracer));

	if (!tracer)
		return NULL;
	tracer->machine = machine;
	tracer->epoch = 1;
	tracer->is_ordered = trace->setup.has_times && trace->setup.is_ordered;
	tracer->synthesis.options = with_period(*options, trace->setup.has_times);
	tracer->synthesis.counters = counters;

	bool allocated = vec_reserve(&tracer->players, trace->buffers.len);
	vec_for_each(buffer, &trace->buffers)
		allocated = allocated && add_player(tracer, trace, buffer);
	if (allocated)
		return tracer;
	tracer_destroy(tracer);
	return NULL;
}

static void free_stack(shadow_stack *stack)
{
	if (stack)
		vec_free(stack);
	free(stack);
}

void tracer_destroy(struct tracer *tracer)
{
	if (!tracer)
		return;
	vec_for_each(player, &tracer->players)
		pt_buffer_deinit(&player->reader);
	table_for_each(slot, &tracer->stacks)
		free_stack(slot->item);
	table_deinit(&tracer->stacks);
	table_deinit(&tracer->by_cpu);
	vec_free(&tracer->players);
	synthesis_deinit(&tracer->synthesis);
	error_free(tracer->error);
	free(tracer);
}

const struct trace_gaps *tracer_gaps(const struct tracer *tracer)
{
	return &tracer->gaps;
}

static void forget_stack(struct tracer *tracer, int32_t tid)
{
	shadow_stack *stack = table_get(&tracer->stacks, (uint32_t)tid);

	table_remove(&tracer->stacks, hash_u64((uint32_t)tid), stack);
	free_stack(stack);
}

static void hand_over(struct player *player)
{
	player->owner.pid = player->next_pid;
	player->owner.tid = player->next_tid;
	player->next_tid = ID_UNKNOWN;
	player->epoch = 0;
}

/*
 * A thread runs on in the kernel after its record of leaving,
 * until tracing stops or another comes.
 */
static void put_on_cpu(struct tracer *tracer, int32_t cpu, struct switch_event change)
{
	struct player *player = table_get(&tracer->by_cpu, (uint32_t)cpu);

	if (!player || change.next_tid == ID_UNKNOWN)
		return;
	player->next_pid = change.next_pid;
	player->next_tid = change.next_tid;
	if (!change.is_out)
		hand_over(player);
}

static void note_event(struct tracer *tracer, const struct event *event)
{
	if (event->kind == EVENT_SWITCH)
		put_on_cpu(tracer, event->cpu, event->context_switch);
	else if (event->kind == EVENT_TRACE_START)
		put_on_cpu(tracer, event->cpu,
			   (struct switch_event){ .next_pid = event->pid, .next_tid = event->tid });
	else if (event->kind == EVENT_FORK || event->kind == EVENT_EXIT ||
		 (event->kind == EVENT_COMM && event->comm.exec))
		forget_stack(tracer, event->tid);
	tracer->epoch++;
	tracer->current = NULL;
}

/* Without times to go by, a thread is played when it exits: all its code is mapped by then. */
static uint64_t limit_for(const struct tracer *tracer, const struct player *player,
			  const struct event *upcoming)
{
	if (upcoming->kind == EVENT_END)
		return UINT64_MAX;
	if (tracer->is_ordered)
		return upcoming->time;
	return upcoming->kind == EVENT_EXIT && upcoming->tid == player->owner.tid ? UINT64_MAX : 0;
}

/* The player that is furthest behind, for as long as it stays so. */
static void choose_player(struct tracer *tracer, const struct event *upcoming)
{
	uint64_t earliest = UINT64_MAX, second = UINT64_MAX;

	tracer->current = NULL;
	vec_for_each(player, &tracer->players) {
		uint64_t time = pt_buffer_next_time(&player->reader);

		if (pt_buffer_is_finished(&player->reader) ||
		    min_u64(time, UINT64_MAX - 1) >= limit_for(tracer, player, upcoming))
			continue;
		second = min_u64(second, max_u64(time, earliest));
		if (!tracer->current || time < earliest) {
			tracer->current = player;
			earliest = time;
		}
	}
	if (tracer->current)
		tracer->turn_end =
			max_u64(earliest,
				min_u64(second, limit_for(tracer, tracer->current, upcoming) - 1));
}

static bool look_up_owner(struct tracer *tracer, struct player *player)
{
	const struct thread *thread = thread_of(player);
	struct trace_owner *owner = &player->owner;

	player->epoch = tracer->epoch;
	player->window = (struct code_window){ 0 };
	if (!thread)
		return false;
	owner->pid = thread->process->pid;
	owner->stack = table_get(&tracer->stacks, (uint32_t)owner->tid);
	if (owner->stack)
		return true;
	owner->stack = calloc(1, sizeof(*owner->stack));
	if (owner->stack && table_put(&tracer->stacks, (uint32_t)owner->tid, owner->stack))
		return true;
	free(owner->stack);
	return false;
}

/* Reads one item, or makes the samples of one. */
static struct error *play(struct tracer *tracer, struct player *player)
{
	struct pt_buffer *reader = &player->reader;

	if (unlikely(reader->item.kind == ITEM_BEGIN) && player->next_tid != ID_UNKNOWN)
		hand_over(player);
	if (unlikely(player->epoch != tracer->epoch) && !look_up_owner(tracer, player))
		return error_no_memory();
	if (!pt_buffer_has_item(reader)) {
		struct error *err = pt_buffer_read(reader);

		if (!err) {
			err = tracer->error;
			tracer->error = NULL;
		}
		return err;
	}
	if (reader->item.kind == ITEM_GAP)
		tracer->gaps.counts[reader->item.gap]++;
	tracer->handed_out = 0;

	bool allocated = synthesize(&tracer->synthesis, &player->owner, reader);
	reader->item.kind = ITEM_NOTHING;
	return error_unless_allocated(allocated);
}

struct error *tracer_next(struct tracer *tracer, const struct event *upcoming, struct event *ret)
{
	while (tracer->handed_out == tracer->synthesis.count) {
		const struct player *player = tracer->current;

		if (!player || pt_buffer_is_finished(&player->reader) ||
		    pt_buffer_next_time(&player->reader) > tracer->turn_end)
			choose_player(tracer, upcoming);
		if (!tracer->current) {
			note_event(tracer, upcoming);
			ret->kind = EVENT_END;
			return NULL;
		}

		struct error *err = play(tracer, tracer->current);
		if (err)
			return err;
	}
	*ret = tracer->synthesis.samples[tracer->handed_out++];
	return NULL;
}
