#include "machine/jit_player.h"

#include <fnmatch.h>

bool is_jitdump_path(const char *path)
{
	return ends_with(path, ".dump") && fnmatch("jit-[0-9]*.dump", path_base(path), 0) == 0;
}

static struct mapping mapping_of(const struct jit_player *player, const struct jit_load *load)
{
	return (struct mapping){ load->start, add_saturating(load->start, load->size), load->offset,
				 player->dso };
}

static bool map_unambiguous(struct jit_player *player, struct space **space, uint64_t *copied)
{
	VEC(struct mapping) mappings = { 0 };
	uint64_t reach = 0;
	bool allocated = true;

	vec_for_each(load, &player->timeline->loads)
		allocated = allocated && vec_push(&mappings, mapping_of(player, load));
	allocated = allocated && vec_sort_by_key(&mappings);
	for (size_t i = 0; allocated && i < mappings.len; i++) {
		struct mapping mapping = mappings.data[i];

		if (mapping.start < reach ||
		    (i + 1 < mappings.len && mappings.data[i + 1].start < mapping.end))
			player->dso->lacks_times = true;
		else
			allocated = space_map(space, mapping, copied);
		reach = max_u64(reach, mapping.end);
	}
	vec_free(&mappings);
	return allocated;
}

static bool map_until(struct jit_player *player, uint64_t time, struct space **space,
		      uint64_t *copied)
{
	const struct jit_load *loads = player->timeline->loads.data;

	for (; player->next < player->timeline->loads.len && loads[player->next].time <= time;
	     player->next++) {
		if (!space_map(space, mapping_of(player, &loads[player->next]), copied))
			return false;
	}
	player->is_finished = player->next == player->timeline->loads.len;
	return true;
}

struct error *jit_player_advance(struct jit_player *player, uint64_t time, bool is_monotonic,
				 struct space **space, uint64_t *copied)
{
	const struct image *image;
	struct error *err = player->timeline ? NULL : dso_image(player->dso, &image);

	if (!err && !player->timeline && image)
		player->timeline = jitdump_timeline(image);
	player->is_finished = true;
	if (err || !player->timeline)
		return err;
	if (is_monotonic && player->timeline->has_times)
		return error_unless_allocated(map_until(player, time, space, copied));
	return error_unless_allocated(map_unambiguous(player, space, copied));
}
