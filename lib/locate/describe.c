/* From an address in a binary to its symbol, its inline frames and their lines. */
#include "locate/search.h"

static struct error *read_symbols(struct binary *binary, enum role role,
				  const struct found_file *file)
{
	return binary_note_error(binary, role, file->path,
				 file->image->ops->read_symbols(file->image, &binary->symtab));
}

static struct error *load_symtab(struct binary *binary)
{
	struct image *code = binary->code.image;
	struct error *err = read_symbols(binary, ROLE_CODE, &binary->code);

	if (!err && !code->has_all_symbols && binary->debug.image)
		err = read_symbols(binary, ROLE_DEBUG, &binary->debug);
	if (!err && code->ops->size_symbols)
		err = binary_note_error(binary, ROLE_CODE, binary->code.path,
					code->ops->size_symbols(code, &binary->symtab));
	if (err)
		return err;
	if (symtab_finish(&binary->symtab))
		binary->symbol_names =
			calloc(binary->symtab.symbols.len + 1, sizeof(*binary->symbol_names));
	return error_unless_allocated(binary->symbol_names);
}

static struct error *open_source_index(struct binary *binary, const struct naming *naming)
{
	const struct found_file *file =
		binary->code.image->has_source_info ? &binary->code : &binary->debug;

	if (!file->image || !file->image->has_source_info)
		return NULL;
	binary->source_path = file->path;
	binary->companions = (struct companions){ find_companion, miss_companion };
	return binary_note_error(binary, ROLE_DEBUG, file->path,
				 file->image->ops->open_source_index(file->image, naming,
								     &binary->companions,
								     &binary->source));
}

struct error *binary_prepare_names(struct binary *binary, const struct naming *naming)
{
	bool wants_source = naming->inlines || naming->lines;
	struct error *err = NULL;

	if (!binary->code.image)
		return NULL;
	if (binary->has_prepared_names)
		return error_unless_allocated(binary->symbol_names);
	binary->has_prepared_names = true;
	if (wants_source || !binary->code.image->has_all_symbols)
		err = binary_find_debug_file(binary);
	if (!err)
		err = load_symtab(binary);
	return err || !wants_source ? err : open_source_index(binary, naming);
}

/* NULL if memory ran out. */
static const char *name_of_symbol(struct binary *binary, const struct naming *naming,
				  const struct symbol *symbol)
{
	const char **name = &binary->symbol_names[symbol - binary->symtab.symbols.data];

	if (!*name)
		*name = symbol->is_verbatim
				? intern(naming->strings, symbol->name)
				: display_name(naming, symbol->name, symbol->is_plt ? "@plt" : "");
	return *name;
}

/* The outermost frame goes by its symbol, so that it has one name with and without inline frames.
 */
static struct error *find_frames(struct binary *binary, const struct naming *naming,
				 uint64_t address, const struct symbol *symbol)
{
	source_stack *frames = &binary->scratch;
	struct error *err = NULL;

	frames->len = 0;
	if (binary->source && !(symbol && symbol->is_plt))
		err = binary_note_error(binary, ROLE_DEBUG, binary->source_path,
					binary->source->look_up(binary->source, address,
								!symbol && naming->inlines,
								frames));
	if (err || !vec_extend_zeroed(frames, 1))
		return err ? err : error_no_memory();
	if (symbol)
		vec_last(frames)->function = name_of_symbol(binary, naming, symbol);
	return error_unless_allocated(!symbol || vec_last(frames)->function);
}

struct error *binary_describe(struct binary *binary, const struct naming *naming, uint64_t address,
			      const struct description **ret)
{
	struct error *err = binary_prepare_names(binary, naming);
	const struct symbol *symbol = err ? NULL : symtab_find(&binary->symtab, address);

	if (!err)
		err = find_frames(binary, naming, address, symbol);
	if (err)
		return err;

	size_t size = binary->scratch.len * sizeof(struct source_frame);
	struct description *description = arena_alloc(&binary->arena, sizeof(*description) + size);
	if (!description)
		return error_no_memory();
	*description = (struct description){
		.has_address = !binary->code.image->is_generated,
		.count = (uint32_t)binary->scratch.len,
		.address = address,
		.symbol_offset = symbol ? address - symbol->start : 0,
	};
	memcpy(description->frames, binary->scratch.data, size);
	*ret = description;
	return NULL;
}
