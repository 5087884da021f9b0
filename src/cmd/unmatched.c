#include "cmd/unmatched.h"

#include <inttypes.h>

#include "cmd/near_names.h"

void known_names_deinit(struct known_names *names)
{
	table_deinit(&names->functions);
	table_deinit(&names->images);
}

static bool add_name(struct table *names, const char *name)
{
	return !name || table_put_if_new(names, (uintptr_t)name, (void *)(uintptr_t)name);
}

static bool add_frames(struct known_names *names, const struct description *description)
{
	for (uint32_t i = 0; description && i < description->count; i++) {
		if (!add_name(&names->functions, declaration_of(&description->frames[i]).name))
			return false;
	}
	return true;
}

bool known_names_add_profile(struct known_names *names, const struct profile *profile)
{
	vec_for_each(location, &profile->locations) {
		if (!add_name(&names->images, location->module->name) ||
		    !add_frames(names, location->description))
			return false;
	}
	return true;
}

bool known_names_add(struct known_names *names, const struct machine *machine)
{
	vec_for_each(dso, &machine->registry.dsos) {
		table_for_each(slot, &(*dso)->sites) {
			if (!add_name(&names->images, (*dso)->name) ||
			    !add_frames(names, site_description(slot->item)))
				return false;
		}
	}
	return true;
}

/* Among equally near names, the shorter is nearer. */
static int shortest_first(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	int order = compare_u64(strlen(a), strlen(b));

	return order ? order : strcmp(a, b);
}

/* Ends a warning with the names near `text`. The second table may be NULL. */
static struct error *warn_with_near_names(struct warnings *warnings, struct text *message,
					  const char *text, const struct table *table,
					  const struct table *other)
{
	name_list names = { 0 };

	table_for_each(slot, table)
		message->failed |= !vec_push(&names, slot->item);
	if (other) {
		table_for_each(slot, other)
			message->failed |= !vec_push(&names, slot->item);
	}
	vec_sort(&names, shortest_first);
	append_near_names(message, &names, text);
	vec_free(&names);
	return text_string(message) ? warnings_add(warnings, "%s", message->data)
				    : error_no_memory();
}

struct error *warn_about_pattern(const char *option, const struct pattern *pattern,
				 const struct known_names *names, struct warnings *warnings)
{
	CLEANUP(text_deinit) struct text message = { 0 };

	if (pattern->fault)
		return error_new(ERROR_ARGUMENT,
				 "%s: '%s' is no function's name, and no regular expression: %s",
				 option, pattern->text, pattern->fault);
	text_printf(&message, "%s '%s' matches no frame", option, pattern->text);
	return warn_with_near_names(warnings, &message, pattern->text, &names->functions,
				    &names->images);
}

static bool is_unmatched(uint64_t matched, size_t index)
{
	return !(matched & BIT(min_u64(index, 63)));
}

static struct error *warn_about_names(const char *option, const name_list *given, uint64_t matched,
				      const struct table *known, struct warnings *warnings)
{
	CLEANUP(text_deinit) struct text message = { 0 };
	struct error *err = NULL;

	for (size_t i = 0; !err && i < given->len; i++) {
		if (!is_unmatched(matched, i))
			continue;
		text_clear(&message);
		text_printf(&message, "%s '%s' matches no sample", option, given->data[i]);
		err = warn_with_near_names(warnings, &message, given->data[i], known, NULL);
	}
	return err;
}

static struct error *warn_about_ids(const char *option, const range_list *given, uint64_t matched,
				    struct warnings *warnings)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < given->len; i++) {
		struct id_range range = given->data[i];

		if (!is_unmatched(matched, i))
			continue;
		err = range.first == range.last
			      ? warnings_add(warnings, "%s %" PRIu64 " matches no sample", option,
					     range.first)
			      : warnings_add(warnings,
					     "%s %" PRIu64 "-%" PRIu64 " matches no sample", option,
					     range.first, range.last);
	}
	return err;
}

static struct error *warn_about_times(const struct filter *filter, const struct filter_usage *usage,
				      struct warnings *warnings)
{
	struct id_range all = usage->duration;
	bool has_unmatched = false;

	for (size_t i = 0; i < filter->times.len; i++)
		has_unmatched |= is_unmatched(usage->times, i);
	for (size_t i = 0; i < filter->time_offsets.len; i++)
		has_unmatched |= is_unmatched(usage->time_offsets, i);
	for (size_t i = 0; i < filter->time_shares.len; i++)
		has_unmatched |= is_unmatched(usage->time_shares, i);
	if (!has_unmatched)
		return NULL;
	if (filter->time_offsets.len)
		return warnings_add(
			warnings, "a range of --time matches no sample; they lie from +0 to +%.6f",
			(double)(all.last - all.first) / NS_PER_SECOND);
	return warnings_add(warnings,
			    "a range of --time matches no sample; they lie from %" PRIu64
			    ".%06" PRIu64 " to %" PRIu64 ".%06" PRIu64,
			    all.first / NS_PER_SECOND, all.first % NS_PER_SECOND / 1000,
			    all.last / NS_PER_SECOND, all.last % NS_PER_SECOND / 1000);
}

static struct error *warn_about_patterns(const struct stack_filter *filter, uint64_t matched,
					 const struct known_names *names, struct warnings *warnings)
{
	static const char *const options[PATTERN_ROLE_COUNT] = {
		[PATTERN_FOCUS] = "--focus",	     [PATTERN_IGNORE] = "--ignore",
		[PATTERN_HIDE] = "--hide",	     [PATTERN_SHOW] = "--show",
		[PATTERN_SHOW_FROM] = "--show-from", [PATTERN_PRUNE_FROM] = "--prune-from",
	};
	struct error *err = NULL;

	for (enum pattern_role role = 0; role < PATTERN_ROLE_COUNT; role++) {
		for (uint64_t rest = filter->roles[role] & ~matched; !err && rest; rest &= rest - 1)
			err = warn_about_pattern(options[role],
						 filter->patterns.data[__builtin_ctzll(rest)],
						 names, warnings);
	}
	return err;
}

struct error *warn_about_unmatched(const struct filter *filter, const struct filter_usage *usage,
				   const struct known_names *names, struct warnings *warnings)
{
	size_t earlier = warnings->list.len;

	if (!usage->has_samples)
		return NULL;

	struct error *err = warn_about_names("--comms", &filter->comms, usage->comms,
					     &usage->seen_comms, warnings);
	if (!err)
		err = warn_about_ids("--pid", &filter->pids, usage->pids, warnings);
	if (!err)
		err = warn_about_ids("--tid", &filter->tids, usage->tids, warnings);
	if (!err)
		err = warn_about_ids("--cpu", &filter->cpus, usage->cpus, warnings);
	if (!err)
		err = warn_about_times(filter, usage, warnings);
	/* The rest have seen only what those have let through. */
	if (err || (warnings->list.len > earlier && !names->functions.count))
		return err;
	err = warn_about_names("--dsos", &filter->dsos, usage->dsos, &names->images, warnings);
	if (!err)
		err = warn_about_names("--symbols", &filter->symbols, usage->symbols,
				       &names->functions, warnings);
	return err ? err : warn_about_patterns(&filter->stacks, usage->patterns, names, warnings);
}
