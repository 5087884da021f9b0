#include "stack/builder.h"

#include "capture/sample.h"

struct draft {
	const struct stack_builder *builder;
	const struct event *event;
	const struct sample *sample;
	const struct sample_setting *setting;
	size_t first;	    /* the index of the leaf */
	enum cpu_mode mode; /* of the last frame */
	size_t chain_length;
	size_t part_start;	     /* the index of the first frame in `mode` */
	enum stop_reason chain_stop; /* as far as the repair can tell */
	struct site *last_guess;
	uint16_t repairs;
	bool has_gap;	       /* the repair knows that a frame is missing */
	bool is_kernels_chain; /* it follows frame pointers alone */
};

static size_t depth_of(const struct draft *draft)
{
	return draft->builder->frames->len - draft->first;
}

/* `address` is the first one in the mode. */
static void enter_mode(struct draft *draft, enum cpu_mode mode, uint64_t address)
{
	const struct sample_setting *setting = draft->setting;
	const struct space *space = mode == MODE_KERNEL ? setting->kernel_space : NULL;

	if (mode == MODE_USER || mode == MODE_GUEST) {
		space = setting->user_space;
		if (unlikely(setting->space_before_exec) && !space_find(space, address))
			space = setting->space_before_exec;
	}
	draft->mode = mode;
	draft->part_start = draft->builder->frames->len;
	resolver_enter(draft->builder->resolver, space, setting->arch);
}

/* The room for it was reserved. */
static ALWAYS_INLINE void add_frame(struct draft *draft, uint64_t ip, enum frame_origin via,
				    bool is_return_address)
{
	frame_list *frames = draft->builder->frames;
	const struct code_info *code =
		resolver_find(draft->builder->resolver, ip - is_return_address);

	frames->data[frames->len++] = (struct frame){
		.ip = ip,
		.site = code->site,
		.site_id = code->site_id,
		.via = (uint8_t)via,
		.is_return_address = is_return_address,
		.in_kernel = draft->mode == MODE_KERNEL,
		.traits = (uint8_t)code->traits,
	};
}

static void finish_part(struct draft *draft)
{
	const struct stack_builder *builder = draft->builder;
	struct chain_part part = { builder->resolver,
				   draft->sample,
				   builder->frames,
				   draft->part_start,
				   STOP_CHAIN_END,
				   0,
				   false };

	if (!builder->repairs || !draft->setting->arch || draft->mode == MODE_OTHER ||
	    draft->sample->was_unwound)
		return;
	repair_chain(&part);
	draft->chain_stop = part.stop;
	draft->repairs |= part.repairs;
	draft->has_gap |= part.has_gap || (part.repairs & BIT(REPAIR_NOT_INFERRED));
	draft->is_kernels_chain = !draft->sample->sampler->is_traced &&
				  !draft->sample->sampler->has_call_branches &&
				  !arch_has_link(draft->setting->arch);
}

/* Where the chain changes mode, the address is where the code was interrupted. */
static void add_chain(struct draft *draft, bool with_user_part)
{
	const struct sample *sample = draft->sample;
	frame_list *frames = draft->builder->frames;
	struct chain_reader chain = sample_chain(sample);
	uint64_t last_caller = 0;
	size_t length = 0;
	bool is_first = true;

	for (uint64_t address; chain_next(&chain, &address); length++) {
		if (unlikely(chain.mode != draft->mode || is_first)) {
			if (chain.mode == MODE_USER && !with_user_part)
				break;
			if (chain.mode == MODE_KERNEL && sample->mode == MODE_USER)
				continue; /* The interrupt came late, and these are not callers. */
			if (chain.mode != draft->mode) {
				finish_part(draft);
				enter_mode(draft, chain.mode, address);
				add_frame(draft, address, VIA_CALLCHAIN, false);
			} else if (address != sample->ip && !sample->sampler->is_precise) {
				add_frame(draft, address, VIA_CALLCHAIN, true);
			}
			is_first = false;
			last_caller = 0;
		} else if (address == last_caller && address) { /* recursion */
			frames->data[frames->len] = frames->data[frames->len - 1];
			frames->len++;
		} else {
			add_frame(draft, address, VIA_CALLCHAIN, true);
			last_caller = address;
		}
	}
	draft->chain_length = length;
	if (length)
		finish_part(draft);
}

