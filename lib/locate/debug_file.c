/* The search for the separate debug file of a binary. */
#include <zlib.h>

#include "base/file.h"
#include "format/pe/pe.h"
#include "locate/paths.h"
#include "locate/search.h"

struct debug_search {
	struct search search;
	bool has_checksum; /* while it follows the debuglink */
	uint32_t checksum;
	struct candidate second_best; /* the first with symbols but no more; only where it is */
	bool takes_second_best;
};

struct crc_sink {
	struct sink sink;
	uint32_t value;
};

static struct error *add_to_checksum(struct sink *sink, struct span bytes)
{
	struct crc_sink *checksum = container_of(sink, struct crc_sink, sink);

	checksum->value = (uint32_t)crc32_z(checksum->value, bytes.data, bytes.size);
	return NULL;
}

static bool has_right_checksum(struct debug_search *debug, const struct candidate *candidate)
{
	struct search *search = &debug->search;
	struct crc_sink checksum = { .sink.write = add_to_checksum };
	struct error *err =
		sink_copy(&checksum.sink, file_whole(candidate->fd, &candidate->status));

	if (err) {
		search_note_error(search, candidate->path, err);
		return false;
	}
	return checksum.value == debug->checksum ||
	       search_reject(search, candidate->path, VERDICT_REFUSED,
			     "its CRC is not the one in .gnu_debuglink");
}

static bool accepts_debug_file(struct search *search, const struct candidate *candidate)
{
	struct debug_search *debug = container_of(search, struct debug_search, search);
	const struct image *code = search->lookup->code.image, *image = candidate->image;

	if (image->ops != code->ops)
		return search_reject(search, candidate->path, VERDICT_ABSENT,
				     "it is of another format");
	if (has_source_info(image) <= has_source_info(code) &&
	    image->has_all_symbols <= code->has_all_symbols)
		return search_reject(search, candidate->path, VERDICT_ABSENT,
				     "it has no more debug information");
	if (debug->has_checksum && !has_right_checksum(debug, candidate))
		return false;
	if (has_source_info(image) || has_source_info(code) || debug->takes_second_best)
		return true;
	if (!debug->second_best.path)
		debug->second_best =
			(struct candidate){ .path = arena_strdup(&search->lookup->log.arena,
								 candidate->path),
					    .member = candidate->member };
	return false;
}

static void search_beside(struct search *search, const char *path, const char *name)
{
	search_at(search, "%.*s%s", directory_length(path), path, name);
	search_at(search, "%.*s.debug/%s", directory_length(path), path, name);
}

static void search_by_link_name(struct search *search, const char *name)
{
	const char *found = search->lookup->code.path, *recorded = search->lookup->recorded_path;
	char *real = realpath(found, NULL);

	search_beside(search, found, name);
	if (real && !equals(real, found))
		search_beside(search, real, name);
	if (recorded[0] != '/' && real)
		recorded = real;

	int length = directory_length(recorded);
	search_recorded(search, "%.*s%s", length, recorded, name);
	search_recorded(search, "%.*s.debug/%s", length, recorded, name);
	search_under(search, search_root(search), SYSTEM_DEBUG_DIR "%.*s%s", length, recorded,
		     name);
	search_at(search, SYSTEM_DEBUG_DIR "%.*s%s", length, recorded, name);
	search_listing_by_name(search, path_base(name), false);
	free(real);
}

/* A name, padding to a multiple of four, and the CRC-32 of the debug file. */
static void follow_debuglink(struct debug_search *debug)
{
	struct search *search = &debug->search;
	const struct found_file *code = &search->lookup->code;
	struct span section = { 0 };

	if (search_is_over(search))
		return;
	search_fail(search,
		    attempt_log_add_error(&search->lookup->log, ROLE_CODE, code->path,
					  code->image->ops->read_section(
						  code->image, ".gnu_debuglink", &section)));

	struct cursor link = cursor_over(section, code->image->big_endian);
	const char *name = cursor_string(&link);
	cursor_skip(&link, -(strlen(name) + 1) & 3);
	debug->checksum = cursor_u32(&link);
	debug->has_checksum = true;
	/* The debug file of a PE does not keep its id. */
	if (pe_layout_of(code->image))
		search->build_id.size = 0;
	if (cursor_ok(&link) && *name)
		search_by_link_name(search, name);
	search->build_id = code->image->build_id;
	debug->has_checksum = false;
}

struct error *locate_debug_file(struct lookup *lookup)
{
	const struct image *code = lookup->code.image;

	if (!code->ops->read_section)
		return NULL;

	struct debug_search debug = { .search = { .lookup = lookup, .role = ROLE_DEBUG } };
	struct search *search = &debug.search;
	search_bundle(search, ""); /* It passed its checks when it was packed. */
	search->build_id = code->build_id;
	search->accepts = accepts_debug_file;
	search_pdb(search);
	if (has_source_info(code) && code->has_all_symbols)
		return search_end(search, &lookup->debug);
	search_archives(search, "debug");
	search_build_id_trees(search, ".debug");
	search_cache(search, "debug");
	follow_debuglink(&debug);
	search_archives(search, "elf");
	search_cache(search, "elf");
	search_listing_by_id(search);
	search_pe_by_key(search);
	search_debuginfod(search, DOWNLOAD_DEBUG_FILE);
	if (!has_source_info(code))
		search_symbol_file(search);
	debug.takes_second_best = true;
	if (debug.second_best.member)
		search_archives(search, path_base(debug.second_best.path));
	search->build_id.size = 0; /* It has passed its checks. */
	if (debug.second_best.path)
		search_at(search, "%s", debug.second_best.path);
	if (!code->has_all_symbols)
		search_embedded(search);
	return search_end(search, &lookup->debug);
}
