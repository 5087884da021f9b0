#include "query/filter.h"

#include "capture/hybrid.h"

#define MODIFIERS "ukhIGHpPSDWebR"

void filter_deinit(struct filter *filter)
{
	vec_free(&filter->counters);
	vec_free(&filter->comms);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
	vec_free(&filter->time_offsets);
	vec_free(&filter->time_shares);
	vec_free(&filter->parallelisms);
	vec_free(&filter->dsos);
	vec_free(&filter->symbols);
	stack_filter_deinit(&filter->stacks);
}

static bool is_name_of(const char *name, const char *event)
{
	if (!starts_with(event, name))
		return false;

	const char *rest = event + strlen(name);
	return !*rest || (*rest == '/' && strchr(rest, '=')) ||
	       ((*rest == ':' || *rest == '/') && !rest[1 + strspn(rest + 1, MODIFIERS "/")]) ||
	       (ends_with(name, "/") && !rest[strspn(rest, MODIFIERS)]);
}

bool counter_answers_to(const struct counter *counter, const char *name)
{
	struct hybrid_name parts;

	if (counter->is_joined && split_hybrid_name(name, &parts))
		return is_name_of(parts.event, counter->name);
	return is_name_of(name, counter->name) ||
	       (split_hybrid_name(counter->name, &parts) && is_name_of(name, parts.event));
}

bool filter_is_empty(const struct filter *filter)
{
	return !(filter->counters.len | filter->comms.len | filter->pids.len | filter->tids.len |
		 filter->cpus.len | filter->dsos.len | filter->symbols.len |
		 filter->stacks.patterns.len | filter->parallelisms.len) &&
	       !filter_has_times(filter) && !filter->needs_name && !filter->switch_on &&
	       !filter->switch_off && !filter->hides_idle;
}

bool filter_accepts_counter(const struct filter *filter, const struct counter *counter)
{
	const name_list *names = &filter->counters;

	vec_for_each(name, names) {
		if (counter_answers_to(counter, *name))
			return true;
	}
	return !names->len;
}

void filter_usage_deinit(struct filter_usage *usage)
{
	table_deinit(&usage->seen_comms);
}

static uint64_t start_of(const struct event *event)
{
	return subtract_saturating(event->time,
				   is_wait(event->sample.state) ? event->sample.period : 0);
}

bool filter_usage_note_sample(struct filter_usage *usage, const struct event *event,
			      const char *comm)
{
	uint64_t start = start_of(event);

	usage->duration.first = usage->has_samples ? min_u64(usage->duration.first, start) : start;
	usage->duration.last = max_u64(usage->duration.last, event->time);
	usage->has_samples = true;
	return table_put_if_new(&usage->seen_comms, (uintptr_t)comm, (void *)(uintptr_t)comm);
}

/* The bit of an item in a mask. Those past the last share it. */
static uint64_t item_bit(size_t index)
{
	return BIT(min_u64(index, 63));
}

static bool has_name(const name_list *names, const char *name, uint64_t *matched)
{
	uint64_t matches = 0;

	for (size_t i = 0; i < names->len; i++)
		matches |= equals(names->data[i], name) ? item_bit(i) : 0;
	*matched |= matches;
	return matches || !names->len;
}

static bool has_id(const range_list *ranges, uint64_t id, uint64_t *matched)
{
	uint64_t matches = 0;

	for (size_t i = 0; i < ranges->len; i++)
		matches |=
			id >= ranges->data[i].first && id <= ranges->data[i].last ? item_bit(i) : 0;
	*matched |= matches;
	return matches || !ranges->len;
}

static uint64_t time_at_share(struct id_range duration, uint64_t share)
{
	uint64_t length = duration.last - duration.first;

	return duration.first + length / TIME_SHARE_WHOLE * share +
	       length % TIME_SHARE_WHOLE * share / TIME_SHARE_WHOLE;
}

/* Adjacent shares do not overlap: only the very last includes its end. */
static bool is_in_shares(const range_list *shares, uint64_t time, struct id_range duration,
			 uint64_t *matched)
{
	uint64_t matches = 0;

	for (size_t i = 0; i < shares->len; i++) {
		struct id_range share = shares->data[i];

		if (time >= time_at_share(duration, share.first) &&
		    (share.last == TIME_SHARE_WHOLE || time < time_at_share(duration, share.last)))
			matches |= item_bit(i);
	}
	*matched |= matches;
	return matches || !shares->len;
}

static bool has_time(const struct filter *filter, uint64_t time, struct id_range duration,
		     struct filter_usage *usage)
{
	bool is_accepted = has_id(&filter->times, time, &usage->times);

