#include "replay/watchpoint.h"

#include "capture/sample.h"

struct hit {
	struct system_call_entry entry;
	/* A copy, since a thread may wait for long, and must not hold on to a chunk. */
	struct text stack;
};

static void destroy_hit(struct hit *hit)
{
	if (hit)
		text_deinit(&hit->stack);
	free(hit);
}

void watchpoint_deinit(struct watchpoint *watchpoint)
{
	table_for_each(slot, &watchpoint->hits)
		destroy_hit(slot->item);
	table_deinit(&watchpoint->hits);
}

static void forget_hit(struct watchpoint *watchpoint, int32_t tid)
{
	struct hit *hit = table_get(&watchpoint->hits, (uint32_t)tid);

	table_remove(&watchpoint->hits, hash_u64((uint32_t)tid), hit);
	destroy_hit(hit);
}

void watchpoint_follow(struct watchpoint *watchpoint, const struct event *event)
{
	if (event->kind == EVENT_EXIT) {
		forget_hit(watchpoint, event->tid);
	} else if (event->kind == EVENT_LOSS) {
		watchpoint_deinit(watchpoint);
		*watchpoint = (struct watchpoint){ 0 };
	}
}

/* NULL if memory ran out. */
static struct hit *hit_of(struct watchpoint *watchpoint, int32_t tid)
{
	struct hit *hit = table_get(&watchpoint->hits, (uint32_t)tid);

	if (hit)
		return hit;
	hit = calloc(1, sizeof(*hit));
	if (hit && table_put(&watchpoint->hits, (uint32_t)tid, hit))
		return hit;
	free(hit);
	return NULL;
}

bool watchpoint_note(struct watchpoint *watchpoint, const struct unwound *unwound)
{
	const struct sample *sample = &unwound->event.sample;
	struct registers registers;

	if (sample->user_word_size != arch_x86_64.word_size ||
	    unwound->setting.arch != &arch_x86_64 ||
	    !sample_registers(sample, &arch_x86_64, &registers) ||
	    !registers_has(&registers, arch_x86_64.sp)) {
		forget_hit(watchpoint, unwound->event.tid);
		return true;
	}

	struct hit *hit = hit_of(watchpoint, unwound->event.tid);
	if (!hit)
		return false;
	text_clear(&hit->stack);
	text_append(&hit->stack, (const char *)sample->stack.data, sample->stack.size);
	hit->entry = (struct system_call_entry){ registers,
						 { .bytes = { (const uint8_t *)hit->stack.data,
							      hit->stack.len },
						   .address = registers.value[arch_x86_64.sp],
						   .is_cut = sample->stack_is_cut } };
	return !hit->stack.failed;
}

bool watchpoint_attach(const struct watchpoint *watchpoint, struct batch *batch,
		       struct unwound *sample)
{
	const struct hit *hit = table_get(&watchpoint->hits, (uint32_t)sample->event.tid);
	struct system_call_entry *entry =
		hit ? arena_copy(&batch->adopted, &hit->entry, sizeof(*entry)) : NULL;

	sample->setting.last_entry = entry;
	return !hit || (entry && batch_adopt(batch, &entry->stack.bytes));
}
