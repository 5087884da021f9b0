/* The search for the files that debug information refers to: dwz's shared file, .dwo and .dwp. */
#include "locate/paths.h"
#include "locate/search.h"

struct companion_search {
	struct search search;
	const struct companion *wanted;
};

static bool accepts_companion(struct search *search, const struct candidate *candidate)
{
	const struct companion *wanted =
		container_of(search, struct companion_search, search)->wanted;
	bool is_right = true;
	struct error *err =
		wanted->check ? wanted->check(wanted, candidate->image, &is_right) : NULL;

	if (err) {
		search_note_error(search, candidate->path, err);
		return false;
	}
	return is_right ||
	       search_reject(search, candidate->path, VERDICT_REFUSED, "it is from another build");
}

static void search_by_name(struct search *search, const struct companion *wanted)
{
	const char *referrer = lookup_referrer(search->lookup), *name = wanted->name;
	char *real = realpath(referrer, NULL); /* a relative name starts from where a link leads */

	if (name[0] == '/')
		search_recorded(search, "%s", name);
	else if (wanted->directory)
		search_recorded(search, "%s/%s", wanted->directory, name);
	if (name[0] != '/' && real)
		search_at(search, "%.*s%s", directory_length(real), real, name);
	search_at(search, "%.*s%s", directory_length(referrer), referrer, path_base(name));
	search_recorded(search, "%.*s%s", directory_length(search->lookup->recorded_path),
			search->lookup->recorded_path, name[0] == '/' ? path_base(name) : name);
	search_listing_by_name(search, path_base(name), false);
	free(real);
}

static void search_package(struct search *search)
{
	struct lookup *lookup = search->lookup;
	const char *name =
		arena_printf(&lookup->log.arena, "%s.dwp", path_base(lookup->recorded_path));

	search_fail(search, error_unless_allocated(name));
	search_at(search, "%s.dwp", lookup->code.path);
	search_at(search, "%s.dwp", lookup_referrer(lookup));
	search_recorded(search, "%s.dwp", lookup->recorded_path);
	search_listing_by_name(search, name, false);
}

/* The shared file may have been found by its build id, under any name. */
static const char *suffix_in_bundle(const struct companion *wanted)
{
	if (wanted->kind == COMPANION_SPLIT)
		return path_base(wanted->name);
	return wanted->kind == COMPANION_PACKAGE ? ".dwp" : "";
}

struct error *find_companion(struct companions *companions, const struct companion *wanted,
			     struct image **ret)
{
	struct binary *binary = container_of(companions, struct binary, companions);
	struct companion_search companion = { { .lookup = binary->user,
						.role = ROLE_COMPANION,
						.build_id = wanted->build_id,
						.accepts = accepts_companion },
					      wanted };
	struct search *search = &companion.search;

	*ret = NULL;
	if (!vec_reserve(&binary->companion_files, 1))
		return error_no_memory();
	search_bundle(search, suffix_in_bundle(wanted));
	if (wanted->kind == COMPANION_PACKAGE)
		search_package(search);
	else
		search_by_name(search, wanted);
	search_build_id_trees(search, ".debug");
	search_listing_by_id(search);
	search_debuginfod(search, DOWNLOAD_DEBUG_FILE);
	*ret = search->found.image;
	return search_end(search, &binary->companion_files.data[binary->companion_files.len++]);
}

struct error *miss_companion(struct companions *companions, const char *what)
{
	return attempt_log_add(&container_of(companions, struct binary, companions)->log,
			       (struct attempt){ what, ROLE_COMPANION, VERDICT_LACKING,
						 "inline frames are missing without it" });
}
