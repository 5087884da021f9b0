#include "replay/scheduler.h"

#include "base/path.h"
#include "capture/sample.h"

/* Of prev_state. The higher bits only say that a thread which can run was preempted. */
#define TASK_STATE_MASK 0xff
#define TASK_UNINTERRUPTIBLE 2

/* Of common_flags, the third byte of every tracepoint. */
#define FLAGS_OFFSET 2
#define FLAGS_IN_INTERRUPT 0x18

#define LONGEST_RECORDING 1e9 /* seconds */

/* A stack counts for most, and then the tracepoint, which knows the thread's state. */
static int worth_of(const struct counter *switches)
{
	return switches ? 1 + 2 * switches->has_callchain + switches->is_tracepoint : 0;
}

struct wait_counters find_wait_counters(const counter_list *counters)
{
	struct wait_counters found = { 0 };

	vec_for_each(entry, counters) {
		const struct counter *counter = *entry;

		if (counter->is_synthetic)
			continue;
		found.has_switch_records |= counter->has_switch_records;
		if (counter->marks_switches && worth_of(counter) > worth_of(found.switches))
			found.switches = counter;
		if (counter->marks_wakings && !found.wakings)
			found.wakings = counter;
		if (counter->is_off_cpu)
			found.measured = counter;
		else if (counter->counts_time && !found.clock)
			found.clock = counter;
	}
	return found;
}

/* Sets NULL if there is no such field. */
static struct error *read_field(struct tracepoints *tracepoints, const struct event *sample,
				const char *name, const struct tracepoint_field **ret)
{
	*ret = NULL;
	if (!sample->sample.counter->is_tracepoint)
		return NULL;

	const struct tracepoint_data *data =
		tracepoints_read(tracepoints, sample->sample.counter, sample_raw(sample));
	if (!data) {
		struct error *err = tracepoints_take_error(tracepoints);

		return err ? err : error_no_memory();
	}
	for (size_t i = 0; data->text && i < data->fields.len; i++) {
		if (equals(data->fields.data[i].name, name))
			*ret = &data->fields.data[i];
	}
	return NULL;
}

struct error *read_next_state(struct tracepoints *tracepoints, const struct event *sample,
			      enum thread_state *ret)
{
	const struct tracepoint_field *state;
	struct error *err = read_field(tracepoints, sample, "prev_state", &state);

	if (!state)
		*ret = STATE_NONE;
	else if (!(state->number & TASK_STATE_MASK))
		*ret = STATE_RUNNABLE;
	else
		*ret = state->number & TASK_UNINTERRUPTIBLE ? STATE_DISK : STATE_SLEEPING;
	return err;
}

struct error *read_waking(struct tracepoints *tracepoints, const struct event *sample,
			  struct waking *ret)
{
	const struct tracepoint_field *tid;
	struct error *err = read_field(tracepoints, sample, "pid", &tid);
	struct cursor flags = cursor_at(sample_raw(sample), FLAGS_OFFSET, false);

	*ret = (struct waking){ tid ? (int32_t)tid->number : ID_UNKNOWN,
				cursor_u8(&flags) & FLAGS_IN_INTERRUPT };
	return err;
}

uint64_t stated_duration(const struct capture_info *info)
{
	size_t count = info->command_line.len;
	char *unit;

	if (count < 2 || !equals(path_base(info->command_line.data[count - 2]), "sleep"))
		return 0;

	double seconds = strtod(info->command_line.data[count - 1], &unit);
	seconds *= equals(unit, "m") ? 60 : !*unit || equals(unit, "s");
	return seconds > 0 && seconds < LONGEST_RECORDING ? (uint64_t)(seconds * NS_PER_SECOND) : 0;
}
