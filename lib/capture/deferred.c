#include "capture/deferred.h"

#include "capture/chunk.h"

#define MAX_LINE_LENGTH 65536
#define MAX_WAITING 16384

struct held_event {
	struct event event;
	uint64_t cookie;
	bool is_waiting, stepped_aside;
	struct held_event *next;
};

static void join_line(struct deferred_queue *queue, struct held_event *held)
{
	held->next = NULL;
	if (queue->line.first)
		queue->line.last->next = held;
	else
		queue->line.first = held;
	queue->line.last = held;
	queue->length++;
}

static struct held_event *leave_line(struct deferred_queue *queue)
{
	struct held_event *held = queue->line.first;

	queue->line.first = held->next;
	queue->length--;
	return held;
}

static void end_wait(struct deferred_queue *queue, struct held_event *held)
{
	held->is_waiting = false;
	if (held->stepped_aside)
		join_line(queue, held);
}

struct error *deferred_queue_offer(struct deferred_queue *queue, const struct event *event,
				   bool *taken_ret)
{
	uint64_t cookie = 0;
	bool is_waiting =
		event->kind == EVENT_SAMPLE && sample_awaits_chain(&event->sample, &cookie);

	*taken_ret = is_waiting || !deferred_queue_is_empty(queue);
	if (!*taken_ret)
		return NULL;
	if (queue->waiting.len == MAX_WAITING) {
		queue->passed_limits |= BIT(LIMIT_DEFERRED_SAMPLES);
		deferred_queue_give_up(queue);
	}

	struct held_event *held = malloc(sizeof(*held));
	if (!held || (is_waiting && !vec_push(&queue->waiting, held))) {
		free(held);
		return error_no_memory();
	}
	*held = (struct held_event){ .event = *event, .cookie = cookie, .is_waiting = is_waiting };
	chunk_get(event->record.chunk);
	join_line(queue, held);
	return NULL;
}

void deferred_queue_supply(struct deferred_queue *queue, const struct deferred_chain *chain)
{
	size_t kept = 0;

	for (size_t i = 0; i < queue->waiting.len; i++) {
		struct held_event *held = queue->waiting.data[i];
		bool is_match = held->cookie == chain->cookie;

		if (chain->tid == ID_UNKNOWN ? !is_match : held->event.tid != chain->tid) {
			queue->waiting.data[kept++] = held;
			continue;
		}
		if (is_match) {
			held->event.sample.deferred_chain = chain->entries;
			chunk_get(chain->entries.chunk);
		}
		end_wait(queue, held);
	}
	queue->waiting.len = kept;
}

void deferred_queue_give_up(struct deferred_queue *queue)
{
	vec_for_each(held, &queue->waiting)
		end_wait(queue, *held);
	queue->waiting.len = 0;
}

static void take_back_lent(struct deferred_queue *queue)
{
	if (!queue->lent)
		return;
	chunk_put(queue->lent->event.record.chunk);
	if (queue->lent->event.kind == EVENT_SAMPLE)
		chunk_put(queue->lent->event.sample.deferred_chain.chunk);
	free(queue->lent);
	queue->lent = NULL;
}

bool deferred_queue_pop(struct deferred_queue *queue, struct event *ret)
{
	take_back_lent(queue);
	while (queue->line.first && queue->line.first->is_waiting) {
		if (queue->length <= MAX_LINE_LENGTH)
			return false;
		queue->passed_limits |= BIT(LIMIT_LINE_BEHIND_DEFERRED);
		leave_line(queue)->stepped_aside = true;
	}
	if (!queue->line.first)
		return false;
	queue->lent = leave_line(queue);
	*ret = queue->lent->event;
	return true;
}

void deferred_queue_deinit(struct deferred_queue *queue)
{
	struct event event;

	deferred_queue_give_up(queue);
	while (deferred_queue_pop(queue, &event))
		continue;
	vec_free(&queue->waiting);
}