/* The chain of a rewritten capture is the whole stack. See encode_chain() for its form. */
static enum stop_reason add_stored_stack(struct draft *draft)
{
	const struct sample *sample = draft->sample;
	struct chain_reader chain = sample_chain(sample);

	for (uint64_t address; chain_next(&chain, &address); chain.markers = 0) {
		bool is_return_address = chain.markers % 2 == 0;

		if (chain.mode != draft->mode)
			enter_mode(draft, chain.mode, address);
		add_frame(draft, address + (is_return_address && chain.mode == MODE_USER),
			  depth_of(draft) ? VIA_CALLCHAIN : VIA_SAMPLE, is_return_address);
	}
	if (!depth_of(draft))
		add_frame(draft, sample->ip, VIA_SAMPLE, false);
	return sample->stored_stop <= STOP_REASON_COUNT ? sample->stored_stop - 1U : STOP_CHAIN_END;
}

/* A function without a frame is in the chain, but its caller is not. */
static enum stop_reason judge_whole_chain(const struct draft *draft)
{
	const frame_list *frames = draft->builder->frames;

	if (draft->has_gap && !draft->sample->sampler->is_traced &&
	    !draft->sample->sampler->has_call_branches)
		return STOP_FRAMES_SKIPPED;
	if (!draft->is_kernels_chain)
		return STOP_COMPLETE;
	for (struct frame *frame = &frames->data[draft->part_start]; frame < vec_last(frames);
	     frame++) {
		if (frame->is_return_address &&
		    resolver_lacks_frame(draft->builder->resolver, frame))
			return STOP_FRAMES_SKIPPED;
	}
	return STOP_COMPLETE;
}

static enum stop_reason explain_chain_end(const struct draft *draft)
{
	const struct stack_builder *builder = draft->builder;

	if (draft->chain_length >= draft->sample->sampler->max_chain &&
	    draft->chain_stop == STOP_CHAIN_END)
		return STOP_CHAIN_LIMIT;
	if (draft->mode == MODE_KERNEL) /* A kernel thread has no more than that. */
		return draft->setting->user_space || !draft->chain_length ? STOP_CHAIN_END
									  : STOP_COMPLETE;
	if (!draft->setting->arch)
		return STOP_CHAIN_END;

	struct frame *last = vec_last(builder->frames);
	if (unlikely(!last->is_return_address) &&
	    is_uretprobe_trampoline(resolver_rule(builder->resolver, last->ip)))
		return STOP_URETPROBE;
	if (resolver_has_trait(builder->resolver, last, TRAIT_OUTERMOST) ||
	    draft->chain_stop == STOP_COMPLETE)
		return judge_whole_chain(draft);
	return last->traits & TRAIT_SWITCHES_STACKS ? STOP_STACK_SWITCH : draft->chain_stop;
}

static bool add_unwound(struct draft *draft, struct unwind_state *state, enum stop_reason *stop_ret)
{
	const struct stack_builder *builder = draft->builder;
	const struct sample *sample = draft->sample;
	frame_list *frames = builder->frames;
	struct frame leaf = frames->data[draft->first];
	bool replaces_leaf = sample->mode == MODE_USER;

	if (depth_of(draft) - replaces_leaf >= builder->max_frames) {
		*stop_ret = STOP_MAX_STACK;
		return true;
	}
	frames->len -= replaces_leaf;
	state->stack = (struct stack_dump){
		.bytes = sample->stack,
		.address = registers_has(&state->registers, state->arch->sp)
				   ? state->registers.value[state->arch->sp]
				   : 0,
		.big_endian = builder->big_endian,
		.is_cut = sample->stack_is_cut,
	};
	enter_mode(draft, MODE_USER, state->registers.pc);
	if (!unwind_stack(state, &builder->resolver->unwind_space,
			  builder->max_frames - depth_of(draft), frames, stop_ret))
		return false;
	draft->last_guess = state->last_guess;
	draft->repairs |= (state->was_repaired ? BIT(REPAIR_FROM_STACK) : 0) |
			  (state->has_scanned ? BIT(REPAIR_SCANNED) : 0);
	/* The registers of a precise sample may be from a few instructions later. */
	if (replaces_leaf && leaf.ip && leaf.ip != frames->data[draft->first].ip)
		frames->data[draft->first] = leaf;
	return true;
}

