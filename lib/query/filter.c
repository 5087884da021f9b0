#include "query/filter.h"

#define MODIFIERS "ukhIGHpPSDWebR"

void filter_deinit(struct filter *filter)
{
	vec_free(&filter->counters);
	vec_free(&filter->comms);
	vec_free(&filter->pids);
	vec_free(&filter->tids);
	vec_free(&filter->cpus);
	vec_free(&filter->times);
	vec_free(&filter->time_shares);
	vec_free(&filter->dsos);
	vec_free(&filter->symbols);
}

bool counter_answers_to(const struct counter *counter, const char *name)
{
	if (!starts_with(counter->name, name))
		return false;

	const char *rest = counter->name + strlen(name);
	return !*rest ||
	       ((*rest == ':' || *rest == '/') && !rest[1 + strspn(rest + 1, MODIFIERS "/")]);
}

bool filter_is_empty(const struct filter *filter)
{
	return !(filter->counters.len | filter->comms.len | filter->pids.len | filter->tids.len |
		 filter->cpus.len | filter->times.len | filter->time_shares.len | filter->dsos.len |
		 filter->symbols.len);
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

static bool has_name(const name_list *names, const char *wanted)
{
	vec_for_each(name, names) {
		if (wanted && equals(*name, wanted))
			return true;
	}
	return !names->len;
}

static bool has_id(const range_list *ranges, uint64_t id)
{
	vec_for_each(range, ranges) {
		if (id >= range->first && id <= range->last)
			return true;
	}
	return !ranges->len;
}

static uint64_t time_at_share(struct id_range duration, uint64_t share)
{
	uint64_t length = duration.last - duration.first;

	return duration.first + length / TIME_SHARE_WHOLE * share +
	       length % TIME_SHARE_WHOLE * share / TIME_SHARE_WHOLE;
}

/* Adjacent shares do not overlap: only the very last includes its end. */
static bool is_in_shares(const range_list *shares, uint64_t time, struct id_range duration)
{
	vec_for_each(share, shares) {
		if (time >= time_at_share(duration, share->first) &&
		    (share->last == TIME_SHARE_WHOLE ||
		     time < time_at_share(duration, share->last)))
			return true;
	}
	return !shares->len;
}

bool filter_accepts_event(const struct filter *filter, const struct event *event, const char *comm,
			  struct id_range duration)
{
	return filter_accepts_counter(filter, event->sample.counter) &&
	       has_name(&filter->comms, comm) && has_id(&filter->pids, (uint32_t)event->pid) &&
	       has_id(&filter->tids, (uint32_t)event->tid) &&
	       has_id(&filter->cpus, (uint32_t)event->cpu) && has_id(&filter->times, event->time) &&
	       is_in_shares(&filter->time_shares, event->time, duration);
}

/* Folded code is each of its functions. An address that was reused may be any, so it is none. */
static bool has_function(const name_list *names, const struct source_frame *frame)
{
	const struct candidates *candidates = frame->candidates;

	for (uint32_t i = 0; candidates && frame->function && i < candidates->listed; i++) {
		if (has_name(names, candidates->names[i]))
			return true;
	}
	return has_name(names, shown_name(frame->function, candidates)) ||
	       has_name(names, frame->function);
}

bool filter_accepts_leaf(const struct filter *filter, const struct site *site)
{
	if (filter->dsos.len && !has_name(&filter->dsos, site->dso->identity.path) &&
	    !has_name(&filter->dsos, site->dso->name))
		return false;
	if (!filter->symbols.len)
		return true;

	const struct description *description = site_description(site);
	for (uint32_t i = 0; i < description->count; i++) {
		if (has_function(&filter->symbols, &description->frames[i]))
			return true;
	}
	return false;
}
