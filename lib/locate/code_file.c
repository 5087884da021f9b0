/* The search for a program, a library or a kernel module's file. */
#include "locate/host.h"
#include "locate/process.h"
#include "locate/symbol_store.h"

struct code_search {
	struct search search;
	bool takes_debug_files;
};

static bool accepts_code(struct search *search, const struct candidate *candidate)
{
	const struct image *image = candidate->image;
	uint64_t address;

	if (image->is_symbol_file)
		return search_reject(search, candidate->path, VERDICT_ABSENT,
				     "it is a symbol file, without the code");
	if (image->is_relocatable && !image->ops->address_of(image, 0, &address))
		return search_reject(search, candidate->path, VERDICT_REFUSED,
				     "only the kernel knows where it put the code of this module");
	return !image->is_debug_only ||
	       container_of(search, struct code_search, search)->takes_debug_files ||
	       search_reject(search, candidate->path, VERDICT_ABSENT,
			     "it is a debug file, without the code");
}

static void search_by_path(struct search *search, const char *path)
{
	search_recorded(search, "%s", path);
	if (search->build_id.size)
		return;
	vec_for_each(directory, &search->lookup->locator->options->debug_dirs)
		search_under(search, *directory, "%s", path);
	search_listing_by_name(search,
			       starts_with(path, MEMFD_PREFIX)
				       ? path_base(path + strlen(MEMFD_PREFIX))
				       : path_base(path),
			       true);
}

static void search_everywhere(struct code_search *code, const char *path)
{
	struct search *search = &code->search;
	const struct mapped_range *range = &search->lookup->identity->range;

	code->takes_debug_files = true;
	search_bundle(search, "");
	code->takes_debug_files = false;
	if (ends_with(search->lookup->identity->path, DELETED_SUFFIX))
		search_mapped_file(search);
	search_by_path(search, path);
	search_archives(search, "elf");
	search_build_id_trees(search, "");
	search_cache(search, "elf");
	search_listing_by_id(search);
	search_stores_by_size(search, path_base(path),
			      range->reserved_is_exact ? range->reserved_size : 0);
	search_debuginfod(search, DOWNLOAD_EXECUTABLE);

	/* A debug file alone has names, though it lacks .eh_frame. */
	code->takes_debug_files = true;
	search_archives(search, "debug");
	search_build_id_trees(search, ".debug");
	search_cache(search, "debug");
	search_listing_by_id(search);
	search_by_path(search, path);
	search_debuginfod(search, DOWNLOAD_DEBUG_FILE);
	if (search->lookup->identity->kind == CODE_FILE)
		search_embedded(search);
}

/* Many machines have one name, so that alone does not tell. */
static bool ran_here(const struct search *search)
{
	struct locator *locator = search->lookup->locator;

	if (search->found.member || locator->recording.bundle)
		return false;
	return search->is_recorded_inode || locator_clock(locator).host.made_recording ||
	       (search->provenance == FROM_RECORDED_PATH &&
		host_has_name(locator->recording.hostname));
}

struct error *locate_file(struct lookup *lookup)
{
	const struct code_identity *identity = lookup->identity;
	struct code_search code = { .search = { .lookup = lookup,
						.role = ROLE_CODE,
						.mapped_offset = identity->range.file_offset,
						.accepts = accepts_code } };
	const char *path = path_before_deletion(identity->path, &lookup->log.arena);

	if (!path)
		return error_no_memory();
	lookup->recorded_path = path;

	struct error *err = check_recorded_id(lookup);
	if (err)
		return err;
	code.search.wrong_id = lookup->has_wrong_id ? identity->build_id : identity->later_id;
	if (!lookup->has_wrong_id)
		code.search.build_id = identity->build_id;
	search_everywhere(&code, path);
	lookup->slide = code.search.shift;
	lookup->is_local = ran_here(&code.search);
	return search_end(&code.search, &lookup->code);
}
