#include "replay/collect.h"

#define GROUP_SIZE 32

struct stack_key {
	const struct unwound *sample;
	const struct origin *origin;
	uint64_t hash;
};

/* Where the first of some repeats went; nowhere if a filter has refused it. */
struct first_sample {
	struct stack *stack;
	uint8_t repairs;
};

typedef VEC(struct first_sample) first_samples;

void counts_deinit(struct counts *counts)
{
	vec_free(&counts->stacks);
	vec_free(&counts->sites);
	vec_free(&counts->totals);
	vec_free(&counts->counters);
	vec_free(&counts->timeline);
	table_deinit(&counts->stack_table);
	table_deinit(&counts->origin_table);
	arena_deinit(&counts->arena);
}

static bool is_same_origin(const void *item, const void *key)
{
	const struct origin *a = item, *b = key;

	return a->host == b->host && a->comm == b->comm && a->pid == b->pid && a->tid == b->tid &&
	       a->cpu == b->cpu && a->counter == b->counter;
}

/* NULL if memory ran out. */
static const struct origin *intern_origin(struct counts *counts, const struct origin *wanted)
{
	uint64_t hash = hash_bytes(wanted, sizeof(*wanted), 0);
	struct origin *origin = table_find(&counts->origin_table, hash, is_same_origin, wanted);

	if (origin)
		return origin;
	origin = arena_copy(&counts->arena, wanted, sizeof(*wanted));
	return origin && table_insert(&counts->origin_table, hash, origin) ? origin : NULL;
}

/* `last` is the previous result, which usually fits again. */
static const struct origin *origin_of(struct counts *counts, const struct unwound *sample,
				      const char *host, const struct origin *last)
{
	const struct event *event = &sample->event;
	struct origin wanted = {
		.host = host,
		.comm = counts->keys & BIT(KEY_COMM) ? sample->setting.comm : NULL,
		.pid = counts->keys & BIT(KEY_PID) ? event->pid : 0,
		.tid = counts->keys & BIT(KEY_TID) ? event->tid : 0,
		.cpu = counts->keys & BIT(KEY_CPU) ? event->cpu : 0,
		.counter = event->sample.counter->index,
	};

	return last && is_same_origin(last, &wanted) ? last : intern_origin(counts, &wanted);
}

static struct stack_key key_of(const struct unwound *sample, const struct origin *origin)
{
	return (struct stack_key){ sample, origin,
				   sample->stack_hash ^ hash_u64((uintptr_t)origin) };
}

static bool is_same_stack(const void *item, const void *key)
{
	const struct stack *stack = item;
	const struct stack_key *wanted = key;
	const struct unwound *sample = wanted->sample;

	return stack->origin == wanted->origin && stack->depth == sample->depth &&
	       stack->stop == sample->stop &&
	       memcmp(stack->site_ids, sample->site_ids, sample->depth * sizeof(uint32_t)) == 0;
}

static struct stack *stack_of(struct counts *counts, const struct stack_key *key)
{
	const struct unwound *sample = key->sample;
	struct stack *stack = table_find(&counts->stack_table, key->hash, is_same_stack, key);

	if (stack)
		return stack;
	stack = arena_alloc(&counts->arena, sizeof(*stack) + sample->depth * sizeof(uint32_t));
	if (!stack || !vec_push(&counts->stacks, stack) ||
	    !table_insert(&counts->stack_table, key->hash, stack))
		return NULL;
	*stack = (struct stack){ .origin = key->origin,
				 .depth = sample->depth,
				 .stop = sample->stop };
	memcpy(stack->site_ids, sample->site_ids, sample->depth * sizeof(uint32_t));
	return stack;
}

const struct stack *counts_add(struct counts *counts, struct origin origin,
			       const struct unwound *sample, struct cost cost)
{
	struct stack_key key = key_of(sample, intern_origin(counts, &origin));
	struct stack *stack = key.origin ? stack_of(counts, &key) : NULL;

	if (stack)
		cost_add(&stack->cost, cost);
	return stack;
}

static void add_cost(struct counts *counts, struct first_sample like, struct cost cost)
{
	cost_add(&like.stack->cost, cost);
	for (uint32_t repairs = like.repairs; repairs; repairs &= repairs - 1)
		counts->repairs[__builtin_ctz(repairs)] += cost.samples;
}

static bool add_moment(struct counts *counts, const struct event *event, const struct stack *stack)
{
	if (!counts->timeline.len)
		counts->first_time = event->time;
	return vec_push(&counts->timeline,
			(struct moment){ event->time - min_u64(event->time, counts->first_time),
					 event->sample.period, stack });
}

/* The table outgrows the caches, so a few samples at a time wait for memory together. */
static bool count_group(struct counts *counts, const char *host, const struct unwound *samples,
			size_t count, first_samples *firsts)
{
	struct stack_key keys[GROUP_SIZE];
	const struct origin *origin = NULL;

	for (size_t i = 0; i < count; i++) {
		origin = origin_of(counts, &samples[i], host, origin);
		if (!origin)
			return false;
		keys[i] = key_of(&samples[i], origin);
		table_prefetch_slot(&counts->stack_table, keys[i].hash);
	}
	for (size_t i = 0; i < count; i++)
		table_prefetch_item(&counts->stack_table, keys[i].hash,
				    sizeof(struct stack) + samples[i].depth * sizeof(uint32_t));
	for (size_t i = 0; i < count; i++) {
		struct stack *stack = stack_of(counts, &keys[i]);

		uint32_t number = counts->keys & WITH_TIMELINE ? 0 : samples[i].repeat_number;

		if (!stack || !vec_extend_zeroed(firsts, (size_t)number + 1) ||
		    (unlikely(counts->keys & WITH_TIMELINE) &&
		     !add_moment(counts, &samples[i].event, stack)))
			return false;
		firsts->data[number] = (struct first_sample){ stack, samples[i].repairs };
		add_cost(counts, firsts->data[number],
			 (struct cost){ 1, samples[i].event.sample.period });
	}
	return true;
}

