#include "replay/counter_map.h"

#include "capture/hybrid.h"

void counter_map_deinit(struct counter_map *map)
{
	vec_free(&map->counters);
}

static uint32_t index_for(struct counter_map *map, const struct mapped_counter *counter)
{
	for (size_t i = 0; counter->event && i < map->counters.len; i++) {
		if (map->counters.data[i].event == counter->event &&
		    map->counters.data[i].pmu != counter->pmu)
			return map->counters.data[i].index;
	}
	return map->count++;
}

bool counter_map_update(struct counter_map *map, const struct pipeline *pipeline,
			const struct profile *profile)
{
	const counter_list *counters = &pipeline_info(pipeline)->counters;

	while (map->counters.len < counters->len) {
		const struct counter *counter = counters->data[map->counters.len];
		struct mapped_counter mapped = { 0 };
		struct hybrid_name parts;

		if (split_hybrid_name(counter->name, &parts) &&
		    (!(mapped.pmu = intern(profile->strings, parts.pmu)) ||
		     !(mapped.event = intern(profile->strings, parts.event))))
			return false;
		if ((profile->kept & KEEP_HYBRID_COUNTERS) ||
		    !filter_accepts_counter(pipeline_filter(pipeline), counter))
			mapped.event = NULL;
		mapped.index = index_for(map, &mapped);
		if (!vec_push(&map->counters, mapped))
			return false;
	}
	return true;
}

bool counter_map_finish(struct counter_map *map, const struct pipeline *pipeline,
			struct profile_builder *builder)
{
	struct profile *profile = builder->profile;
	const char *weight = pipeline_options_of(pipeline)->details.weight;

	if (!counter_map_update(map, pipeline, profile))
		return false;
	vec_for_each(mapped, &map->counters) {
		const struct counter *recorded =
			pipeline_info(pipeline)->counters.data[mapped - map->counters.data];
		struct cost cost = pipeline_unfiltered_cost(pipeline, recorded);
		struct counter weighed = *recorded;

		if (weight && !(weighed.unit = intern(profile->strings, weight)))
			return false;
		weighed.counts_time &= !weight;
		if (mapped->index == profile->counters.len) {
			if (!profile_builder_add_counter(builder, &weighed, cost))
				return false;
			continue;
		}
		profile_builder_join_counter(builder, mapped->index, mapped->event, cost);
	}
	return true;
}
