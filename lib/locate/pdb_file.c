/* The search for the PDB of a PE image. Windows ignores letter case, so its users do too. */
#include <dirent.h>
#include <inttypes.h>
#include <strings.h>

#include "format/pe/pdb.h"
#include "format/pe/pe.h"
#include "locate/paths.h"
#include "locate/search.h"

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

/* A symbol store can be huge, so it is asked directly before anything is listed. */
static void search_symbol_stores(struct search *search, const char *name, uint32_t age)
{
	char guid[BUILD_ID_HEX_SIZE];

	for (char *digit = build_id_hex(&search->build_id, guid); *digit; digit++)
		*digit = (char)(*digit >= 'a' ? *digit - 'a' + 'A' : *digit);
	vec_for_each(directory, &search->lookup->locator->options->debug_dirs) {
		search_at(search, "%s/%s/%s%" PRIX32 "/%s", *directory, name, guid, age, name);
		search_at(search, "%s/%s", *directory, name);
	}
}

void search_pdb(struct search *search)
{
	const struct pe_layout *layout = pe_layout_of(search->lookup->code.image);
	bool (*accepts)(struct search *, const struct candidate *) = search->accepts;

	if (!layout || !layout->pdb_path || !search->build_id.size)
		return;

	const char *name = source_base_name(layout->pdb_path);
	search->accepts = accepts_pdb;
	search_beside_image(search, name);
	search_symbol_stores(search, name, layout->pdb_age);
	search_listing_by_id(search);
	search->accepts = accepts;
}
