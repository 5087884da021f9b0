#include "replay/off_cpu.h"

static struct error *lacking(const struct off_cpu *self, const char *what)
{
	return error_new(
		ERROR_FORMAT,
		"%s: %s needs %s, which it lacks; record with: perf record -e cpu-clock -e context-switches/period=1/ --switch-events --call-graph dwarf",
		capture_info(self->capture)->path,
		self->options.kind == TIME_WALL ? "wall time" : "off-CPU time", what);
}

static struct error *choose_counters(struct off_cpu *self)
{
	const struct capture_info *info = capture_info(self->capture);
	bool is_wall = self->options.kind == TIME_WALL;

	self->counters = find_wait_counters(&info->counters);

	const struct counter *like =
		self->counters.measured ? self->counters.measured : self->counters.switches;
	if (self->options.kind == TIME_BESIDE) {
		self->has_nothing_to_add =
			!self->counters.has_switch_records || self->counters.measured;
		like = like ? like : info->counters.data[0];
	}
	if (self->has_nothing_to_add)
		return NULL;
	if (!like)
		return lacking(self, "samples of context switches");
	if (!self->counters.clock && is_wall)
		return lacking(self, "samples of a CPU clock");
	self->tracepoints = tracepoints_create(&info->tracing);
	self->shown = capture_add_counter(self->capture,
					  (struct counter){ .name = time_name(self->options.kind),
							    .counts_time = true,
							    .has_time = true,
							    .has_cpu = like->has_cpu,
							    .has_callchain = like->has_callchain,
							    .register_mask = like->register_mask,
							    .dump_size = like->dump_size });
	return error_unless_allocated(self->shown && self->tracepoints);
}

static const struct thread *thread_of(const struct off_cpu *self, int32_t tid)
{
	return table_get(&self->machine->threads.threads, (uint32_t)tid);
}

/* Sets NULL for the idle task, which does not wait, and for a thread that has exited. */
static struct error *find_waiter(struct off_cpu *self, int32_t pid, int32_t tid, uint64_t time,
				 struct waiter **ret)
{
	const struct thread *thread = thread_of(self, tid);

	*ret = table_get(&self->waiters, (uint32_t)tid);
	if (*ret || tid <= 0 || (thread && thread->has_exited))
		return NULL;

	struct waiter *waiter = malloc(sizeof(*waiter));
	if (!waiter || !table_put(&self->waiters, (uint32_t)tid, waiter)) {
		free(waiter);
		return error_no_memory();
	}
	*waiter = (struct waiter){ .pid = pid, .tid = tid, .first_seen = time, .last_seen = time };
	*ret = waiter;
	return NULL;
}

/* The threads that perf has attached to are taken to wait, until a record shows that one ran. */
static struct error *begin(struct off_cpu *self, uint64_t time)
{
	struct error *err = NULL;

	self->first_time = self->last_time = time;
	vec_for_each(tid, &capture_info(self->capture)->first_threads) {
		const struct thread *thread = thread_of(self, *tid);
		struct waiter *waiter = NULL;

		if (!err && thread)
			err = find_waiter(self, thread->process->pid, *tid, time, &waiter);
		if (waiter) {
			waiter->since = time;
			waiter->is_silent = true;
		}
	}
	return err;
}

static bool is_hidden(const struct off_cpu *self, const struct waiter *waiter)
{
	return waiter && self->hidden && table_get(self->hidden, waiter_key(waiter));
}

/* Of the first part of what is left of the wait that is lent. */
static void make_sample(struct off_cpu *self, struct unwound *slot)
{
	const struct waiter *waiter = self->lent;
	uint64_t start = self->rest.first, end = self->rest.last, quantum = self->options.quantum;
	bool is_parted = self->options.tells_states && waiter->woken_at > waiter->since,
	     is_woken = is_parted && start >= waiter->woken_at;

	if (is_parted && !is_woken)
		end = min_u64(end, waiter->woken_at);
	if (quantum)
		end = min_u64(end, add_saturating(start + 1 - (start + 1) % quantum, quantum - 1));
	end = max_u64(end, start + 1);
	slot->event = waiter->event;
	slot->setting = waiter->setting;
	slot->event.time = self->rest.first = end;
	slot->event.sample.period = end - start;
	slot->event.sample.counter = self->shown;
	slot->event.sample.state = (uint8_t)(is_woken	     ? STATE_RUNNABLE
					     : waiter->state ? waiter->state
							     : STATE_BLOCKED);
	slot->event.sample.has_waker = waiter->woken_at && !is_woken;
}

