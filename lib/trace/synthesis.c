#include "trace/synthesis.h"

#include "capture/sample.h"

struct making {
	struct synthesis *self;
	const struct trace_owner *owner;
	const struct pt_buffer *reader;
};

static enum cpu_mode mode_at(uint64_t address)
{
	return address >> 63 ? MODE_KERNEL : MODE_USER;
}

static bool add_chain(struct synthesis *self, const shadow_stack *stack, struct sample *sample)
{
	__typeof__(*self->chains) *chain = &self->chains[self->count];
	size_t callers = (size_t)min_u64(stack->len, (uint32_t)(self->options.max_stack - 1));
	enum cpu_mode mode = sample->mode;

	chain->len = 0;
	if (!vec_reserve(chain, 2 * callers + 1))
		return false;
	chain->data[chain->len++] = sample->ip;
	for (size_t i = 1; i <= callers; i++) {
		const struct shadow_frame *frame = &stack->data[stack->len - i];
		bool changes_mode = mode_at(frame->address) != mode;

		mode = mode_at(frame->address);
		if (changes_mode)
			chain->data[chain->len++] = chain_marker(mode);
		/*
		 * Within a mode it will be taken for a return address,
		 * and looked up one byte earlier.
		 */
		chain->data[chain->len++] =
			frame->address + (!changes_mode && frame->made_by == STEP_INTERRUPT);
	}
	sample->chain =
		(struct span){ (const uint8_t *)chain->data, chain->len * sizeof(uint64_t) };
	return true;
}

static bool add_sample(const struct making *making, struct sample sample)
{
	struct synthesis *self = making->self;
	const struct trace_owner *owner = making->owner;

	sample.mode = (uint8_t)mode_at(sample.ip ? sample.ip : sample.data_address);
	sample.sampler = sample.counter;
	sample.was_unwound = true;
	sample.trace.depth = (uint16_t)owner->stack->len;
	if (sample.counter->has_callchain && !add_chain(self, owner->stack, &sample))
		return false;
	self->samples[self->count++] = (struct event){ .kind = EVENT_SAMPLE,
						       .pid = owner->pid,
						       .tid = owner->tid,
						       .cpu = owner->cpu,
						       .time = making->reader->item_time,
						       .sample = sample };
	return true;
}

static bool is_wanted(const struct itrace *options, enum trace_step step)
{
	if (step == STEP_CALL || step == STEP_SYSTEM_CALL || step == STEP_INTERRUPT)
		return options->branches || options->calls;
	if (step == STEP_RETURN || step == STEP_SYSTEM_RETURN)
		return options->branches || options->returns;
	return options->branches;
}

static bool take_branch(const struct making *making, struct taken_branch branch)
{
	const struct synthesis *self = making->self;

	if (is_wanted(&self->options, branch.step) &&
	    !add_sample(making, (struct sample){ .counter = self->counters.branches,
						 .ip = branch.from,
						 .data_address = branch.to,
						 .period = 1,
						 .trace.step = (uint8_t)branch.step }))
		return false;
	return self->options.is_quick || shadow_follow(making->owner->stack, &branch);
}

/* The last instruction has led to `target`. */
static bool close_branch(const struct making *making, uint64_t target)
{
	struct taken_branch branch = making->owner->progress->open;

	making->owner->progress->open.step = STEP_INSTRUCTION;
	branch.to = target;
	return branch.step == STEP_INSTRUCTION ||
	       (branch.step == STEP_CONDITIONAL_JUMP && target == branch.from + branch.size) ||
	       take_branch(making, branch);
}

static bool is_due(const struct making *making)
{
	const struct itrace *options = &making->self->options;
	struct progress_in_buffer *progress = making->owner->progress;
	uint64_t last = progress->last_interval;

	if (options->unit == PERIOD_INSTRUCTIONS)
		return progress->instructions >= options->period;
	progress->last_interval = 1 + (options->unit == PERIOD_TICKS ? making->reader->tsc
								     : making->reader->item_time) /
					      options->period;
	return progress->last_interval != last;
}

