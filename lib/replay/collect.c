#include "replay/collect.h"

#include "format/pe/pe.h"
#include "format/pe/ready_to_run.h"
#include "replay/counter_map.h"
#include "replay/missing.h"
#include "replay/pprof_import.h"
#include "replay/wakers.h"

#define GROUP_SIZE 32

struct collector {
	struct profile_builder *builder;
	struct profile *profile;
	const char *host;
	struct counter_map counters;
	struct wakers *wakers;
	stack_list firsts; /* where the first of some repeats went; nowhere if it was refused */
};

/* `last` is the previous result, which usually fits again. */
static const struct origin *origin_of(const struct collector *self, const struct unwound *sample,
				      const struct origin *last)
{
	const struct event *event = &sample->event;
	const struct mapped_counter *counter =
		&self->counters.counters.data[event->sample.counter->index];
	uint32_t kept = self->profile->kept;
	struct origin origin = {
		.host = kept & KEEP_HOST ? self->host : NULL,
		.comm = kept & KEEP_COMM ? sample->setting.comm : NULL,
		.pmu = kept & KEEP_PMU ? counter->pmu : NULL,
		.details = sample->details,
		.pid = kept & KEEP_PID ? event->pid : 0,
		.tid = kept & KEEP_TID ? event->tid : 0,
		.cpu = kept & KEEP_CPU ? event->cpu : 0,
		.counter = counter->index,
	};

	return last && !memcmp(last, &origin, sizeof(origin))
		       ? last
		       : profile_builder_origin(self->builder, origin);
}

static bool count_sample(struct collector *self, const struct unwound *sample, struct stack *stack)
{
	const struct event *event = &sample->event;

	cost_add(&stack->cost, (struct cost){ 1, event->sample.period });
	if (unlikely(self->profile->kept & KEEP_TIMELINE))
		return vec_push(&self->profile->timeline,
				(struct moment){ event->time, event->sample.period, stack });
	if (!vec_extend_zeroed(&self->firsts, (size_t)sample->repeat_number + 1))
		return false;
	self->firsts.data[sample->repeat_number] = stack;
	return true;
}

static struct stack_key key_of(const struct unwound *sample, const struct origin *origin)
{
	return (struct stack_key){ origin,
				   sample->site_ids,
				   sample->depth,
				   sample->stop,
				   sample->event.sample.state,
				   sample->repairs,
				   .hash = stack_hash(sample->stack_hash, origin) };
}

/* For a sample that may have a state. */
static bool count_time(struct collector *self, const struct unwound *sample)
{
	const struct event *event = &sample->event;

	if (event->sample.state == STATE_WAKING)
		return wakers_note(self->wakers, sample);

	struct stack_key key = key_of(sample, origin_of(self, sample, NULL));
	key.waker = is_wait(key.state) ? wakers_find(self->wakers, event) : NULL;
	key.hash += hash_u64((uintptr_t)key.waker);

	struct stack *stack = key.origin ? profile_builder_stack(self->builder, &key) : NULL;
	if (stack && is_wait(key.state) && event->time < OFF_CPU_SUMS_TIME)
		stack->longest_wait = max_u64(stack->longest_wait, event->sample.period);
	return stack && count_sample(self, sample, stack);
}

/* The table outgrows the caches, so a few samples at a time wait for memory together. */
static bool count_group(struct collector *self, const struct unwound *samples, size_t count)
{
	struct stack_key keys[GROUP_SIZE];
	const struct origin *origin = NULL;

	for (size_t i = 0; i < count; i++) {
		const struct unwound *sample = &samples[i];

		origin = origin_of(self, sample, origin);
		if (!origin)
			return false;
		keys[i] = key_of(sample, origin);
		table_prefetch_slot(&self->builder->stacks, keys[i].hash);
	}
	for (size_t i = 0; i < count; i++)
		table_prefetch_item(&self->builder->stacks, keys[i].hash,
				    sizeof(struct stack) + keys[i].depth * sizeof(uint32_t));
	for (size_t i = 0; i < count; i++) {
		struct stack *stack = profile_builder_stack(self->builder, &keys[i]);

		if (!stack || !count_sample(self, &samples[i], stack))
			return false;
	}
	return true;
}

