/* From an address in a binary to its symbol, its inline frames and their lines. */
#include "image/demangle.h"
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

	if (!err && binary->debug.image)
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

static const struct found_file *file_in_role(const struct binary *binary, enum role role)
{
	return role == ROLE_CODE ? &binary->code : &binary->debug;
}

static struct error *open_source_index(struct binary *binary, enum role role)
{
	const struct found_file *file = file_in_role(binary, role);

	if (!file->image || !file->image->has_source_info)
		return NULL;
	binary->source_path = file->path;
	binary->companions = (struct companions){ find_companion, miss_companion };
	return binary_note_error(binary, ROLE_DEBUG, file->path,
				 file->image->ops->open_source_index(file->image, &binary->naming,
								     &binary->companions,
								     &binary->sources[role]));
}

struct error *binary_prepare_names(struct binary *binary, const struct naming *naming)
{
	bool wants_source = naming->inlines || naming->lines;

	if (!binary->code.image)
		return NULL;
	if (binary->has_prepared_names)
		return error_unless_allocated(binary->symbol_names);
	binary->has_prepared_names = true;
	binary->naming = *naming;

	struct error *err = binary_find_debug_file(binary);
	if (!err)
		err = load_symtab(binary);
	if (!err && wants_source)
		err = open_source_index(binary, ROLE_CODE);
	return err || !wants_source ? err : open_source_index(binary, ROLE_DEBUG);
}

/* NULL if memory ran out. */
static const char *name_of_symbol(struct binary *binary, const struct symbol *symbol)
{
	const char **name = &binary->symbol_names[symbol - binary->symtab.symbols.data];

	if (!*name)
		*name = symbol->is_verbatim ? intern(binary->naming.strings, symbol->name)
					    : display_name(&binary->naming, symbol->name,
							   symbol->is_plt ? "@plt" : "");
	return *name;
}

static struct error *consult(struct binary *binary, enum role role, uint64_t address,
			     bool names_outermost)
{
	struct source_index *source = binary->sources[role];

	if (!source)
		return NULL;
	return binary_note_error(
		binary, ROLE_DEBUG, file_in_role(binary, role)->path,
		source->look_up(source, address, names_outermost, &binary->scratch));
}

/* The outermost frame goes by its symbol, so that it has one name with and without inline frames.
 */
static struct error *find_frames(struct binary *binary, uint64_t address,
				 const struct symbol *symbol)
{
	source_stack *frames = &binary->scratch;
	struct error *err = NULL;

	frames->len = 0;
	if (!symbol || !symbol->is_plt) {
		err = consult(binary, ROLE_DEBUG, address, !symbol && binary->naming.inlines);
		if (!err && !frames->len)
			err = consult(binary, ROLE_CODE, address,
				      !symbol && binary->naming.inlines);
	}
	if (err || !vec_extend_zeroed(frames, 1))
		return err ? err : error_no_memory();
	if (symbol)
		vec_last(frames)->function = name_of_symbol(binary, symbol);
	return error_unless_allocated(!symbol || vec_last(frames)->function);
}

static struct error *describe(struct binary *binary, uint64_t address, bool is_whole_function,
			      const struct description **ret)
{
	const struct symbol *symbol = symtab_find(&binary->symtab, address);
	struct error *err = find_frames(binary, address, symbol);

	if (err)
		return err;
	if (is_whole_function) {
		binary->scratch.data[0] =
			(struct source_frame){ .function = vec_last(&binary->scratch)->function };
		binary->scratch.len = 1;
	}

	size_t size = binary->scratch.len * sizeof(struct source_frame);
	struct description *description =
		arena_alloc(&binary->descriptions, sizeof(*description) + size);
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

struct error *binary_describe(struct binary *binary, uint64_t address,
			      const struct description **ret)
{
	return describe(binary, address, false, ret);
}

struct error *binary_describe_function(struct binary *binary, uint64_t address,
				       const struct description **ret)
{
	return describe(binary, address, true, ret);
}
