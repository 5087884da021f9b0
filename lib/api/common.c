/* Errors, options, architectures and stacks. */
#include "api/api.h"

#define KNOWN_FLAGS (2 * (uint64_t)PERFSYM_NO_DEBUGINFOD - 1)

static const struct arch *const architectures[] = {
	[PERFSYM_ARCH_X86_64] = &arch_x86_64,	[PERFSYM_ARCH_I386] = &arch_i386,
	[PERFSYM_ARCH_AARCH64] = &arch_aarch64, [PERFSYM_ARCH_ARM] = &arch_arm,
	[PERFSYM_ARCH_PPC64] = &arch_ppc64,	[PERFSYM_ARCH_S390X] = &arch_s390x,
	[PERFSYM_ARCH_RISCV64] = &arch_riscv64,
};

const struct arch *api_arch(enum perfsym_arch id)
{
	return (size_t)id < ARRAY_SIZE(architectures) ? architectures[id] : NULL;
}

enum perfsym_arch api_arch_id(const struct arch *arch)
{
	enum perfsym_arch id = ARRAY_SIZE(architectures) - 1;

	while (id && architectures[id] != arch)
		id--;
	return id;
}

const char *perfsym_error_message(const struct perfsym_error *error)
{
	return ((const struct error *)error)->message;
}

void perfsym_error_free(struct perfsym_error *error)
{
	error_free((struct error *)error);
}

struct error *api_copy_sized(void *to, size_t size, const void *from, const char *type_name)
{
	size_t given = *(const size_t *)from;

	if (given <= sizeof(given))
		return error_new(ERROR_ARGUMENT, "the size of a struct %s is not set", type_name);
	for (size_t i = size; i < given; i++) {
		if (((const uint8_t *)from)[i])
			return error_new(ERROR_ARGUMENT,
					 "a struct %s has members of a later libperfsym",
					 type_name);
	}
	memcpy(memset(to, 0, size), from, (size_t)min_u64(size, given));
	return NULL;
}

struct error *api_options_init(struct api_options *options, const struct perfsym_options *given)
{
	struct pipeline_options *pipeline = &options->pipeline;
	struct perfsym_options known = { 0 };
	struct error *err =
		given ? api_copy_sized(&known, sizeof(known), given, "perfsym_options") : NULL;

	if (err || (known.flags & ~KNOWN_FLAGS))
		return err ? err
			   : error_new(ERROR_ARGUMENT,
				       "the options have flags of a later libperfsym");
	pipeline->inlines = !(known.flags & PERFSYM_NO_INLINE);
	pipeline->lines = !(known.flags & PERFSYM_NO_LINES);
	pipeline->demangle = !(known.flags & PERFSYM_NO_DEMANGLE);
	pipeline->repairs = !(known.flags & PERFSYM_NO_REPAIR);
	pipeline->locate.no_debuginfod = known.flags & PERFSYM_NO_DEBUGINFOD;
	pipeline->locate.symfs = known.symfs ? arena_strdup(&options->arena, known.symfs) : NULL;
	for (const char *const *directory = known.debug_dirs; directory && *directory;
	     directory++) {
		const char *copy = arena_strdup(&options->arena, *directory);

		if (!copy || !vec_push(&pipeline->locate.debug_dirs, copy))
			return error_no_memory();
	}
	return error_unless_allocated(!known.symfs || pipeline->locate.symfs);
}

void api_options_deinit(struct api_options *options)
{
	locate_options_deinit(&options->pipeline.locate);
	arena_deinit(&options->arena);
}

size_t perfsym_stack_depth(const struct perfsym_stack *stack)
{
	return stack->depth;
}

const char *perfsym_stack_stop(const struct perfsym_stack *stack)
{
	return stop_reason_name(stack->stop);
}

const struct perfsym_frame *perfsym_stack_frame(struct perfsym_stack *stack, size_t index)
{
	if (index >= stack->depth)
		return NULL;

	const struct frame *frame = &stack->frames[index];
	stack->frame = (struct perfsym_frame){ frame->ip, frame->sp, frame_origin_name(frame->via),
					       frame->site->dso->identity.path, frame->in_kernel };
	return &stack->frame;
}

struct perfsym_error *perfsym_symbolize(struct perfsym_stack *stack, size_t index, size_t level,
					const struct perfsym_symbol **ret)
{
	*ret = NULL;
	if (index >= stack->depth)
		return api_error(error_new(ERROR_ARGUMENT, "the stack has no frame %zu", index));

	struct site *site = stack->frames[index].site;
	struct error *err = site_description(site) ? NULL : site_describe(site);
	if (err || level >= site_description(site)->count)
		return api_error(err);

	const struct source_frame *source = &site_description(site)->frames[level];
	stack->symbol = (struct perfsym_symbol){ source->function, source->file, source->line,
						 source->inlined };
	*ret = &stack->symbol;
	return NULL;
}