static void add_repeats(const struct repeats *repeats, const stack_list *firsts)
{
	for (size_t i = 0; i < repeats->capacity; i++) {
		const struct repeat *repeat = &repeats->slots[i];

		if (repeat->samples && repeat->number < firsts->len && firsts->data[repeat->number])
			cost_add(&firsts->data[repeat->number]->cost,
				 (struct cost){ repeat->samples, repeat->period });
	}
}

static bool count_list(struct collector *self, struct unwound_list samples, bool have_states)
{
	for (size_t i = 0; i < samples.len; i += have_states ? 1 : GROUP_SIZE) {
		if (have_states ? !count_time(self, &samples.data[i])
				: !count_group(self, &samples.data[i],
					       (size_t)min_u64(GROUP_SIZE, samples.len - i)))
			return false;
	}
	return true;
}

static struct error *count_samples(struct profile_builder *builder, struct pipeline *pipeline,
				   struct wakers *wakers)
{
	struct collector self = { .builder = builder,
				  .profile = builder->profile,
				  .wakers = wakers };
	bool have_states = pipeline_options_of(pipeline)->waits.kind;
	uint32_t kept = self.profile->kept;
	CLEANUP(repeats_deinit)
	struct repeats repeats = { .tells_pids = kept & KEEP_PID,
				   .tells_tids = kept & KEEP_TID,
				   .tells_cpus = kept & KEEP_CPU };
	struct unwound_list samples;
	struct error *err = NULL;

	pipeline_fold_repeats(pipeline, have_states || (kept & KEEP_TIMELINE) ? NULL : &repeats);
	while (!err && !(err = pipeline_next(pipeline, &samples)) && samples.len) {
		self.host = pipeline_machine(pipeline)->hostname;
		err = error_unless_allocated(
			counter_map_update(&self.counters, pipeline, self.profile) &&
			count_list(&self, samples, have_states));
	}
	pipeline_fold_repeats(pipeline, NULL);
	add_repeats(&repeats, &self.firsts);
	vec_for_each(moment, &self.profile->timeline)
		moment->time = subtract_saturating(moment->time, pipeline_start_time(pipeline));
	if (!err)
		err = error_unless_allocated(counter_map_finish(&self.counters, pipeline, builder));
	counter_map_deinit(&self.counters);
	vec_free(&self.firsts);
	table_deinit(&builder->stacks);
	return err;
}

/* By its file, as not every build has an id of its own; without one, by what the capture says. */
static uint64_t build_of(const struct dso *dso)
{
	const struct binary *binary = dso->lookup->binary;
	const struct build_id id = build_id_unpadded(dso_build_id(dso));

	if (binary && binary->key)
		return hash_u64(binary->serial);
	return id.size ? hash_bytes(id.bytes, id.size, 0) : dso->identity.file.inode;
}

static struct error *add_module(struct profile_builder *builder, const struct recording *recording,
				const struct dso *dso, const struct module **ret)
{
	const struct image *code = dso->lookup->code.image, *debug = dso->lookup->debug.image;
	const struct pe_layout *layout = pe_layout_of(code);
	struct module module = {
		.identity = dso->identity,
		.name = dso->name,
		.only_symbol = dso->only_symbol,
		.build_id = *dso_build_id(dso),
		.build = build_of(dso),
		.lookup = dso->lookup,
		.is_windows = dso->is_windows,
		.is_ready_to_run = is_ready_to_run(code),
		/* libc can be run too. */
		.is_program = (code ? code->entry : dso->identity.kind == CODE_FILE) &&
			      !strstr(dso->name, ".so"),
		.is_go = code && code->go_table,
		.word_size = code ? code->word_size : 0,
		.has_file = code,
		.is_debug_only = code && code->is_debug_only,
		.has_all_symbols =
			(code && code->has_all_symbols) || (debug && debug->has_all_symbols),
	};

	if (module_is_in_kernel(&module) || !lookup_address_of(dso->lookup, 0, &module.base))
		module.base = 0;
	if (dso->identity.kind == CODE_KERNEL) {
		module.build_id =
			recording->kernel_id.size ? recording->kernel_id : module.build_id;
		module.identity.range =
			(struct mapped_range){ .start = recording->reference_address,
					       .end = recording->kernel_end };
		module.anchor = recording->reference_symbol ? intern(builder->profile->strings,
								     recording->reference_symbol)
							    : NULL;
	}
	if (layout && layout->pdb_path &&
	    !(module.pdb_path = intern(builder->profile->strings, layout->pdb_path)))
		return error_no_memory();
	return profile_builder_add_module(builder, module, ret);
}

