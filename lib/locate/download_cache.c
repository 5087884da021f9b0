#include "locate/download_cache.h"

#include <ctype.h>
#include <fts.h>
#include <time.h>
#include <unistd.h>

#include "base/build_id.h"
#include "base/file.h"

#define DEFAULT_MAX_UNUSED_AGE (INT64_C(7) * 24 * 3600)

static const char *variable(const char *name)
{
	const char *value = getenv(name);

	return value && *value ? value : NULL;
}

void append_user_cache(struct text *path, const char *name)
{
	const char *home = variable("HOME"), *caches = variable("XDG_CACHE_HOME");

	if (caches || home)
		text_printf(path, "%s%s/%s", caches ? caches : home, caches ? "" : "/.cache", name);
}

void append_download_cache(struct text *path)
{
	const char *home = variable("HOME");

	if (variable("DEBUGINFOD_CACHE_PATH")) {
		text_puts(path, variable("DEBUGINFOD_CACHE_PATH"));
		return;
	}
	if (home)
		text_printf(path, "%s/.debuginfod_client_cache", home);
	if (home && text_string(path) && access(path->data, F_OK) == 0)
		return;
	text_clear(path);
	append_user_cache(path, "debuginfod_client");
}

static int64_t max_unused_age(const char *cache)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	CLEANUP(text_deinit) struct text setting = { 0 };

	text_printf(&path, "%s/max_unused_age_s", cache);
	if (text_string(&path))
		error_free(file_read_path(path.data, KIB, &setting));
	return setting.len && text_string(&setting) && isdigit((uint8_t)setting.data[0])
		       ? strtoll(setting.data, NULL, 10)
		       : DEFAULT_MAX_UNUSED_AGE;
}

/* The cache may be any folder that the user has named, so only what a client writes is touched. */
static bool is_download(const FTSENT *file)
{
	const FTSENT *folder = file->fts_parent;

	return file->fts_info == FTS_F && file->fts_level == 2 &&
	       build_id_from_hex(folder->fts_name, folder->fts_namelen).size >= sizeof(uint64_t) &&
	       (starts_with(file->fts_name, "debuginfo") ||
		starts_with(file->fts_name, "executable") || starts_with(file->fts_name, "source"));
}

void prune_download_cache(const char *cache)
{
	char *roots[] = { strdup(cache), NULL };
	FTS *walk =
		roots[0] ? fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL) : NULL;
	int64_t oldest = (int64_t)time(NULL) - max_unused_age(cache);

	for (FTSENT *entry; walk && (entry = fts_read(walk));) {
		if (entry->fts_info == FTS_D && entry->fts_level == 2)
			fts_set(walk, entry, FTS_SKIP);
		if (is_download(entry) && entry->fts_statp->st_atime < oldest &&
		    entry->fts_statp->st_ctime < oldest)
			unlink(entry->fts_path);
	}
	if (walk)
		fts_close(walk);
	free(roots[0]);
}