/* Without a sample the time still counts, at an unknown place. */
static struct error *end_wait(struct off_cpu *self, struct waiter *waiter, uint64_t time,
			      struct unwound *slot, bool *is_kept_ret)
{
	self->lent = waiter;
	*is_kept_ret = waiter && waiter->since && time > waiter->since;
	if (!*is_kept_ret)
		return NULL;
	waiter_count_wait(waiter, time);
	*is_kept_ret = !is_hidden(self, waiter);
	self->absences += !waiter->is_silent;
	self->absences_without_stack += !waiter->is_silent && !waiter->has_sample;
	if (!waiter->has_sample)
		waiter->event =
			(struct event){ .kind = EVENT_SAMPLE,
					.pid = waiter->pid,
					.tid = waiter->tid,
					.cpu = ID_UNKNOWN,
					.sample = { .sampler = self->shown,
						    .mode = MODE_OTHER,
						    .was_unwound = true,
						    .stored_stop = STOP_NOT_RECORDED + 1 } };
	if (!*is_kept_ret)
		return NULL;
	self->rest = (struct id_range){ waiter->since, time };
	make_sample(self, slot);
	if (waiter->has_sample)
		return NULL;

	struct error *err = machine_place_sample(self->machine, &slot->event, &slot->setting);
	waiter->setting = slot->setting;
	return err;
}

bool off_cpu_take_rest(struct off_cpu *self, struct unwound *slot)
{
	if (self->has_recorded) {
		*slot = self->recorded;
		self->has_recorded = false;
		return true;
	}
	if (self->rest.first == self->rest.last)
		return false;
	make_sample(self, slot);
	return true;
}

static struct error *retire(struct off_cpu *self, struct waiter *waiter)
{
	bool is_idle = waiter && waiter_is_idle(waiter);
	bool allocated = !is_idle || table_put_if_new(&self->idle, waiter_key(waiter), self);

	if (is_idle) {
		self->idleness.threads++;
		self->idleness.waited = add_saturating(self->idleness.waited, waiter->waited);
	}
	if (waiter)
		table_remove(&self->waiters, hash_u64((uint32_t)waiter->tid), waiter);
	waiter_destroy(waiter);
	return error_unless_allocated(allocated);
}

static int by_highest_tid(const void *a, const void *b)
{
	return compare_u64((uint32_t)(*(struct waiter *const *)b)->tid,
			   (uint32_t)(*(struct waiter *const *)a)->tid);
}

/* If no thread has stirred, nothing in the capture has a time. */
static struct error *end_capture(struct off_cpu *self)
{
	struct error *err = self->first_time ? NULL : begin(self, 1);
	uint64_t duration = stated_duration(capture_info(self->capture));

	self->has_ended = true;
	if (err || !vec_reserve(&self->last_waiters, self->waiters.count))
		return err ? err : error_no_memory();
	if (!self->has_seen_switch && !self->counters.has_switch_records)
		return lacking(self, "switch records");
	if (self->last_time == self->first_time) {
		self->lacks_duration = !duration;
		self->last_time = add_saturating(self->last_time, max_u64(duration, 1));
	}
	table_for_each(entry, &self->waiters) {
		struct waiter *waiter = entry->item;

		self->last_waiters.data[self->last_waiters.len++] = waiter;
		self->silent_threads += waiter->is_silent && !is_hidden(self, waiter);
	}
	vec_sort(&self->last_waiters, by_highest_tid);
	return NULL;
}

/* Those that still wait have waited until the last event. */
static struct error *end_one_at_the_end(struct off_cpu *self, struct unwound *slot,
					bool *is_kept_ret)
{
	struct error *err = self->has_ended ? NULL : end_capture(self);

	if (err || !self->last_waiters.len)
		return err;
	return end_wait(self, self->last_waiters.data[--self->last_waiters.len], self->last_time,
			slot, is_kept_ret);
}

static void take_measured(const struct off_cpu *self, struct event *event, bool *is_kept_ret)
{
	if (event->kind != EVENT_SAMPLE)
		return;

	bool waits = event->sample.counter == self->counters.measured;
	*is_kept_ret = waits || (event->sample.counter == self->counters.clock &&
				 self->options.kind == TIME_WALL);
	event->sample.counter = self->shown;
	event->sample.state = waits ? STATE_BLOCKED : STATE_RUNNING;
	event->sample.has_waker = false;
}

/* The kernel may give the sample twice: once for each of the two threads. */
static struct error *take_waking(struct off_cpu *self, struct event *event, bool *is_kept_ret)
{
	struct waking waking;
	struct error *err = read_waking(self->tracepoints, event, &waking);
	struct waiter *woken = table_get(&self->waiters, (uint32_t)waking.tid);

	if (err || !woken || !(woken->since || woken->has_sample) || woken->woken_at ||
	    woken->state == STATE_RUNNABLE)
		return err;
	woken->woken_at = event->time;
	event->sample.state = STATE_WAKING;
	event->sample.data_address = (uint32_t)waking.tid;
	event->sample.is_in_interrupt = waking.is_in_interrupt;
	*is_kept_ret = self->options.tells_wakers;
	return NULL;
}