/* The index of a location is the id of its site. */
static struct error *add_locations(struct profile_builder *builder, const struct registry *registry)
{
	struct profile *profile = builder->profile;

	if (!vec_extend_zeroed(&profile->locations, (size_t)registry->context.site_count))
		return error_no_memory();
	vec_for_each(dso, &registry->dsos) {
		const struct module *module = NULL;
		struct error *err = (*dso)->sites.count ? add_module(builder, &registry->recording,
								     *dso, &module)
							: NULL;

		if (err)
			return err;
		table_for_each(slot, &(*dso)->sites) {
			const struct site *site = slot->item;

			profile->locations.data[site->id] =
				(struct location){ module, site->offset, site_description(site),
						   .is_inferred = site->is_inferred };
		}
	}
	return NULL;
}

static void cut_at_first(struct profile *profile, struct stack *stack, const struct table *lookups)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		if (table_get(lookups,
			      (uintptr_t)stack_location(profile, stack, depth)->module->lookup)) {
			stack->depth = depth + 1;
			stack->stop = STOP_MISSING_IMAGE;
		}
	}
}

/* A pipe has shown too late that a file did not run. What was unwound through it may be wrong. */
static bool cut_at_withdrawn_files(struct profile *profile, const struct registry *registry)
{
	CLEANUP(table_deinit) struct table withdrawn = { 0 };

	vec_for_each(dso, &registry->dsos) {
		if ((*dso)->was_withdrawn &&
		    !table_put(&withdrawn, (uintptr_t)(*dso)->lookup, *dso))
			return false;
	}
	for (size_t i = 0; withdrawn.count && i < profile->stacks.len; i++) {
		if (profile->stacks.data[i]->stop != STOP_NOT_RECORDED)
			cut_at_first(profile, profile->stacks.data[i], &withdrawn);
	}
	return true;
}

static bool add_facts(struct profile_builder *builder, const struct pipeline *pipeline)
{
	const struct capture_info *info = pipeline_info(pipeline);
	struct profile *profile = builder->profile;
	struct recorded_machine *machine = &profile->machine;
	const char **strings[] = { &machine->hostname, &machine->arch_name, &machine->os_release };
	struct id_range times = pipeline_sample_times(pipeline);

	profile->duration = subtract_saturating(times.last, times.first);
	/*
	 * Without a clock the time of the file must do, which a
	 * copy keeps to the second at best.
	 */
	profile->started_at =
		info->has_clock_origin
			? info->clock_origin + times.first
			: subtract_saturating(info->written_at / NS_PER_SECOND * NS_PER_SECOND,
					      profile->duration);
	profile->capture_count = 1;
	profile->idle = pipeline_idleness(pipeline);
	profile->lost = capture_info_lost(info);
	*machine = (struct recorded_machine){ info->hostname, info->arch_name, info->os_release,
					      pipeline_machine(pipeline)->arch };
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		if (*strings[i] && !(*strings[i] = intern(profile->strings, *strings[i])))
			return false;
	}
	return true;
}

struct error *collect_profile(struct pipeline *pipeline, uint32_t kept,
			      struct profile_builder *builder)
{
	const struct registry *registry = &pipeline_machine(pipeline)->registry;

	if (!profile_builder_init(builder, registry->context.naming.strings, kept,
				  pipeline_max_frames(pipeline)))
		return error_no_memory();

	if (pipeline_info(pipeline)->layout == LAYOUT_PPROF)
		return import_pprof(pipeline, builder);

	CLEANUP(wakers_deinit) struct wakers wakers = { 0 };
	struct error *err = count_samples(builder, pipeline, &wakers);
	if (!err)
		err = pipeline_describe_sites(pipeline);
	if (!err)
		err = add_locations(builder, registry);
	if (!err && (kept & KEEP_WAKINGS))
		err = error_unless_allocated(wakers_name(builder->profile));
	if (!err && (kept & KEEP_MISSING_FILES))
		err = list_missing_files(pipeline, &builder->profile->missing);
	return err ? err
		   : error_unless_allocated(cut_at_withdrawn_files(builder->profile, registry) &&
					    add_facts(builder, pipeline));
}
