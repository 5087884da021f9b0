#include "machine/machine.h"

#include "format/pe/pe.h"
#include "machine/remap.h"

static struct error *add_given_image(struct machine *machine, const struct given_image *given)
{
	struct windows_image image = { .base = given->base };
	struct error *err = registry_add_given(&machine->registry, given->path, &image.dso);

	if (!err)
		err = dso_find_windows_layout(image.dso);
	if (err || !image.dso->windows_layout)
		return err ? err : error_new(ERROR_FORMAT, "%s: not a PE image", given->path);
	image.end = add_saturating(image.base, image.dso->windows_layout->size);
	return error_unless_allocated(vec_push(&machine->given_images, image));
}

static struct error *add_given_images(struct machine *machine, const struct locator *locator)
{
	given_images images = { 0 };
	struct error *err = error_unless_allocated(locator_list_given_images(locator, &images));

	for (size_t i = 0; !err && i < images.len; i++)
		err = add_given_image(machine, &images.data[i]);
	vec_free(&images);
	return err;
}

struct error *machine_init(struct machine *machine, const struct capture_info *info,
			   struct locator *locator, struct naming naming)
{
	*machine = (struct machine){ .info = info, .threads.strings = naming.strings };

	struct error *err = registry_init(&machine->registry, locator, naming);
	machine->registry.threads = &machine->threads;
	machine->registry.recording = (struct recording){ .path = info->path,
							  .directory = info->directory,
							  .bundle = info->bundle,
							  .symbol_lists = &info->symbol_lists,
							  .size = info->file_size,
							  .created_at = info->created_at,
							  .written_at = info->written_at };
	locator_set_recording(locator, &machine->registry.recording);
	return err ? err : add_given_images(machine, locator);
}

void machine_deinit(struct machine *machine)
{
	vec_free(&machine->given_images);
	space_put(machine->kernel_space);
	space_put(machine->guest_space);
	space_put(machine->searched_for_arch);
	thread_table_deinit(&machine->threads);
	registry_deinit(&machine->registry);
}

/* Data only matters where it replaces code, or where it may say that a Windows image starts. */
static bool needs_dso(const struct map_event *map)
{
	return map->executable ||
	       (!is_anonymous_map(map) && !map->build_id.size && may_be_pe_header(map));
}

bool machine_needs_quiet(struct machine *machine, const struct event *event)
{
	return machine->is_in_use && ((event->kind == EVENT_MAP && is_kernel_map(&event->map)) ||
				      registry_may_withdraw(&machine->registry, event));
}

struct error *machine_is_unsettled(struct machine *machine, const struct event *event, bool *ret)
{
	*ret = false;
	if (machine->registry.has_whole_histories || event->kind != EVENT_MAP ||
	    event->map.kernel || !event->map.executable)
		return NULL;
	return registry_is_unsettled(&machine->registry, event, ret);
}

static bool map_into(struct machine *machine, struct space **space, struct mapping mapping)
{
	return space_map(space, mapping, &machine->copied_bytes);
}

/* For a capture that names no architecture: a file that it maps does, or else its path may. */
static struct error *infer_arch_from(struct machine *machine, struct dso *dso)
{
	const struct image *image = NULL;
	struct error *err = NULL;

	if (dso->identity.kind != CODE_FILE)
		return NULL;
	machine->arch = arch_from_library_path(dso->identity.path);
	if (!machine->arch)
		err = dso_image(dso, &image);
	if (image)
		machine->arch = image->arch;
	return err;
}

static struct error *infer_arch(struct machine *machine, const struct counter *counter,
				struct space *space)
{
	struct error *err = NULL;

	machine->arch = arch_from_register_mask(counter->register_mask);
	if (machine->arch || !space || space == machine->searched_for_arch)
		return NULL;
	space_put(machine->searched_for_arch);
	machine->searched_for_arch = space_get(space);
	space_for_each(mapping, space) {
		if (!err && !machine->arch)
			err = infer_arch_from(machine, mapping->dso);
	}
	return err;
}

/* By its first mapping or sample, a pipe has told all that it will about the machine. */
static void adopt_description(struct machine *machine)
{
	const struct capture_info *info = machine->info;
	struct recording *recording = &machine->registry.recording;

	machine->has_description = true;
	machine->hostname =
		info->hostname ? intern(machine->threads.strings, info->hostname) : NULL;
	machine->arch_is_stated = info->arch_name;
	machine->arch = info->arch_name ? arch_from_uname(info->arch_name) : NULL;

	recording->hostname = info->hostname;
	recording->release = info->os_release;
	recording->arch_name = info->arch_name;
	recording->first_sample_time = info->first_sample_time;
	recording->last_sample_time = info->last_sample_time;
	recording->clock_origin = info->clock_origin;
	recording->has_clock_origin = info->has_clock_origin;
	locator_set_recording(machine->registry.context.locator, recording);
}

