/*
 * COFF symbols and exports. Neither has a size, nor does a public symbol in a PDB, and the function
 * after one may have no symbol at all. So each is measured, by .pdata or else by its instructions.
 */
#include "base/sorted.h"
#include "disasm/extent.h"
#include "disasm/libbfd.h"
#include "format/pe/pe.h"

struct symbol_job {
	struct pe_image *image;
	struct symtab *table;
	bfd *handle;
	asymbol **symbols;
};

const char *pe_undecorated(const struct arch *arch, const char *name)
{
	/* What follows an @ is dropped later, like a symbol version. */
	return name + (arch && arch->word_size == 4 && (name[0] == '_' || name[0] == '@'));
}

/* Does nothing unless the address is in code. */
static bool add_symbol(const struct pe_image *image, struct symtab *table, uint64_t address,
		       const char *name, enum binding binding)
{
	vec_for_each(section, &image->layout.sections) {
		if (!section->is_code || address - section->address >= section->size)
			continue;

		struct symbol symbol = {
			.start = address,
			.end = section->address + section->size,
			.name = arena_strdup(&table->arena, name),
			.binding = (uint8_t)binding,
			.is_unsized = true,
		};
		return symbol.name && symtab_add(table, symbol);
	}
	return true;
}

static bool add_coff_symbol(const struct symbol_job *job, const asymbol *symbol)
{
	const struct image *image = &job->image->image;
	const char *name = bfd_asymbol_name(symbol);
	enum binding binding = symbol->flags & BSF_GLOBAL ? BINDING_GLOBAL : BINDING_LOCAL;

	if (!name || !*name || *name == '.' || (symbol->flags & (BSF_SECTION_SYM | BSF_FILE)) ||
	    symbol->section->owner != job->handle)
		return true;
	if (ends_with(name, "TOR_LIST__"))
		return true; /* GNU ld keeps the lists of constructors among the code. */
	return add_symbol(job->image, job->table, bfd_asymbol_value(symbol) - image->debug_base,
			  pe_undecorated(image->arch, name),
			  symbol->flags & BSF_FUNCTION ? binding : BINDING_LABEL);
}

static struct error *read_coff_symbols(void *context)
{
	struct symbol_job *job = context;
	struct error *err = libbfd_open(&job->image->image.file, pe_target_of(&job->image->image),
					bfd_object, &job->handle);

	if (err)
		return err;

	int64_t size = bfd_get_symtab_upper_bound(job->handle);
	job->symbols = size > 0 ? malloc((size_t)size) : NULL;
	int64_t count = job->symbols ? bfd_canonicalize_symtab(job->handle, job->symbols) : -1;
	if (count < 0)
		err = size > 0 && !job->symbols ? error_no_memory()
						: libbfd_error("cannot read its COFF symbols");
	for (int64_t i = 0; !err && i < count; i++)
		err = error_unless_allocated(add_coff_symbol(job, job->symbols[i]));
	bfd_close_all_done(job->handle);
	return err;
}

static bool read_exports(const struct pe_image *image, struct symtab *table)
{
	const struct pe_layout *layout = &image->layout;
	struct cursor directory = cursor_at(layout->exports, 24, false);
	uint32_t count = cursor_u32(&directory);
	struct cursor functions = pe_cursor_at(layout, cursor_u32(&directory));
	struct cursor names = pe_cursor_at(layout, cursor_u32(&directory));
	struct cursor ordinals = pe_cursor_at(layout, cursor_u32(&directory));

	for (; count && cursor_ok(&names) && cursor_ok(&ordinals); count--) {
		struct cursor text = pe_cursor_at(layout, cursor_u32(&names)), function = functions;
		const char *name = cursor_string(&text);

		cursor_array(&function, cursor_u16(&ordinals), 4);
		uint32_t address = cursor_u32(&function);
		/* An address inside the directory forwards to another DLL. */
		if (*name && cursor_ok(&ordinals) &&
		    address - layout->exports_address >= layout->exports.size &&
		    !add_symbol(image, table, address, name, BINDING_EXPORT))
			return false;
	}
	return true;
}

struct error *pe_read_symbols(struct image *base, struct symtab *table)
{
	struct symbol_job job = { .image = pe_image_of(base), .table = table };

	if (!read_exports(job.image, table))
		return error_no_memory();

	struct error *err = base->has_all_symbols ? with_libbfd(read_coff_symbols, &job) : NULL;
	free(job.symbols);
	return err;
}

/* `next` is where the next symbol starts. */
static void measure(const struct pe_image *image, struct symbol *symbol, uint64_t next)
{
	struct cursor code = pe_cursor_at(&image->layout, symbol->start);
	struct pe_function function;

	if (!pe_find_function(&image->image, symbol->start, &function))
		function.start = function.end = UINT64_MAX;
	if (function.start <= symbol->start) {
		symbol->end = function.end;
	} else {
		uint64_t room = min_u64(min_u64(next, function.start) - symbol->start, code.left);

		symbol->end = symbol->start +
			      function_extent(image->image.arch, cursor_span(&code, room));
	}
}

/* An unsized symbol still ends at the next; this only shortens it. */
static struct error *measure_all(void *context)
{
	const struct symbol_job *job = context;
	struct symbol *symbols = job->table->symbols.data;

	for (size_t first = 0, end = 0; first < job->table->symbols.len; first = end) {
		bool has_size = false;

		for (; end < job->table->symbols.len && symbols[end].start == symbols[first].start;
		     end++)
			has_size |= !symbols[end].is_unsized;
		if (!has_size)
			measure(job->image, &symbols[first],
				end < job->table->symbols.len ? symbols[end].start : UINT64_MAX);
		for (size_t i = first; !has_size && i < end; i++)
			symbols[i].end = symbols[first].end;
	}
	return NULL;
}

/* MSVC splits functions into parts with entries of their own. Each takes the names of the first. */
static bool name_separate_parts(const struct pe_image *image, struct symtab *table)
{
	size_t count = table->symbols.len;
	struct pe_function part = { 0 }, whole, parent;

	while (pe_find_function(&image->image, part.end, &part)) {
		whole = part;
		for (size_t steps = 0;
		     steps < PE_MAX_CHAIN && pe_find_parent(&image->image, &whole, &parent);
		     steps++)
			whole = parent;
		for (size_t rank = sorted_rank(table->symbols.data, count, sizeof(struct symbol),
					       whole.start);
		     whole.start != part.start && rank &&
		     table->symbols.data[rank - 1].start == whole.start;
		     rank--) {
			struct symbol symbol = table->symbols.data[rank - 1];

			symbol.start = part.start;
			symbol.end = part.end;
			if (symbol.is_unsized && !symtab_add(table, symbol))
				return false;
		}
	}
	return true;
}

struct error *pe_size_symbols(struct image *base, struct symtab *table)
{
	struct symbol_job job = { .image = pe_image_of(base), .table = table };

	if (base->is_debug_only)
		return NULL;
	if (!vec_sort_by_key(&table->symbols))
		return error_no_memory();

	struct error *err = with_libbfd(measure_all, &job);
	return err ? err : error_unless_allocated(name_separate_parts(job.image, table));
}
