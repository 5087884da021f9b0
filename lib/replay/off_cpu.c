#include "replay/off_cpu.h"

struct waiter {
	int32_t pid, tid;
	uint64_t since; /* 0 while it is on a CPU */
	bool has_sample;
	struct event event;
	struct sample_setting setting;
};

static void drop_sample(struct waiter *waiter)
{
	if (!waiter->has_sample)
		return;

	struct sample_references held = references_of(&waiter->event, &waiter->setting);
	for (size_t i = 0; i < ARRAY_SIZE(held.chunks); i++)
		chunk_unpin(held.chunks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(held.spaces); i++)
		space_put(held.spaces[i]);
	waiter->has_sample = false;
}

static void keep_sample(struct waiter *waiter, const struct unwound *sample)
{
	struct sample_references held = references_of(&sample->event, &sample->setting);

	drop_sample(waiter);
	waiter->event = sample->event;
	waiter->setting = sample->setting;
	waiter->has_sample = true;
	for (size_t i = 0; i < ARRAY_SIZE(held.chunks); i++)
		chunk_pin(held.chunks[i]);
	for (size_t i = 0; i < ARRAY_SIZE(held.spaces); i++)
		space_get(held.spaces[i]);
}

static void destroy_waiter(struct waiter *waiter)
{
	if (waiter)
		drop_sample(waiter);
	free(waiter);
}

static struct waiter *take_waiter(struct off_cpu *self, int32_t tid)
{
	struct waiter *waiter = table_get(&self->waiters, (uint32_t)tid);

	table_remove(&self->waiters, hash_u64((uint32_t)tid), waiter);
	return waiter;
}

/* NULL if memory ran out. */
static struct waiter *waiter_for(struct off_cpu *self, const struct event *event)
{
	struct waiter *waiter = table_get(&self->waiters, (uint32_t)event->tid);

	if (waiter)
		return waiter;
	waiter = malloc(sizeof(*waiter));
	if (!waiter || !table_put(&self->waiters, (uint32_t)event->tid, waiter)) {
		free(waiter);
		return NULL;
	}
	*waiter = (struct waiter){ .pid = event->pid, .tid = event->tid };
	return waiter;
}

static struct error *lacking(const struct off_cpu *self, const char *what)
{
	return error_new(
		ERROR_FORMAT,
		"%s: %s needs %s, which it lacks; record with: perf record -e cpu-clock -e context-switches/period=1/ --switch-events --call-graph dwarf",
		capture_info(self->capture)->path,
		self->kind == TIME_WALL ? "wall time" : "off-CPU time", what);
}

static struct error *choose_counters(struct off_cpu *self)
{
	vec_for_each(entry, &capture_info(self->capture)->counters) {
		const struct counter *counter = *entry;

		if (counter->marks_switches &&
		    (!self->switches || counter->has_callchain > self->switches->has_callchain))
			self->switches = counter;
		if (counter->is_off_cpu)
			self->waits = counter;
		else if (counter->counts_time && !self->clock && self->kind == TIME_WALL)
			self->clock = counter;
	}
	self->switches = self->waits ? self->waits : self->switches;
	if (!self->switches)
		return lacking(self, "samples of context switches");
	if (!self->clock && self->kind == TIME_WALL)
		return lacking(self, "samples of a CPU clock");
	self->shown = capture_add_counter(
		self->capture, (struct counter){ .name = self->clock ? "wall" : "off-cpu",
						 .counts_time = true,
						 .has_time = true,
						 .has_cpu = self->switches->has_cpu,
						 .has_callchain = self->switches->has_callchain,
						 .register_mask = self->switches->register_mask,
						 .dump_size = self->switches->dump_size });
	return error_unless_allocated(self->shown);
}

/* Without a sample the time still counts, at an unknown place. */
static struct error *end_absence(struct off_cpu *self, struct waiter *waiter, uint64_t time,
				 struct unwound *slot, bool *is_kept_ret)
{
	self->lent = waiter;
	*is_kept_ret = waiter && waiter->since && time > waiter->since;
	if (!*is_kept_ret)
		return NULL;
	self->absences++;
	self->absences_without_stack += !waiter->has_sample;
	if (!waiter->has_sample)
		waiter->event =
			(struct event){ .kind = EVENT_SAMPLE,
					.pid = waiter->pid,
					.tid = waiter->tid,
					.cpu = ID_UNKNOWN,
					.sample = { .sampler = self->shown, .mode = MODE_OTHER } };
	slot->event = waiter->event;
	slot->setting = waiter->setting;
	slot->event.time = time;
	slot->event.sample.period = time - waiter->since;
	slot->event.sample.counter = self->shown;
	return waiter->has_sample
		       ? NULL
		       : machine_place_sample(self->machine, &slot->event, &slot->setting);
}