/* `waiter` may be NULL. */
static struct error *take_sample(struct off_cpu *self, struct waiter *waiter, struct unwound *slot,
				 bool *is_kept_ret)
{
	struct sample *sample = &slot->event.sample;

	*is_kept_ret = false;
	self->first_sample_time =
		self->first_sample_time ? self->first_sample_time : slot->event.time;
	if (self->options.kind == TIME_BESIDE) {
		self->recorded = *slot;
		self->has_recorded = true;
	}
	if (sample->counter == self->counters.wakings &&
	    (self->options.tells_states || self->options.tells_wakers))
		return take_waking(self, &slot->event, is_kept_ret);
	if (sample->counter == self->counters.clock) {
		*is_kept_ret = self->options.kind == TIME_WALL && !is_hidden(self, waiter);
		sample->counter = self->shown;
		sample->state = STATE_RUNNING;
	} else if (sample->counter == self->counters.switches && waiter) {
		waiter->woken_at = 0;
		waiter_keep_sample(waiter, slot);
		return read_next_state(self->tracepoints, &slot->event, &waiter->state);
	}
	return NULL;
}

static struct error *take_event(struct off_cpu *self, struct unwound *slot, bool *is_kept_ret)
{
	const struct event *event = &slot->event;
	struct waiter *waiter = NULL;
	struct error *err = self->first_time || !event->time ? NULL : begin(self, event->time);

	if (!err && event->time)
		err = find_waiter(self, event->pid, event->tid, event->time, &waiter);
	if (err)
		return err;
	self->last_time = max_u64(self->last_time, event->time);
	self->has_seen_switch |= event->kind == EVENT_SWITCH;
	if (event->kind == EVENT_SWITCH && !event->context_switch.is_out)
		return end_wait(self, waiter, event->time, slot, is_kept_ret);
	if (waiter && waiter->is_silent)
		waiter_forget_wait(waiter);
	if (waiter)
		waiter->last_seen = max_u64(waiter->last_seen, event->time);
	if (waiter && event->kind == EVENT_SWITCH) {
		waiter->since = event->time;
		waiter->state = event->context_switch.is_preempted ? STATE_RUNNABLE : waiter->state;
	}
	if (event->kind == EVENT_EXIT)
		return retire(self, waiter);
	return event->kind == EVENT_SAMPLE ? take_sample(self, waiter, slot, is_kept_ret) : NULL;
}

static struct error *take_back(struct off_cpu *self)
{
	struct waiter *lent = self->lent;

	self->lent = NULL;
	if (lent && !self->has_ended)
		waiter_forget_wait(lent);
	return self->has_ended ? retire(self, lent) : NULL;
}

struct error *off_cpu_convert(struct off_cpu *self, struct unwound *slot, bool *is_kept_ret)
{
	struct event *event = &slot->event;
	bool is_needed = event->kind == EVENT_SAMPLE || event->kind == EVENT_SWITCH ||
			 event->kind == EVENT_END;
	struct error *err = is_needed && !self->shown && !self->has_nothing_to_add
				    ? choose_counters(self)
				    : take_back(self);

	*is_kept_ret = true;
	if (err || self->has_nothing_to_add ||
	    (event->kind == EVENT_SAMPLE && event->sample.counter->is_wine_watchpoint))
		return err;
	if (self->counters.measured) {
		take_measured(self, event, is_kept_ret);
		return NULL;
	}
	if (event->kind == EVENT_END)
		return end_one_at_the_end(self, slot, is_kept_ret);
	return is_needed || event->kind == EVENT_EXIT || event->kind == EVENT_COMM
		       ? take_event(self, slot, is_kept_ret)
		       : NULL;
}

struct error *off_cpu_review(const struct off_cpu *self, struct findings *findings)
{
	const char *path = capture_info(self->capture)->path;
	struct error *err = NULL;

	if (replaces_samples(self->options) && self->absences_without_stack > self->absences / 100)
		err = findings_add(findings,
				   (struct finding){ FINDING_WAITS_WITHOUT_STACK, .subject = path,
						     .count = self->absences_without_stack,
						     .total = self->absences });
	if (err || !self->silent_threads)
		return err;
	return findings_add(
		findings,
		(struct finding){
			FINDING_SILENT_THREADS, .subject = path,
			.evidence = self->counters.clock ? NULL : "-e cpu-clock",
			.count = self->silent_threads,
			.total = self->lacks_duration ? 0 : self->last_time - self->first_time });
}

void off_cpu_deinit(struct off_cpu *self)
{
	table_for_each(slot, &self->waiters)
		waiter_destroy(slot->item);
	table_deinit(&self->waiters);
	table_deinit(&self->idle);
	vec_free(&self->last_waiters);
	tracepoints_destroy(self->tracepoints);
}