static void add_repeats(struct counts *counts, const struct repeats *repeats,
			const first_samples *firsts)
{
	for (size_t i = 0; i < repeats->capacity; i++) {
		const struct repeat *repeat = &repeats->slots[i];

		if (repeat->samples && repeat->number < firsts->len &&
		    firsts->data[repeat->number].stack)
			add_cost(counts, firsts->data[repeat->number],
				 (struct cost){ repeat->samples, repeat->period });
	}
}

static struct error *count_samples(struct counts *counts, struct pipeline *pipeline)
{
	struct repeats repeats = { .tells_pids = counts->keys & BIT(KEY_PID),
				   .tells_tids = counts->keys & BIT(KEY_TID),
				   .tells_cpus = counts->keys & BIT(KEY_CPU) };
	first_samples firsts = { 0 };
	struct unwound_list samples;
	struct error *err = NULL;

	pipeline_fold_repeats(pipeline, counts->keys & WITH_TIMELINE ? NULL : &repeats);
	while (!err && !(err = pipeline_next(pipeline, &samples)) && samples.len) {
		const char *host =
			counts->keys & BIT(KEY_HOST) ? pipeline_machine(pipeline)->hostname : NULL;

		for (size_t i = 0; !err && i < samples.len; i += GROUP_SIZE)
			err = error_unless_allocated(
				count_group(counts, host, &samples.data[i],
					    (size_t)min_u64(GROUP_SIZE, samples.len - i), &firsts));
	}
	pipeline_fold_repeats(pipeline, NULL);
	add_repeats(counts, &repeats, &firsts);
	repeats_deinit(&repeats);
	vec_free(&firsts);
	return err;
}

static bool index_sites(struct counts *counts, const struct registry *registry)
{
	if (!vec_extend_zeroed(&counts->sites, (size_t)registry->context.site_count))
		return false;
	vec_for_each(dso, &registry->dsos) {
		table_for_each(slot, &(*dso)->sites) {
			const struct site *site = slot->item;

			counts->sites.data[site->id] = site;
		}
	}
	return true;
}

static bool list_counters(struct counts *counts, const struct capture_info *info)
{
	vec_for_each(counter, &info->counters) {
		if (!vec_push(&counts->counters, *counter))
			return false;
	}
	return vec_extend_zeroed(&counts->totals, info->counters.len);
}

/* Inline frames count towards the limit too, but they are known only now. */
static void mark_deep_stacks(struct counts *counts)
{
	vec_for_each(stack, &counts->stacks) {
		size_t shown = 0;

		for (uint32_t depth = 0; depth < (*stack)->depth; depth++)
			shown += site_description(counts->sites.data[(*stack)->site_ids[depth]])
					 ->count;
		if (shown > counts->max_frames)
			(*stack)->stop = STOP_MAX_STACK;
	}
}

/* A pipe has shown too late that a file did not run. What was unwound through it may be wrong. */
static void cut_at_withdrawn_files(struct counts *counts, const struct registry *registry)
{
	bool has_any = false;

	vec_for_each(dso, &registry->dsos)
		has_any |= (*dso)->was_withdrawn;
	for (size_t i = 0; has_any && i < counts->stacks.len; i++) {
		struct stack *stack = counts->stacks.data[i];

		for (uint32_t depth = 0; depth < stack->depth && stack->stop != STOP_NOT_RECORDED;
		     depth++) {
			if (counts->sites.data[stack->site_ids[depth]]->dso->was_withdrawn) {
				stack->depth = depth + 1;
				stack->stop = STOP_MISSING_IMAGE;
			}
		}
	}
}

struct error *counts_collect(struct counts *counts, struct pipeline *pipeline, uint64_t keys)
{
	*counts = (struct counts){ .keys = keys, .max_frames = pipeline_max_frames(pipeline) };

	struct error *err = count_samples(counts, pipeline);
	if (err)
		return err;
	counts->lost = capture_info_lost(pipeline_info(pipeline));
	if (!list_counters(counts, pipeline_info(pipeline)) ||
	    !index_sites(counts, &pipeline_machine(pipeline)->registry))
		return error_no_memory();
	vec_for_each(stack, &counts->stacks)
		cost_add(&counts->totals.data[(*stack)->origin->counter], (*stack)->cost);
	cut_at_withdrawn_files(counts, &pipeline_machine(pipeline)->registry);
	err = pipeline_describe_sites(pipeline);
	if (!err && counts->max_frames != SIZE_MAX)
		mark_deep_stacks(counts);
	return err;
}

struct quality counts_quality(const struct counts *counts)
{
	struct quality quality = { 0 };

	vec_for_each(entry, &counts->stacks) {
		const struct stack *stack = *entry;

		quality.samples += stack->cost.samples;
		quality.stops[stack->stop] += stack->cost.samples;
		if (site_description(counts->sites.data[stack->site_ids[0]])->frames[0].function)
			quality.named += stack->cost.samples;
	}
	return quality;
}