static struct error *follow_jitdump(struct machine *machine, struct process *process,
				    const struct event *event)
{
	struct dso *dso;

	if (jit_player_has(&process->jit, event->map.path))
		return NULL;

	struct error *err = registry_add_jitdump(&machine->registry, event, &dso);
	return err ? err : error_unless_allocated(jit_player_add(&process->jit, dso));
}

static struct error *play_jitdumps(struct machine *machine, struct process *process, uint64_t time,
				   const struct counter *counter)
{
	return jit_player_advance(
		&process->jit,
		(struct jit_moment){ time, counter->is_monotonic, &machine->info->trace },
		&process->space, &machine->copied_bytes);
}

static struct error *map_anonymous_memory(struct machine *machine, struct process *process,
					  const struct wine_process *wine,
					  const struct map_event *map, struct mapping mapping)
{
	wine_note_anonymous(wine, map);

	struct error *err = error_unless_allocated(
		map_anonymous(&process->space, mapping, process->program, &machine->copied_bytes));

	process->anonymous_code = mapping.dso ? mapping.dso : process->anonymous_code;
	for (size_t i = 0; !err && i < machine->given_images.len; i++)
		err = wine_try_given(wine, map, &machine->given_images.data[i]);
	return err;
}

static struct error *map_named_file(struct machine *machine, struct process *process,
				    const struct wine_process *wine, const struct event *event,
				    struct mapping mapping)
{
	bool is_image = false;
	struct error *err =
		mapping.dso ? wine_try_image(wine, &event->map, mapping.dso, &is_image) : NULL;

	if (err || is_image)
		return err;
	mapping.dso = event->map.executable ? mapping.dso : NULL;
	if (!process->program && mapping.dso && mapping.dso->identity.kind == CODE_FILE)
		process->program = mapping.dso;
	if (!map_file(&process->space, mapping, &machine->copied_bytes))
		return error_no_memory();
	return is_jitdump_path(event->map.path) ? follow_jitdump(machine, process, event) : NULL;
}

static struct error *map_into_process(struct machine *machine, struct process *process,
				      const struct event *event, struct mapping mapping)
{
	struct wine_process wine = { &process->windows_images, &process->space,
				     &machine->copied_bytes, &process->reservation, !event->time };
	const struct map_event *map = &event->map;
	bool is_anonymous = is_anonymous_map(map), is_part_of_image;
	struct error *err = wine_review_map(&wine, map, is_anonymous, &is_part_of_image);

	if (err || is_part_of_image ||
	    (!is_anonymous && !map->build_id.size && ends_with(map->path, DELETED_SUFFIX) &&
	     is_moved_code(process->space, mapping, process->program)))
		return err;
	if (needs_dso(map))
		err = registry_map(&machine->registry, event, wine_range_of(&wine, map), &mapping);
	if (!err)
		err = is_anonymous ? map_anonymous_memory(machine, process, &wine, map, mapping)
				   : map_named_file(machine, process, &wine, event, mapping);
	if (process->anonymous_code && process->windows_images.len)
		process->anonymous_code->is_windows = true;
	return err;
}

/* For a mapping whose length is only a guess: it ends where other code of its kind starts. */
static void end_before_next(const struct machine *machine, struct mapping *mapping)
{
	const struct mapping *next = space_find_from(machine->kernel_space, mapping->start);

	if (next && next->start <= mapping->start)
		next = space_find_from(machine->kernel_space, next->end);
	if (next && next->dso != machine->registry.kernel)
		mapping->end = min_u64(mapping->end, next->start);
}

static struct error *map_kernel_code(struct machine *machine, const struct event *event,
				     struct mapping mapping)
{
	const struct map_event *map = &event->map;
	struct error *err = map->executable ? registry_map(&machine->registry, event,
							   range_of_map(map), &mapping)
					    : NULL;

	/*
	 * /proc/modules adds the size of a module's data, which may
	 * lie elsewhere, to that of its code.
	 */
	if (!event->time && !is_kernel_map(map))
		end_before_next(machine, &mapping);
	return err ? err
		   : error_unless_allocated(map_into(machine, &machine->kernel_space, mapping));
}

static struct error *apply_map(struct machine *machine, const struct event *event)
{
	const struct map_event *map = &event->map;
	struct mapping mapping = { .start = map->start,
				   .end = add_saturating(map->start, map->size) };

	if (!machine->has_description)
		adopt_description(machine);
	if (map->kernel)
		return map_kernel_code(machine, event, mapping);

	struct thread *thread = thread_table_get(&machine->threads, event->pid, event->tid);
	return thread ? map_into_process(machine, thread->process, event, mapping)
		      : error_no_memory();
}

static struct error *apply_kernel_symbol(struct machine *machine, const struct event *event)
{
	struct mapping mapping;
	struct error *err =
		registry_map_kernel_symbol(&machine->registry, &event->kernel_symbol, &mapping);

