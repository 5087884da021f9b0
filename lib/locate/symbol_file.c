/* The search for the Breakpad symbol file of a binary. Stores have it as NAME/ID/NAME.sym. */
#include "format/breakpad/breakpad.h"
#include "format/pe/pe.h"
#include "locate/symbol_store.h"

#define GUID_SIZE 16

static bool is_its_symbol_file(const struct search *search, const struct image *image)
{
	return breakpad_describes(image, search->lookup->code.image);
}

static bool accepts_symbol_file(struct search *search, const struct candidate *candidate)
{
	return is_its_symbol_file(search, candidate->image) ||
	       search_reject(search, candidate->path, VERDICT_REFUSED,
			     "it is no symbol file with the id of this build");
}

/* Most have only the start of the build id. One that has only the name is tried, to be refused. */
static void search_listing(struct search *search, const char *name)
{
	struct locator *locator = search->lookup->locator;
	const struct build_id *id = &search->lookup->code.image->build_id;

	search_fail(search, make_listing(locator));
	vec_for_each(file, &locator->listing) {
		if ((file->is_symbol_file && !memcmp(file->build_id.bytes, id->bytes, GUID_SIZE)) ||
		    !compare_strings(path_base(file->path), name))
			search_at(search, "%s", file->path);
	}
}

/* Windows code goes by the name of its PDB, whose suffix gives way to that of the symbol file. */
static struct stored_file stored_as(struct search *search, const char *name, bool is_pdb)
{
	const char *suffix = is_pdb ? strrchr(name, '.') : NULL;
	struct stored_file file = {
		.name = name,
		.is_it = is_its_symbol_file,
		.leaf = arena_printf(&search->lookup->log.arena, "%.*s.sym",
				     (int)(suffix ? (size_t)(suffix - name) : strlen(name)), name),
	};

	search_fail(search, error_unless_allocated(file.leaf));
	breakpad_id_of(search->lookup->code.image, file.key);
	return file;
}

/* Some tools name a library by its soname, which usually is libx.so.1 for libx.so.1.2.3. */
static const char *likely_soname(struct search *search, const char *name)
{
	const char *version = strstr(name, ".so."),
		   *minor = version ? strchr(version + 4, '.') : NULL;

	return minor ? arena_strndup(&search->lookup->log.arena, name, (size_t)(minor - name))
		     : NULL;
}

void search_symbol_file(struct search *search)
{
	const struct lookup *lookup = search->lookup;
	const struct locate_options *options = lookup->locator->options;
	const struct pe_layout *layout = pe_layout_of(lookup->code.image);
	bool has_pdb = layout && layout->pdb_path;
	const char *name =
		has_pdb ? source_base_name(layout->pdb_path) : path_base(lookup->recorded_path);
	const char *names[] = { name, likely_soname(search, name) };
	const struct search before = *search;

	if (search_is_over(search) || !lookup->code.image->build_id.size)
		return;
	search->accepts = accepts_symbol_file;
	search->build_id.size = 0;
	search_listing(search, stored_as(search, name, has_pdb).leaf);
	/* _NT_SYMBOL_PATH is set for Windows code, and its servers need not hear of any other. */
	for (size_t i = 0;
	     (layout || options->has_symbol_server) && i < ARRAY_SIZE(names) && names[i]; i++) {
		struct stored_file file = stored_as(search, names[i], has_pdb);

		if (!search_is_over(search))
			search_symbol_stores(search, &file);
	}
	search->accepts = before.accepts;
	search->build_id = before.build_id;
}
