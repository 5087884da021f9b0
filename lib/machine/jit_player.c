#include "machine/jit_player.h"

#include <fnmatch.h>

bool is_jitdump_path(const char *path)
{
	return ends_with(path, ".dump") && fnmatch("jit-[0-9]*.dump", path_base(path), 0) == 0;
}

void jit_player_deinit(struct jit_player *player)
{
	vec_free(&player->tracks);
	player->has_more = false;
}

bool jit_player_has(const struct jit_player *player, const char *path)
{
	vec_for_each(track, &player->tracks) {
		if (equals(track->dso->identity.jitdump_path, path))
			return true;
	}
	return false;
}

bool jit_player_add(struct jit_player *player, struct dso *dso)
{
	player->has_more = true;
	return vec_push(&player->tracks, (struct jit_track){ .dso = dso });
}

static struct mapping mapping_of(const struct jit_track *track, const struct jit_load *load)
{
	return (struct mapping){ load->start, add_saturating(load->start, load->size), load->offset,
				 .dso = track->dso };
}

static bool map_unambiguous(struct jit_track *track, struct space **space, uint64_t *copied)
{
	VEC(struct mapping) mappings = { 0 };
	uint64_t reach = 0;
	bool allocated = true;

	vec_for_each(load, &track->timeline->loads)
		allocated = allocated && vec_push(&mappings, mapping_of(track, load));
	allocated = allocated && vec_sort_by_key(&mappings);
	for (size_t i = 0; allocated && i < mappings.len; i++) {
		struct mapping mapping = mappings.data[i];

		if (mapping.start < reach ||
		    (i + 1 < mappings.len && mappings.data[i + 1].start < mapping.end))
			track->dso->lacks_times = true;
		else
			allocated = space_map(space, mapping, copied);
		reach = max_u64(reach, mapping.end);
	}
	vec_free(&mappings);
	return allocated;
}

static bool map_until(struct jit_track *track, struct jit_moment now, struct space **space,
		      uint64_t *copied)
{
	const struct jit_timeline *timeline = track->timeline;

	for (; track->next < timeline->loads.len; track->next++) {
		const struct jit_load *load = &timeline->loads.data[track->next];

		if ((timeline->is_timed_by_tsc ? time_from_tsc(now.setup, load->time)
					       : load->time) > now.time)
			break;
		if (!space_map(space, mapping_of(track, load), copied))
			return false;
	}
	track->is_finished = track->next == timeline->loads.len;
	return true;
}

static bool shares_clock(const struct jit_timeline *timeline, struct jit_moment now)
{
	return timeline->is_timed_by_tsc ? !now.is_monotonic && now.setup->time_multiplier
					 : now.is_monotonic;
}

static struct error *play(struct jit_track *track, struct jit_moment now, struct space **space,
			  uint64_t *copied)
{
	const struct image *image;
	struct error *err = track->timeline ? NULL : dso_image(track->dso, &image);

	if (!err && !track->timeline && image)
		track->timeline = jitdump_timeline(image);
	track->is_finished = true;
	if (err || !track->timeline)
		return err;
	return error_unless_allocated(shares_clock(track->timeline, now)
					      ? map_until(track, now, space, copied)
					      : map_unambiguous(track, space, copied));
}

struct error *jit_player_advance(struct jit_player *player, struct jit_moment now,
				 struct space **space, uint64_t *copied)
{
	player->has_more = false;
	vec_for_each(track, &player->tracks) {
		struct error *err = track->is_finished ? NULL : play(track, now, space, copied);

		if (err)
			return err;
		player->has_more |= !track->is_finished;
	}
	return NULL;
}