	if (event->kernel_symbol.has_guessed_size && !event->kernel_symbol.removed)
		end_before_next(machine, &mapping);
	return err ? err
		   : error_unless_allocated(map_into(machine, &machine->kernel_space, mapping));
}

static struct error *inherit_anonymous_code(struct machine *machine, const struct event *fork,
					    const struct space *inherited, struct space **space)
{
	space_for_each(old, inherited) {
		struct mapping mapping = *old;

		if (mapping.dso->identity.kind != CODE_ANONYMOUS)
			continue;

		struct error *err = registry_inherit_anonymous(&machine->registry, mapping.dso,
							       fork, &mapping.dso);
		if (err || !map_into(machine, space, mapping))
			return err ? err : error_no_memory();
	}
	return NULL;
}

/* A child has all the code that its parent has generated, sampled or not. */
static struct error *catch_up_with_parent(struct machine *machine, const struct event *fork)
{
	struct process *parent =
		table_get(&machine->threads.processes, (uint32_t)fork->fork.parent_pid);

	return parent && parent->jit.has_more && fork->pid == fork->tid && fork->time
		       ? play_jitdumps(machine, parent, fork->time, machine->info->counters.data[0])
		       : NULL;
}

static struct error *apply_fork(struct machine *machine, const struct event *fork)
{
	struct thread *child = thread_table_fork(&machine->threads, fork)
				       ? thread_table_get(&machine->threads, fork->pid, fork->tid)
				       : NULL;

	if (!child || fork->pid != fork->tid)
		return error_unless_allocated(child);

	struct space *inherited = space_get(child->process->space);
	struct error *err =
		inherit_anonymous_code(machine, fork, inherited, &child->process->space);
	space_put(inherited);
	return err;
}

struct error *machine_apply(struct machine *machine, const struct event *event)
{
	struct error *err = registry_learn(&machine->registry, event);

	if (err)
		return err;
	switch (event->kind) {
	case EVENT_MAP:
		return apply_map(machine, event);
	case EVENT_COMM:
		return error_unless_allocated(
			thread_table_comm(&machine->threads, event) &&
			(!event->comm.exec ||
			 registry_renew_anonymous(&machine->registry, event->pid)));
	case EVENT_FORK:
		err = catch_up_with_parent(machine, event);
		return err ? err : apply_fork(machine, event);
	case EVENT_EXIT:
		thread_table_exit(&machine->threads, event);
		break;
	case EVENT_KERNEL_SYMBOL:
		return apply_kernel_symbol(machine, event);
	case EVENT_BUILD_ID:
	case EVENT_SWITCH:
	case EVENT_CGROUP:
	case EVENT_LOSS:
	case EVENT_REMARK:
	case EVENT_TRACE_START:
	case EVENT_TRACE_SETUP:
	case EVENT_SAMPLE:
	case EVENT_END:
		break;
	}
	return NULL;
}

static void give_serial(struct machine *machine, struct space *space)
{
	if (space && unlikely(!space->serial))
		space->serial = ++machine->last_serial;
}

static struct error *enter_guest(struct machine *machine, struct sample_setting *setting)
{
	struct mapping everything = { .end = UINT64_MAX };

	if (!machine->guest_space && (!(everything.dso = registry_add_guest(&machine->registry)) ||
				      !map_into(machine, &machine->guest_space, everything)))
		return error_no_memory();
	give_serial(machine, machine->guest_space);
	setting->user_space = machine->guest_space;
	return NULL;
}

struct error *machine_place_sample(struct machine *machine, const struct event *event,
				   struct sample_setting *ret)
{
	struct thread *thread = thread_table_get(&machine->threads, event->pid, event->tid);
	struct error *err = NULL;

	if (!thread)
		return error_no_memory();

	struct process *process = thread->process;
	if (unlikely(!machine->has_description))
		adopt_description(machine);
	if (unlikely(!machine->has_seen_sample))
		registry_start_sampling(&machine->registry, event->time);
	machine->has_seen_sample = machine->is_in_use = true;
	if (unlikely(!machine->arch) && !machine->arch_is_stated)
		err = infer_arch(machine, event->sample.counter, process->space);
	if (unlikely(process->jit.has_more) && !err)
		err = play_jitdumps(machine, process, event->time, event->sample.sampler);
	if (unlikely(process->before_exec) && event->sample.mode == MODE_USER) {
		space_put(process->before_exec);
		process->before_exec = NULL;
	}
	give_serial(machine, process->space);
	give_serial(machine, machine->kernel_space);
	if (unlikely(process->before_exec))
		give_serial(machine, process->before_exec);
	*ret = (struct sample_setting){ thread->comm,	      process->space, machine->kernel_space,
					process->before_exec, machine->arch,  NULL };
	if (unlikely(event->sample.user_word_size == 4) && ret->arch && ret->arch->narrow)
		ret->arch = ret->arch->narrow;
	return likely(event->sample.mode != MODE_GUEST) || err ? err : enter_guest(machine, ret);
}