/*
 * The CPU has kept the user's calls. Of the chain, only the
 * kernel's part and the next entry count.
 */
static bool add_call_branches(struct draft *draft, enum stop_reason *stop_ret)
{
	frame_list *frames = draft->builder->frames;
	struct chain_reader chain = sample_chain(draft->sample);
	struct branch_reader calls = sample_branches(draft->event);
	struct branch call;

	add_chain(draft, false);
	for (uint64_t address; draft->mode != MODE_USER && chain_next(&chain, &address);) {
		if (chain.mode == MODE_USER) {
			enter_mode(draft, MODE_USER, address);
			add_frame(draft, address, VIA_CALLCHAIN, false);
		}
	}
	while (branch_next(&calls, &call) && call.from) {
		if (!vec_reserve(frames, 2))
			return false;
		if (space_find(draft->setting->kernel_space, call.from))
			continue;
		if (draft->mode != MODE_USER) {
			enter_mode(draft, MODE_USER, call.to);
			add_frame(draft, call.to, VIA_LBR, false);
		}
		add_frame(draft, call.from, VIA_LBR, false);
	}
	*stop_ret = explain_chain_end(draft) == STOP_COMPLETE ? STOP_COMPLETE : STOP_LBR_END;
	return true;
}

static void add_traced(struct draft *draft, enum stop_reason *stop_ret)
{
	frame_list *frames = draft->builder->frames;

	add_chain(draft, true);
	for (size_t i = draft->first + 1; i < frames->len; i++)
		frames->data[i].via = VIA_TRACE;
	*stop_ret = explain_chain_end(draft) == STOP_COMPLETE ? STOP_COMPLETE : STOP_TRACE_START;
}

static bool assemble(struct draft *draft, enum stop_reason *stop_ret)
{
	const struct sample *sample = draft->sample;
	const struct arch *arch = draft->setting->arch;
	bool has_user_state =
		sample->user_word_size && sample->sampler->dump_size && sample->mode != MODE_OTHER;
	bool is_supported = arch && arch->word_size == sample->user_word_size;
	struct unwind_state state;
	bool can_unwind =
		has_user_state && is_supported && sample_registers(sample, arch, &state.registers);

	enter_mode(draft, sample->mode, sample->ip);
	if (unlikely(sample->stored_stop)) {
		*stop_ret = add_stored_stack(draft);
		return true;
	}
	add_frame(draft, sample->ip, VIA_SAMPLE, false);
	if (unlikely(sample->mode == MODE_GUEST)) {
		*stop_ret = STOP_GUEST;
		return true;
	}
	if (unlikely(sample->sampler->has_call_branches) && !can_unwind)
		return add_call_branches(draft, stop_ret);
	if (unlikely(sample->sampler->is_traced) && sample->sampler->has_callchain) {
		add_traced(draft, stop_ret);
		return true;
	}
	add_chain(draft, !can_unwind || !sample->stack.size);

	bool chain_has_user_part = draft->mode == MODE_USER && draft->chain_length;
	state.arch = arch;
	state.scans = draft->builder->scans;
	if (can_unwind && (sample->stack.size || !chain_has_user_part))
		return add_unwound(draft, &state, stop_ret);
	if (unlikely(sample->has_unknown_field) && sample->sampler->dump_size &&
	    !chain_has_user_part)
		*stop_ret = STOP_UNKNOWN_FIELDS;
	else if (has_user_state && !chain_has_user_part)
		*stop_ret = is_supported ? STOP_MISSING_REGISTER : STOP_UNSUPPORTED_ARCH;
	else
		*stop_ret = sample->sampler->has_callchain ? explain_chain_end(draft)
							   : STOP_NOT_RECORDED;
	return true;
}