static bool count_instruction(const struct making *making, uint64_t ip)
{
	struct progress_in_buffer *progress = making->owner->progress;
	uint64_t count = ++progress->instructions;

	if (!making->self->counters.instructions || !is_due(making))
		return true;
	progress->instructions = 0;
	return add_sample(making, (struct sample){ .counter = making->self->counters.instructions,
						   .ip = ip,
						   .period = count });
}

/* In quick mode the addresses that the packets name stand for the instructions. */
static bool count_if_quick(const struct making *making, uint64_t ip)
{
	return !making->self->options.is_quick || !ip || count_instruction(making, ip);
}

static bool take_end(const struct making *making, const struct trace_item *item)
{
	struct taken_branch end = { STEP_END, item->ip, item->target, 0 };

	if (!item->ip) /* The last instruction has left what is traced, and is the branch. */
		return close_branch(making, item->target);
	if (!close_branch(making, item->ip) || !count_if_quick(making, item->ip) ||
	    !take_branch(making, end))
		return false;
	end.step = STEP_INTERRUPT;
	return making->self->options.is_quick || shadow_follow(making->owner->stack, &end);
}

/* That of an aborted transaction never returns. */
static bool take_interrupt(const struct making *making, const struct trace_item *item)
{
	struct progress_in_buffer *progress = making->owner->progress;
	bool allocated = close_branch(making, item->ip) && count_if_quick(making, item->ip) &&
			 take_branch(making, (struct taken_branch){ STEP_INTERRUPT, item->ip,
								    item->target, 0 });

	if (progress->is_aborting)
		shadow_roll_back(making->owner->stack, &progress->before_transaction);
	progress->is_aborting = false;
	return allocated && count_if_quick(making, item->target);
}

static bool take_transaction(const struct making *making, const struct trace_item *item)
{
	struct progress_in_buffer *progress = making->owner->progress;
	bool allocated = close_branch(making, item->ip);

	progress->is_aborting = item->kind == ITEM_ABORT;
	if (!progress->is_aborting)
		shadow_save(making->owner->stack, &progress->before_transaction);
	return allocated;
}

static bool take_gap(const struct making *making, const struct trace_item *item)
{
	making->owner->progress->open.step = STEP_INSTRUCTION;
	making->owner->progress->is_aborting = false;
	making->owner->progress->before_transaction.depth = making->owner->stack->len = 0;
	return !making->self->counters.gaps ||
	       add_sample(making, (struct sample){ .counter = making->self->counters.gaps,
						   .ip = item->ip,
						   .period = 1,
						   .trace = { .step = STEP_GAP,
							      .gap = (uint8_t)item->gap } });
}

bool synthesize(struct synthesis *self, const struct trace_owner *owner,
		const struct pt_buffer *reader)
{
	const struct making making = { self, owner, reader };
	const struct trace_item *item = &reader->item;
	bool allocated = true;

	self->count = 0;
	switch (item->kind) {
	case ITEM_INSTRUCTION:
		allocated = close_branch(&making, item->ip) && count_instruction(&making, item->ip);
		owner->progress->open =
			(struct taken_branch){ item->step, item->ip, 0, item->size };
		return allocated;
	case ITEM_ADDRESS:
	case ITEM_BEGIN:
		return take_branch(&making,
				   (struct taken_branch){ item->kind == ITEM_BEGIN ? STEP_BEGIN
										   : STEP_JUMP,
							  0, item->ip, 0 }) &&
		       count_if_quick(&making, item->ip);
	case ITEM_INTERRUPT:
		return take_interrupt(&making, item);
	case ITEM_TRANSACTION:
	case ITEM_ABORT:
		return take_transaction(&making, item);
	case ITEM_END:
		return take_end(&making, item);
	case ITEM_GAP:
		return take_gap(&making, item);
	default:
		return true;
	}
}

void synthesis_deinit(struct synthesis *self)
{
	for (size_t i = 0; i < ARRAY_SIZE(self->chains); i++)
		vec_free(&self->chains[i]);
}
