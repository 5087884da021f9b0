#include "api/context.h"

struct perfsym_unwinder {
	struct perfsym_context *context;
	struct resolver *resolver;
	uint64_t generation; /* of the context, when the resolver was last empty */
	frame_list frames;
	struct perfsym_stack stack;
};

struct perfsym_error *perfsym_unwinder_create(struct perfsym_context *context,
					      struct perfsym_unwinder **ret)
{
	struct resolver *resolver = resolver_create(context->unknown_site);

	*ret = resolver ? malloc(sizeof(**ret)) : NULL;
	if (*ret)
		**ret = (struct perfsym_unwinder){ .context = context, .resolver = resolver };
	else
		resolver_destroy(resolver);
	return api_error(error_unless_allocated(*ret));
}

void perfsym_unwinder_destroy(struct perfsym_unwinder *unwinder)
{
	if (!unwinder)
		return;
	resolver_destroy(unwinder->resolver);
	vec_free(&unwinder->frames);
	free(unwinder);
}

static void load_state(struct unwind_state *state, const struct perfsym_sample *sample)
{
	const struct arch *arch = state->arch;
	uint64_t word_mask = arch->word_size == 4 ? UINT32_MAX : UINT64_MAX;

	state->registers.pc = sample->pc & word_mask & ~(uint64_t)arch->mode_bits;
	for (size_t i = 0; i < sample->register_count; i++) {
		uint8_t number = arch_register(arch, sample->registers[i].number);

		if (number != REGISTER_UNUSED)
			registers_set(&state->registers, number,
				      sample->registers[i].value & word_mask);
	}
	state->stack = (struct stack_dump){ { sample->stack, sample->stack_size },
					    state->registers.value[arch->sp],
					    sample->big_endian,
					    !sample->stack_is_whole };
}

struct perfsym_error *perfsym_unwind(struct perfsym_unwinder *unwinder,
				     const struct perfsym_space *space,
				     const struct perfsym_sample *sample,
				     struct perfsym_stack **ret)
{
	struct perfsym_sample known;
	struct error *err = api_copy_sized(&known, sizeof(known), sample, "perfsym_sample");

	if (err)
		return api_error(err);

	struct unwind_state state = { .arch = api_arch(known.arch) };
	if (!state.arch || space->context != unwinder->context)
		return api_error(error_new(ERROR_ARGUMENT, "%s",
					   state.arch ? "the space is of another context"
						      : "the sample has no known architecture"));
	load_state(&state, &known);
	if (unwinder->generation != unwinder->context->generation)
		resolver_forget(unwinder->resolver);
	unwinder->generation = unwinder->context->generation;
	resolver_enter(unwinder->resolver, space->mappings, state.arch);
	unwinder->frames.len = 0;
	if (!unwind_stack(&state, &unwinder->resolver->unwind_space, SIZE_MAX, &unwinder->frames,
			  &unwinder->stack.stop))
		return api_error(error_no_memory());
	unwinder->stack.frames = unwinder->frames.data;
	unwinder->stack.depth = unwinder->frames.len;
	*ret = &unwinder->stack;
	return api_error(resolver_take_error(unwinder->resolver));
}
