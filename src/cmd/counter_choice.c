#include "cmd/counter_choice.h"

struct error *choose_counter(const struct profile *profile, const char *doing,
			     struct warnings *warnings, const struct counter **ret)
{
	size_t candidates = 0;

	*ret = profile->counters.data[0];
	vec_for_each(counter, &profile->counters) {
		if (profile->totals.data[(*counter)->index].samples && !candidates++)
			*ret = *counter;
	}
	if (candidates == 1)
		return NULL;
	if (!candidates)
		return warnings_add(warnings, "there are no samples");
	return warnings_add(warnings,
			    "%s %s, the first of %zu events with samples; --event chooses another",
			    doing, (*ret)->name, candidates);
}

double unnamed_percent(const struct profile *profile)
{
	struct quality quality = profile_quality(profile);

	return percent_of(quality.samples - quality.named, quality.samples);
}

struct error *warn_about_unnamed(const struct profile *profile, const char *path,
				 struct warnings *warnings)
{
	double percent = unnamed_percent(profile);

	return percent > MUCH_UNNAMED
		       ? warnings_add(warnings, "%s: %.0f%% of its samples have no name%s", path,
				      percent,
				      profile->has_imports ? "" : "; perfsym doctor says why")
		       : NULL;
}
