/* The places that are laid out by build id. */
#include "locate/search.h"

#define SPELLINGS 3

/* perf has stored short ids both as they are and padded with zeros. Returns how many there are. */
static size_t spell(const struct build_id *id, char spellings[static SPELLINGS][BUILD_ID_HEX_SIZE])
{
	struct build_id shortest = build_id_unpadded(id), padded = *id;
	size_t count = 0;

	padded.size = BUILD_ID_MAX;
	if (id->size)
		build_id_hex(id, spellings[count++]);
	if (id->size != shortest.size)
		build_id_hex(&shortest, spellings[count++]);
	if (id->size && id->size != padded.size)
		build_id_hex(&padded, spellings[count++]);
	return count;
}

void search_build_id_trees(struct search *search, const char *suffix)
{
	const struct locate_options *options = search->lookup->locator->options;
	char spellings[SPELLINGS][BUILD_ID_HEX_SIZE];

	for (size_t i = 0, count = spell(&search->build_id, spellings); i < count; i++) {
		const char *hex = spellings[i];

		vec_for_each(directory, &options->debug_dirs)
			search_at(search, "%s/.build-id/%.2s/%s%s", *directory, hex, hex + 2,
				  suffix);
		search_under(search, search_root(search), SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s%s",
			     hex, hex + 2, suffix);
		search_under(search, options->symfs, "/.build-id/%.2s/%s%s", hex, hex + 2, suffix);
		search_at(search, SYSTEM_DEBUG_DIR "/.build-id/%.2s/%s%s", hex, hex + 2, suffix);
	}
}

void append_cache_path(struct text *path, const char *cache, const struct build_id *id,
		       const char *name)
{
	char spellings[SPELLINGS][BUILD_ID_HEX_SIZE];
	size_t start = path->len;

	for (size_t i = spell(id, spellings); i--;) {
		struct stat status;

		path->len = start;
		text_printf(path, "%s/.build-id/%.2s/%s", cache, spellings[i], spellings[i] + 2);
		if (!text_string(path) || stat(path->data, &status) != 0)
			continue;
		/* Before perf 4.8, the entry was the file itself. */
		if (!S_ISDIR(status.st_mode))
			return;
		break;
	}
	text_printf(path, "/%s", name);
}

void search_cache(struct search *search, const char *name)
{
	const char *cache = search->lookup->locator->cache;
	struct text path = { 0 };

	if (search_is_over(search) || !cache || !search->build_id.size)
		return;
	append_cache_path(&path, cache, &search->build_id, name);
	if (text_string(&path))
		search_at(search, "%s", path.data);
	else
		search_fail(search, error_no_memory());
	text_deinit(&path);
}
