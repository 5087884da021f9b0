/* The search for a program, a library or a kernel module's file. */
#include "locate/search.h"

#define DELETED " (deleted)"

struct code_search {
	struct search search;
	const struct wanted *wanted;
	bool takes_debug_files;
};

static bool accepts_code(struct search *search, const struct candidate *candidate)
{
	struct code_search *code = container_of(search, struct code_search, search);

	if (candidate->image->is_debug_only && !code->takes_debug_files)
		return search_reject(search, candidate->path, VERDICT_ABSENT,
				     "it is a debug file, without the code");
	if (!candidate->is_at_recorded_path)
		return true;
	if (!search->build_id.size)
		return is_unchanged_since_recording(search, code->wanted, candidate);
	if (!replaced_the_recorded_file(&search->binary->locator->recording, code->wanted,
					candidate))
		return true;
	search->wrong_id = search->build_id;
	search->build_id = (struct build_id){ 0 };
	return search_reject(search, candidate->path, VERDICT_REFUSED, TOOK_ITS_PLACE);
}

static void search_by_path(struct search *search, const char *path)
{
	search_recorded(search, "%s", path);
	if (search->build_id.size)
		return;
	vec_for_each(directory, &search->binary->locator->options->debug_dirs)
		search_under(search, *directory, "%s", path);
	search_listing_by_name(search, path_base(path), true);
}

struct error *locate_file(const struct wanted *wanted, struct binary *binary)
{
	struct code_search code = { { .binary = binary,
				      .role = ROLE_CODE,
				      .build_id = wanted->build_id,
				      .accepts = accepts_code },
				    wanted,
				    true };
	struct search *search = &code.search;
	const char *path = wanted->path;

	if (ends_with(path, DELETED))
		path = arena_strndup(&binary->arena, path, strlen(path) - strlen(DELETED));
	if (!path)
		return error_no_memory();
	binary->recorded_path = path;

	search_bundle(search, "");
	code.takes_debug_files = false;
	search_by_path(search, path);
	search_archives(search, "elf");
	search_build_id_trees(search, "");
	search_cache(search, "elf");
	search_listing_by_id(search);
	search_debuginfod(search, DOWNLOAD_EXECUTABLE);

	/* A debug file alone has names, though it lacks .eh_frame. */
	code.takes_debug_files = true;
	search_archives(search, "debug");
	search_build_id_trees(search, ".debug");
	search_cache(search, "debug");
	search_listing_by_id(search);
	search_by_path(search, path);
	search_debuginfod(search, DOWNLOAD_DEBUG_FILE);
	if (wanted->kind == CODE_FILE)
		search_embedded(search);
	return search_end(search, &binary->code);
}
