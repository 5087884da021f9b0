/* From an address in a binary to its symbol, its inline frames and their lines. */
#include <inttypes.h>

#include "base/text.h"
#include "binary/binary.h"
#include "debuginfo/demangle.h"
#include "debuginfo/go_index.h"

static struct error *read_symbols(struct binary *binary, enum role role,
				  const struct found_file *file)
{
	return attempt_log_add_error(&binary->log, role, file->path,
				     file->image->ops->read_symbols(file->image, &binary->symtab));
}

static struct error *read_go_symbols(struct binary *binary)
{
	const struct image *debug = binary->debug.image;
	const struct go_table *table;

	if (binary->code.image->has_all_symbols || (debug && debug->has_all_symbols))
		return NULL;

	struct error *err = go_table_of(binary->code.image, &table);
	return err || !table ? err : error_unless_allocated(go_add_symbols(table, &binary->symtab));
}

static struct error *load_symtab(struct binary *binary)
{
	struct image *code = binary->code.image;
	struct error *err = read_symbols(binary, ROLE_CODE, &binary->code);

	if (!err && binary->debug.image)
		err = read_symbols(binary, ROLE_DEBUG, &binary->debug);
	if (!err)
		err = read_go_symbols(binary);
	if (!err && code->ops->size_symbols)
		err = attempt_log_add_error(&binary->log, ROLE_CODE, binary->code.path,
					    code->ops->size_symbols(code, &binary->symtab));
	if (err)
		return err;
	if (symtab_finish(&binary->symtab))
		binary->symbol_names =
			calloc(binary->symtab.symbols.len + 1, sizeof(*binary->symbol_names));
	return error_unless_allocated(binary->symbol_names);
}

static void add_provider(struct binary *binary, struct source_index *index,
			 const struct found_file *file)
{
	if (index)
		binary->providers[binary->provider_count++] =
			(struct line_provider){ index, file->path };
}

static struct error *open_source_index(struct binary *binary, enum role role)
{
	const struct found_file *file = role == ROLE_CODE ? &binary->code : &binary->debug;
	struct source_index *index = NULL;

	if (!file->image || !has_source_info(file->image))
		return NULL;
	binary->referrer = role;

	struct error *err =
		source_index_open(file->image, &binary->naming, &binary->companions, &index);
	add_provider(binary, index, file);
	return attempt_log_add_error(&binary->log, ROLE_DEBUG, file->path, err);
}

static struct error *open_providers(struct binary *binary)
{
	struct source_index *index = NULL;
	const struct go_table *table = NULL;
	struct error *err = open_source_index(binary, ROLE_DEBUG);
	bool has_debug_index = binary->provider_count;

	if (!err)
		err = open_source_index(binary, ROLE_CODE);
	binary->referrer = has_debug_index ? ROLE_DEBUG : binary->referrer;
	if (!err)
		err = go_table_of(binary->code.image, &table);
	if (!err && table)
		err = go_index_open(table, &binary->naming, &index);
	add_provider(binary, index, &binary->code);
	return err;
}

struct error *binary_prepare_names(struct binary *binary, const struct naming *naming)
{
	bool wants_source = naming->inlines || naming->lines || naming->call_sites;

	if (binary->has_prepared_names)
		return error_unless_allocated(binary->symbol_names);
	binary->has_prepared_names = true;
	binary->naming = *naming;

	struct error *err = load_symtab(binary);
	return err || !wants_source ? err : open_providers(binary);
}

const char *binary_display_name(const struct binary *binary, const struct symbol *symbol)
{
	enum name_scheme scheme = binary->symtab.has_ada ? SCHEME_ADA : SCHEME_BY_PREFIX;

	return display_name(&binary->naming, symbol->name,
			    symbol->is_verbatim ? SCHEME_VERBATIM : scheme,
			    symbol->is_plt ? "@plt" : "");
}

/* NULL if memory ran out. */
static const char *name_of_symbol(struct binary *binary, const struct symbol *symbol)
{
	const char **name = &binary->symbol_names[symbol - binary->symtab.symbols.data];

	if (!*name)
		*name = binary_display_name(binary, symbol);
	return *name;
}

typedef VEC(const char *) name_set;

/* Left mangled, a constructor or destructor has several names, and is yet one function. */
static bool name_one_function(const struct binary *binary, const name_set *names)
{
	for (size_t i = 1; i < names->len; i++) {
		if (binary->naming.demangle || !have_one_signature(names->data[0], names->data[i]))
			return false;
	}
	return true;
}

/* The different names that `address` has, sorted. Empty if it has only that of `symbol`. */
static bool list_rivals(struct binary *binary, const struct symbol *symbol, uint64_t address,
			name_set *names)
{
	size_t kept = 0;

	if (!symbol || !symtab_next_rival(&binary->symtab, symbol, address))
		return true;
	for (; symbol; symbol = symtab_next_rival(&binary->symtab, symbol, address)) {
		const char *name = name_of_symbol(binary, symbol);

		if (!name || !vec_push(names, name))
			return false;
	}
	vec_sort(names, compare_string_pointers);
	vec_for_each(name, names) {
		if (!kept || names->data[kept - 1] != *name)
			names->data[kept++] = *name;
	}
	names->len = kept;
	if (name_one_function(binary, names))
		names->len = 0;
	return true;
}