/* The idle task does not wait, and a thread that has exited never comes back. */
static bool can_wait(const struct off_cpu *self, int32_t tid)
{
	const struct thread *thread = table_get(&self->machine->threads.threads, (uint32_t)tid);

	return tid > 0 && !(thread && thread->has_exited);
}

static struct error *note_leaving(struct off_cpu *self, const struct unwound *slot)
{
	if (!can_wait(self, slot->event.tid))
		return NULL;

	struct waiter *waiter = waiter_for(self, &slot->event);
	if (waiter && slot->event.kind == EVENT_SAMPLE)
		keep_sample(waiter, slot);
	else if (waiter)
		waiter->since = slot->event.time;
	return error_unless_allocated(waiter);
}

static int by_highest_tid(const void *a, const void *b)
{
	return compare_u64((uint32_t)(*(struct waiter *const *)b)->tid,
			   (uint32_t)(*(struct waiter *const *)a)->tid);
}

/* Those that still wait have waited until the last event. */
static struct error *end_one_at_the_end(struct off_cpu *self, struct unwound *slot,
					bool *is_kept_ret)
{
	if (!self->has_seen_switch)
		return lacking(self, "switch records");
	if (!self->has_ended) {
		if (!vec_reserve(&self->last_waiters, self->waiters.count))
			return error_no_memory();
		table_for_each(entry, &self->waiters)
			self->last_waiters.data[self->last_waiters.len++] = entry->item;
		vec_sort(&self->last_waiters, by_highest_tid);
		self->has_ended = true;
	}
	if (!self->last_waiters.len)
		return NULL;
	return end_absence(
		self, take_waiter(self, self->last_waiters.data[--self->last_waiters.len]->tid),
		self->last_time, slot, is_kept_ret);
}

static void take_measured(const struct off_cpu *self, struct event *event, bool *is_kept_ret)
{
	if (event->kind != EVENT_SAMPLE)
		return;
	*is_kept_ret = event->sample.counter == self->clock || event->sample.counter == self->waits;
	event->sample.counter = self->shown;
}

struct error *off_cpu_convert(struct off_cpu *self, struct unwound *slot, bool *is_kept_ret)
{
	struct event *event = &slot->event;
	bool matters = event->kind == EVENT_SAMPLE || event->kind == EVENT_SWITCH ||
		       event->kind == EVENT_END;
	struct error *err = matters && !self->shown ? choose_counters(self) : NULL;

	destroy_waiter(self->lent);
	self->lent = NULL;
	*is_kept_ret = true;
	if (!err && event->kind == EVENT_SAMPLE && event->sample.counter->is_wine_watchpoint)
		return NULL;
	if (!err && self->waits) {
		take_measured(self, event, is_kept_ret);
		return NULL;
	}
	if (err || event->kind == EVENT_END)
		return err ? err : end_one_at_the_end(self, slot, is_kept_ret);
	self->last_time = max_u64(self->last_time, event->time);
	self->has_seen_switch |= event->kind == EVENT_SWITCH;
	if (event->kind == EVENT_EXIT)
		destroy_waiter(take_waiter(self, event->tid));
	if (event->kind == EVENT_SWITCH)
		return event->context_switch.is_out
			       ? note_leaving(self, slot)
			       : end_absence(self, take_waiter(self, event->tid), event->time, slot,
					     is_kept_ret);
	if (event->kind != EVENT_SAMPLE)
		return NULL;
	*is_kept_ret = event->sample.counter == self->clock;
	if (*is_kept_ret)
		event->sample.counter = self->shown;
	return event->sample.counter == self->switches ? note_leaving(self, slot) : NULL;
}

void off_cpu_deinit(struct off_cpu *self)
{
	destroy_waiter(self->lent);
	table_for_each(slot, &self->waiters)
		destroy_waiter(slot->item);
	table_deinit(&self->waiters);
	vec_free(&self->last_waiters);
}