static bool add_stitched(struct draft *draft, int32_t tid, enum stop_reason *stop_ret)
{
	frame_list *frames = draft->builder->frames;
	const struct seam *seam = stitcher_find(draft->builder->stitcher, tid, vec_last(frames));

	if (!seam)
		return true;
	if (!vec_reserve(frames, seam->callers))
		return false;
	while ((seam = seam->caller)) {
		add_frame(draft, seam->ip, VIA_STITCHED, seam->is_return_address);
		vec_last(frames)->sp = seam->sp;
	}
	*stop_ret = STOP_COMPLETE;
	draft->repairs |= BIT(REPAIR_STITCHED);
	return true;
}

static bool add_watched(struct draft *draft, enum stop_reason *stop)
{
	const struct stack_builder *builder = draft->builder;
	size_t depth = depth_of(draft);
	bool allocated = add_system_call_callers(builder->resolver, draft->setting->last_entry,
						 builder->scans, builder->frames, stop);

	draft->repairs |= depth_of(draft) > depth ? BIT(REPAIR_WATCHPOINT) : 0;
	return allocated;
}

bool build_stack(const struct stack_builder *builder, const struct event *event,
		 const struct sample_setting *setting, struct stack_outcome *ret)
{
	const struct sample *sample = &event->sample;
	struct draft draft = { .builder = builder,
			       .event = event,
			       .sample = sample,
			       .setting = setting,
			       .first = builder->frames->len,
			       .chain_stop = STOP_CHAIN_END };
	/* The sampled address, and a caller for each entry that the repair may put back. */
	size_t recorded = 1 + 2 * ((sample->chain.size + sample->deferred_chain.bytes.size) /
				   sizeof(uint64_t));

	if (!vec_reserve(builder->frames, recorded) || !assemble(&draft, &ret->stop))
		return false;
	if (unlikely(ret->stop == STOP_WINDOWS_SYSCALL) && setting->last_entry &&
	    !add_watched(&draft, &ret->stop))
		return false;
	if (unlikely(builder->stitcher) && ret->stop == STOP_DUMP_EXHAUSTED &&
	    !add_stitched(&draft, event->tid, &ret->stop))
		return false;
	if (unlikely(builder->tail_cache) && draft.mode == MODE_USER &&
	    !restore_tail_calls(builder->resolver, builder->tail_cache, builder->frames,
				draft.part_start, sample->was_unwound || sample->stored_stop))
		return false;
	if (depth_of(&draft) > builder->max_frames) {
		builder->frames->len = draft.first + builder->max_frames;
		ret->stop = STOP_MAX_STACK;
	}
	ret->repairs = draft.repairs;
	ret->last_guess = draft.last_guess;
	return true;
}

static void add_branch_end(struct draft *draft, uint64_t address)
{
	enter_mode(draft,
		   space_find(draft->setting->kernel_space, address) ? MODE_KERNEL : MODE_USER,
		   address);
	add_frame(draft, address, VIA_LBR, false);
}

bool add_branch_ends(const struct stack_builder *builder, const struct event *event,
		     const struct sample_setting *setting, uint16_t *count_ret)
{
	struct draft draft = { .builder = builder, .setting = setting };
	struct branch_reader branches = sample_branches(event);

	for (struct branch branch; branch_next(&branches, &branch); ++*count_ret) {
		if (!vec_reserve(builder->frames, 2))
			return false;
		add_branch_end(&draft, branch.from);
		add_branch_end(&draft, branch.to);
	}
	return true;
}