/* NULL if memory ran out. */
static const struct candidates *intern_candidates(const struct binary *binary, const char *function,
						  const name_set *names)
{
	CLEANUP(text_deinit) struct text label = { 0 };
	CLEANUP(text_deinit) struct text object = { 0 };
	struct candidates head = { .count = (uint32_t)names->len,
				   .listed = (uint32_t)min_u64(names->len, MAX_LISTED_CANDIDATES) };

	if (function)
		text_printf(&label, "%s (one of %" PRIu32 ")", function, head.count);
	else
		text_printf(&label, "[one of %" PRIu32 " in %s]", head.count,
			    path_base(binary->code.path));
	head.label = text_string(&label) ? intern(binary->naming.strings, label.data) : NULL;
	text_append(&object, (const char *)&head, sizeof(head));
	text_append(&object, (const char *)names->data, head.listed * sizeof(*names->data));
	return head.label && !object.failed
		       ? intern_object(binary->naming.strings, object.data, object.len)
		       : NULL;
}

/*
 * Debug information describes one of the functions that were folded, so that one lends its name, or
 * else the frames would be half of each.
 */
static void choose_among_folded(struct binary *binary, const struct symbol *symbol,
				const name_set *names)
{
	source_stack *frames = &binary->scratch;
	const char *described = vec_last(frames)->function;

	if (!described || !bsearch(&described, names->data, names->len, sizeof(*names->data),
				   compare_string_pointers)) {
		frames->data[0] =
			(struct source_frame){ .function = name_of_symbol(binary, symbol) };
		frames->len = 1;
	}
}

/* Leaves at least one frame. */
static struct error *find_source_frames(struct binary *binary, uint64_t address,
					bool names_outermost)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && !binary->scratch.len && i < binary->provider_count; i++) {
		struct source_index *index = binary->providers[i].index;

		err = attempt_log_add_error(
			&binary->log, ROLE_DEBUG, binary->providers[i].path,
			index->look_up(index, address, names_outermost, &binary->scratch));
	}
	return err ? err : error_unless_allocated(vec_extend_zeroed(&binary->scratch, 1));
}

/*
 * The outermost frame goes by its symbol, so that it has one
 * name with and without inline frames.
 */
static struct error *find_frames(struct binary *binary, uint64_t address,
				 const struct symbol *symbol, const name_set *rivals)
{
	source_stack *frames = &binary->scratch;
	const char *name = symbol ? name_of_symbol(binary, symbol) : NULL;

	frames->len = 0;
	if (symbol && !name)
		return error_no_memory();
	if (symbol && symbol->is_plt)
		return error_unless_allocated(
			vec_push(frames, (struct source_frame){ .function = name }));

	struct error *err = find_source_frames(binary, address,
					       rivals->len || (!symbol && binary->naming.inlines));
	if (err || !symbol)
		return err;
	if (!rivals->len) {
		vec_last(frames)->function = name;
		return NULL;
	}
	/* Folded functions have the same code. Those that took turns at an address do not. */
	if (!binary->symtab.reuses_addresses)
		choose_among_folded(binary, symbol, rivals);
	vec_last(frames)->candidates =
		intern_candidates(binary, vec_last(frames)->function, rivals);
	return error_unless_allocated(vec_last(frames)->candidates);
}

struct error *binary_look_ahead(struct binary *binary, const uint64_t *addresses, size_t count)
{
	const struct line_provider *first = &binary->providers[0];
	VEC(struct source_query) queries = { 0 };
	struct error *err = NULL;

	if (!binary->provider_count || !first->index->look_ahead)
		return NULL;
	for (size_t i = 0; !err && i < count; i++) {
		const struct symbol *symbol = symtab_find(&binary->symtab, addresses[i]);
		struct source_query query = { addresses[i], !symbol && binary->naming.inlines };

		/* The few with rivals are left to binary_describe(). */
		if (!symbol ||
		    (!symbol->is_plt && !symtab_next_rival(&binary->symtab, symbol, addresses[i])))
			err = error_unless_allocated(vec_push(&queries, query));
	}
	if (!err)
		err = attempt_log_add_error(
			&binary->log, ROLE_DEBUG, first->path,
			first->index->look_ahead(first->index, queries.data, queries.len));
	vec_free(&queries);
	return err;
}

struct error *binary_describe(struct binary *binary, uint64_t address, enum scope_of_name scope,
			      struct arena *arena, const struct description **ret)
{
	const struct symbol *symbol = symtab_find(&binary->symtab, address);
	source_stack *frames = &binary->scratch;
	name_set rivals = { 0 };
	struct error *err = list_rivals(binary, symbol, address, &rivals)
				    ? find_frames(binary, address, symbol, &rivals)
				    : error_no_memory();

	vec_free(&rivals);
	if (!err && binary->naming.declarations)
		err = binary_declare(binary, address, symbol, vec_last(frames));
	if (err)
		return err;
	if (scope == NAME_FUNCTION) {
		frames->data[0] =
			(struct source_frame){ .function = vec_last(frames)->function,
					       .candidates = vec_last(frames)->candidates,
					       .declaration = vec_last(frames)->declaration };
		frames->len = 1;
	}

	size_t size = frames->len * sizeof(struct source_frame);
	struct description *description = arena_alloc(arena, sizeof(*description) + size);
	if (!description)
		return error_no_memory();
	*description = (struct description){
		.has_address = !binary->code.image->is_generated,
		.count = (uint32_t)frames->len,
		.address = address,
		.symbol_offset = symbol ? address - symbol->start : 0,
	};
	memcpy(description->frames, frames->data, size);
	*ret = description;
	return NULL;
}

struct error *binary_read_variables(struct binary *binary)
{
	struct image *images[] = { binary->code.image, binary->debug.image };
	struct error *err = NULL;

	if (binary->has_read_variables)
		return NULL;
	binary->has_read_variables = true;
	for (size_t i = 0; !err && i < ARRAY_SIZE(images); i++) {
		if (images[i] && images[i]->ops->read_variables)
			err = images[i]->ops->read_variables(images[i], &binary->variables);
	}
	return err ? err : error_unless_allocated(symtab_finish(&binary->variables));
}
