#include "query/waits.h"

#include "profile/builder.h"

static const char page_fault[] = "[page fault]";

struct wait_frame {
	const struct module *module;
	const struct function *function;
};

/* Of one stack, the leaf first. */
typedef VEC(struct wait_frame) wait_frames;

static bool list_frames(const struct profile *profile, const struct stack *stack,
			wait_frames *frames)
{
	frames->len = 0;
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		const struct location *location = stack_location(profile, stack, depth);

		for (uint32_t i = 0; i < location->description->count; i++) {
			if (!vec_push(frames, (struct wait_frame){ location->module,
								   location->functions[i] }))
				return false;
		}
	}
	frames->len = (size_t)min_u64(frames->len, profile->max_frames);
	return true;
}

/*
 * Without inline frames, a lambda lies within a template of the runtime, but in the program's
 * image. Where a stack ends within the system's, its outermost frame above the kernel is all that
 * is known.
 */
static uint32_t find_asker(const wait_frames *frames)
{
	uint32_t outermost = 0, own = 0;

	for (uint32_t i = 0; i < frames->len; i++) {
		const struct wait_frame *frame = &frames->data[i];

		if (module_is_in_kernel(frame->module))
			continue;
		if (!is_system_code(frame->module, frame->function->declaration.name))
			return i;
		outermost = i;
		own = own || frame->module->is_system ? own : i;
	}
	return own ? own : outermost;
}

/* NULL unless the frame is of a named function of the kernel. */
static const char *kernel_name(const struct wait_frame *frame)
{
	return module_is_in_kernel(frame->module) ? frame->function->declaration.name : NULL;
}

/* The kernel's entry points are called like __x64_sys_futex. */
static const char *kernel_entry(const wait_frames *frames)
{
	const char *entry = NULL;

	vec_for_each(frame, frames) {
		const char *name = kernel_name(frame), *mark = name ? strstr(name, "_sys_") : NULL;

		if (mark && starts_with(name, "__"))
			return mark + strlen("_sys_");
		if (name && equals(name, "handle_mm_fault"))
			entry = page_fault;
	}
	return entry;
}

/* Within itself, glibc calls fsync __GI_fsync or __libc_fsync. */
static const char *public_name(const char *name)
{
	const char *rest = name + strspn(name, "_");

	for (const char *const *prefix = STRINGS("GI_", "libc_"); rest != name && *prefix;
	     prefix++) {
		if (starts_with(rest, *prefix))
			rest += strlen(*prefix) + strspn(rest + strlen(*prefix), "_");
	}
	return *rest && !strchr(name, ':') ? rest : name;
}

/* What the asker called. NULL if it was only interrupted, or if that is unknown. */
static const char *find_call(const wait_frames *frames, uint32_t asker)
{
	const struct wait_frame *called = asker ? &frames->data[asker - 1] : NULL;
	const char *name = called ? called->function->declaration.name : NULL;
	const char *entry = kernel_entry(frames);

	if (!called)
		return NULL;
	if (entry == page_fault || module_is_in_kernel(called->module) ||
	    (name && equals(name, "syscall")))
		return entry;
	return name ? public_name(name) : called->function->label;
}

/*
 * Switch records do not say why a thread blocks, and not all that is
 * uninterruptible is the disk.
 */
static enum thread_state refine_state(const wait_frames *frames, enum thread_state state)
{
	static const struct {
		const char *start;
		enum thread_state state;
	} signs[] = {
		{ "io_schedule", STATE_DISK },	       { "jbd2_log_wait_commit", STATE_DISK },
		{ "folio_wait_", STATE_DISK },	       { "wait_on_page_", STATE_DISK },
		{ "futex_", STATE_SLEEPING },	       { "do_nanosleep", STATE_SLEEPING },
		{ "ep_poll", STATE_SLEEPING },	       { "do_epoll_", STATE_SLEEPING },
		{ "do_sys_poll", STATE_SLEEPING },     { "do_select", STATE_SLEEPING },
		{ "do_wait", STATE_SLEEPING },	       { "sigsuspend", STATE_SLEEPING },
		{ "do_sigtimedwait", STATE_SLEEPING }, { "pipe_read", STATE_SLEEPING },
		{ "pipe_write", STATE_SLEEPING },      { "anon_pipe_", STATE_SLEEPING },
		{ "unix_stream_", STATE_SLEEPING },    { "sk_wait_data", STATE_SLEEPING },
		{ "inet_csk_accept", STATE_SLEEPING }, { "n_tty_read", STATE_SLEEPING },
		{ "kernel_clone", STATE_SLEEPING },
	};

	for (size_t i = 0; state >= STATE_DISK && i < frames->len; i++) {
		const char *name = kernel_name(&frames->data[i]);

		for (size_t j = 0; name && j < ARRAY_SIZE(signs); j++) {
			if (starts_with(name + strspn(name, "_"), signs[j].start))
				return signs[j].state;
		}
	}
	return state;
}

/* False if memory ran out. */
static bool attribute(struct profile_builder *builder, struct stack *stack, wait_frames *frames)
{
	struct profile *profile = builder->profile;
	struct origin origin = *stack->origin;
	const char *call = NULL;

	if (!stack->state)
		return true;
	origin.wait = NULL;
	if (is_wait(stack->state)) {
		if (!list_frames(profile, stack, frames))
			return false;
		stack->self_frame = find_asker(frames);
		stack->state = (uint8_t)refine_state(frames, stack->state);
		call = find_call(frames, stack->self_frame);
	}
	profile->has_waits = true;
	if ((profile->kept & KEEP_WAIT) && call && !(origin.wait = intern(profile->strings, call)))
		return false;
	if ((profile->kept & KEEP_STATE) && stack->state != STATE_BLOCKED)
		origin.state = thread_state_name(stack->state);
	if ((profile->kept & KEEP_WAKER) && stack->waker)
		origin.waker = stack->waker->thread;

	const struct origin *own = profile_builder_origin(builder, origin);
	stack->origin = own ? own : stack->origin;
	return own;
}

struct error *attribute_waits(struct profile *profile)
{
	struct profile_builder builder = { .profile = profile };
	wait_frames frames = { 0 };
	bool allocated = true;

	for (size_t i = 0; allocated && i < profile->stacks.len; i++)
		allocated = attribute(&builder, profile->stacks.data[i], &frames);
	table_deinit(&builder.origins);
	vec_free(&frames);
	return error_unless_allocated(allocated);
}
