/*
 * The search for the debug information of a PE image by its
 * keys. Windows ignores letter case, so its users do too.
 */
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "format/pe/pdb.h"
#include "format/pe/pe.h"
#include "locate/paths.h"
#include "locate/symbol_store.h"

static bool accepts_pdb(struct search *search, const struct candidate *candidate)
{
	uint32_t age = pe_layout_of(search->lookup->code.image)->pdb_age;

	return pdb_has_age(candidate->image, age) ||
	       search_reject(search, candidate->path, VERDICT_REFUSED,
			     "it is no PDB of age %" PRIu32, age);
}

static void search_beside_image(struct search *search, const char *name)
{
	const char *image = search->lookup->code.path;
	const char *directory =
		arena_printf(&search->lookup->log.arena, "%.*s.", directory_length(image), image);
	struct dirent **entries = NULL;

	search_fail(search, error_unless_allocated(directory));
	search_at(search, "%.*s%s", directory_length(image), image, name);
	for (int i = 0,
		 count = search_is_over(search) ? 0 : scandir(directory, &entries, NULL, alphasort);
	     i < count; i++) {
		if (strcasecmp(entries[i]->d_name, name) == 0)
			search_at(search, "%.*s%s", directory_length(image), image,
				  entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

static bool is_whole_pdb(const struct search *search, const struct image *image)
{
	return pdb_has_age(image, pe_layout_of(search->lookup->code.image)->pdb_age) &&
	       build_id_matches(&image->build_id, &search->build_id) && as_pdb(image)->msf.is_whole;
}

static struct stored_file stored_pdb(const struct search *search, const struct pe_layout *layout)
{
	struct stored_file file = { source_base_name(layout->pdb_path), "", is_whole_pdb, NULL };
	char guid[BUILD_ID_HEX_SIZE];

	for (char *digit = build_id_hex(&search->build_id, guid); *digit; digit++)
		*digit = (char)(*digit >= 'a' ? *digit - 'a' + 'A' : *digit);
	snprintf(file.key, sizeof(file.key), "%.32s%" PRIX32, guid, layout->pdb_age);
	return file;
}

void search_pdb(struct search *search)
{
	const struct pe_layout *layout = pe_layout_of(search->lookup->code.image);
	bool (*accepts)(struct search *, const struct candidate *) = search->accepts;

	if (!layout || !layout->pdb_path || !search->build_id.size)
		return;

	struct stored_file file = stored_pdb(search, layout);
	search->accepts = accepts_pdb;
	search_beside_image(search, file.name);
	/* A symbol store can be huge, so it is asked directly before anything is listed. */
	vec_for_each(directory, &search->lookup->locator->options->debug_dirs) {
		search_store_folder(search, *directory, &file);
		search_at(search, "%s/%s", *directory, file.name);
	}
	search_listing_by_id(search);
	search_symbol_stores(search, &file);
	search->accepts = accepts;
}

/* Reproducible builds all have one time stamp, so only their code tells them apart. */
static bool has_same_code(const struct pe_layout *own, const struct pe_layout *other)
{
	for (size_t i = 0; i < own->sections.len; i++) {
		const struct pe_section *a = &own->sections.data[i],
					*b = i < other->sections.len ? &other->sections.data[i]
								     : NULL;

		if (a->is_code && (!b || a->address != b->address || a->size != b->size ||
				   (b->bytes.size ? a->bytes.size != b->bytes.size ||
							    memcmp(a->bytes.data, b->bytes.data,
								   a->bytes.size) != 0
						  : !own->time_stamp)))
			return false;
	}
	return true;
}

static bool is_twin(const struct search *search, const struct image *image)
{
	const struct pe_layout *own = pe_layout_of(search->lookup->code.image),
			       *other = pe_layout_of(image);

	return other && (other->time_stamp == own->time_stamp || image->is_debug_only) &&
	       has_same_code(own, other);
}

static bool accepts_twin(struct search *search, const struct candidate *candidate)
{
	const struct image *image = candidate->image;

	if (!is_twin(search, image))
		return search_reject(search, candidate->path, VERDICT_REFUSED,
				     "it is another build");
	return has_source_info(image) ||
	       image->has_all_symbols > search->lookup->code.image->has_all_symbols ||
	       search_reject(search, candidate->path, VERDICT_ABSENT,
			     "it has no more debug information");
}

void search_pe_by_key(struct search *search)
{
	const struct pe_layout *layout = pe_layout_of(search->lookup->code.image);
	struct stored_file file = { path_base(search->lookup->recorded_path), "", is_twin, NULL };
	const struct search before = *search;

	if (!layout || layout->pdb_path)
		return;
	snprintf(file.key, sizeof(file.key), "%08" PRIX32 "%" PRIx64, layout->time_stamp,
		 layout->size);
	search->accepts = accepts_twin;
	search->build_id.size = 0;
	search_symbol_stores(search, &file);
	search->accepts = before.accepts;
	search->build_id = before.build_id;
}