	is_accepted &= has_id(&filter->time_offsets, subtract_saturating(time, duration.first),
			      &usage->time_offsets);
	return is_in_shares(&filter->time_shares, time, duration, &usage->time_shares) &&
	       is_accepted;
}

/* Ends `piece` at the first bound of `range` that lies inside it. */
static void cut_at_bounds(struct id_range *piece, struct id_range range)
{
	if (range.first > piece->first)
		piece->last = min_u64(piece->last, range.first);
	if (range.last > piece->first)
		piece->last = min_u64(piece->last, range.last);
}

/* The start of `rest` that is chosen, or left out, as a whole. */
static struct id_range first_piece(const struct filter *filter, struct id_range rest,
				   struct id_range duration)
{
	vec_for_each(range, &filter->times)
		cut_at_bounds(&rest, *range);
	vec_for_each(range, &filter->time_offsets)
		cut_at_bounds(&rest,
			      (struct id_range){ add_saturating(duration.first, range->first),
						 add_saturating(duration.first, range->last) });
	vec_for_each(share, &filter->time_shares)
		cut_at_bounds(&rest, (struct id_range){ time_at_share(duration, share->first),
							time_at_share(duration, share->last) });
	return rest;
}

/* Says whether any of it is left. */
static bool clip_wait(const struct filter *filter, struct event *wait, struct id_range duration,
		      struct filter_usage *usage)
{
	struct id_range rest = { start_of(wait), wait->time };

	wait->sample.period = 0;
	while (rest.first < rest.last) {
		struct id_range piece = first_piece(filter, rest, duration);
		uint64_t length = piece.last - piece.first;

		if (has_time(filter, piece.first + length / 2, duration, usage)) {
			wait->sample.period += length;
			wait->time = piece.last;
		}
		rest.first = piece.last;
	}
	return wait->sample.period;
}

static bool is_switched_on(const struct filter *filter, const struct counter *counter,
			   struct filter_usage *usage)
{
	bool was_on = usage->has_switched ? usage->is_switched_on : !filter->switch_on;
	const char *awaited = was_on ? filter->switch_off : filter->switch_on;

	if (!awaited || !counter_answers_to(counter, awaited))
		return was_on;
	usage->has_switched = true;
	usage->is_switched_on = !was_on;
	return filter->keeps_switches;
}

/* Each list is asked, whatever the others say, so that none is blamed for what another refuses. */
bool filter_accepts_event(const struct filter *filter, struct event *event, const char *comm,
			  struct id_range duration, struct filter_usage *usage)
{
	bool is_accepted = filter_accepts_counter(filter, event->sample.counter);

	is_accepted &= is_switched_on(filter, event->sample.counter, usage);
	is_accepted &= has_name(&filter->comms, comm, &usage->comms);
	is_accepted &= has_id(&filter->pids, (uint32_t)event->pid, &usage->pids);
	is_accepted &= has_id(&filter->tids, (uint32_t)event->tid, &usage->tids);
	is_accepted &= has_id(&filter->cpus, (uint32_t)event->cpu, &usage->cpus);
	if (filter_has_times(filter) && is_wait(event->sample.state))
		return clip_wait(filter, event, duration, usage) && is_accepted;
	return has_time(filter, event->time, duration, usage) && is_accepted;
}

static uint64_t matching_symbols(const name_list *symbols, struct code_address leaf)
{
	uint64_t matches = 0;

	for (uint32_t index = 0; symbols->len && index < leaf.description->count; index++) {
		struct named_code code = named_frame(leaf, index);

		for (size_t i = 0; i < symbols->len; i++)
			matches |= is_printed_name(symbols->data[i], &code) ? item_bit(i) : 0;
	}
	return matches;
}

/* Most samples have nothing new to note, and then no thread writes. */
static void note_matches(atomic_uint_least64_t *matched, uint64_t matches)
{
	if (matches & ~atomic_load_explicit(matched, memory_order_relaxed))
		atomic_fetch_or(matched, matches);
}

bool filter_accepts_leaf(const struct filter *filter, struct code_address leaf,
			 struct filter_usage *usage)
{
	uint64_t dsos = 0, symbols = matching_symbols(&filter->symbols, leaf);

	for (size_t i = 0; i < filter->dsos.len; i++)
		dsos |= is_dso_named(leaf.dso, filter->dsos.data[i]) ? item_bit(i) : 0;
	note_matches(&usage->dsos, dsos);
	note_matches(&usage->symbols, symbols);
	return (dsos || !filter->dsos.len) && (symbols || !filter->symbols.len) &&
	       (!filter->needs_name || leaf.description->frames[0].function);
}
