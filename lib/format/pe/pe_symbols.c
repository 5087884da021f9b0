/*
 * COFF symbols and exports. Neither has a size, nor does a public symbol in a PDB, and the function
 * after one may have no symbol at all. So each is measured, by .pdata or else by its instructions.
 */
#include "base/sorted.h"
#include "disasm/extent.h"
#include "disasm/libbfd.h"
#include "format/pe/pe.h"

/* Assembly may store its arguments first, before the prologue that .pdata describes. */
#define MAX_PREAMBLE 16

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
	job->table->has_statics |=
		(symbol->flags & BSF_LOCAL) && (symbol->section->flags & SEC_CODE);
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

/* The named exports, which are sorted by name. */
struct export_table {
	const struct pe_layout *layout;
	uint32_t count;
	struct cursor functions, names, ordinals;
};

struct export
{
	const char *name;
	uint64_t address; /* 0 if it forwards to another DLL */
};

static struct export_table exports_of(const struct pe_layout *layout)
{
	struct cursor directory = cursor_at(layout->exports, 24, false);
	struct export_table table = { .layout = layout, .count = cursor_u32(&directory) };

	table.functions = pe_cursor_at(layout, cursor_u32(&directory));
	table.names = pe_cursor_at(layout, cursor_u32(&directory));
	table.ordinals = pe_cursor_at(layout, cursor_u32(&directory));
	table.count = (uint32_t)min_u64(table.count,
					min_u64(table.names.left / 4, table.ordinals.left / 2));
	return table;
}

static struct export export_at(struct export_table table, uint32_t index)
{
	cursor_array(&table.names, index, 4);
	cursor_array(&table.ordinals, index, 2);
	cursor_array(&table.functions, cursor_u16(&table.ordinals), 4);

	struct cursor name = pe_cursor_at(table.layout, cursor_u32(&table.names));
	uint32_t address = cursor_u32(&table.functions);
	bool forwards = address - table.layout->exports_address < table.layout->exports.size;
	return (struct export){ cursor_string(&name), forwards ? 0 : address };
}

uint64_t pe_find_export(const struct pe_layout *layout, const char *name)
{
	struct export_table table = exports_of(layout);

	for (uint32_t low = 0, high = table.count; low < high;) {
		uint32_t middle = low + (high - low) / 2;
		struct export export = export_at(table, middle);
		int order = strcmp(export.name, name);

		if (!order)
			return export.address;
		if (order < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static bool read_exports(const struct pe_image *image, struct symtab *table)
{
	struct export_table exports = exports_of(&image->layout);

	for (uint32_t i = 0; i < exports.count; i++) {
		struct export export = export_at(exports, i);

		if (*export.name && export.address &&
		    !add_symbol(image, table, export.address, export.name, BINDING_EXPORT))
			return false;
	}
	return true;
}

struct error *pe_read_symbols(struct image *base, struct symtab *table)
{
	struct symbol_job job = { .image = pe_image_of(base), .table = table };

	if (!read_exports(job.image, table))
		return error_no_memory();

	struct error *err =
		base->has_all_symbols ? with_libbfd_guarded(read_coff_symbols, &job) : NULL;
	free(job.symbols);
	return err;
}

/* `next` is where the next symbol starts. With `is_listed`, each function up to there has one. */
static void measure(const struct pe_image *image, struct symbol *symbol, uint64_t next,
		    bool is_listed)
{
	struct cursor code = pe_cursor_at(&image->layout, symbol->start);
	struct pe_function function;

	if (!pe_find_function(&image->image, symbol->start, &function))
		function.start = function.end = UINT64_MAX;
	if (function.start <= symbol->start) {
		symbol->end = function.end;
	} else {
		uint64_t room = min_u64(min_u64(next, function.start) - symbol->start, code.left);

		symbol->end =
			symbol->start +
			(is_listed ? room
				   : function_extent(image->image.arch, cursor_span(&code, room)));
	}
}

/* Whether .pdata or the code from `function` on shows that `label` is only a place within that. */
static bool is_within(const struct pe_image *image, const struct symbol *function,
		      const struct symbol *label)
{
	struct cursor code = pe_cursor_at(&image->layout, function->start);
	uint64_t distance = label->start - function->start;
	struct pe_function entry;

	if (pe_find_function(&image->image, label->start, &entry) &&
	    entry.start <= label->start + MAX_PREAMBLE)
		return entry.start < label->start;
	return function->is_unsized && label->start < function->end &&
	       function_extent(image->image.arch,
			       cursor_span(&code, min_u64(distance + 1, code.left))) > distance;
}

static void drop_inner_labels(const struct pe_image *image, struct symtab *table)
{
	struct symbol *symbols = table->symbols.data;
	size_t kept = 0;

	for (size_t i = 0, function = 0; i < table->symbols.len; i++) {
		const struct symbol *symbol = &symbols[i];
		bool has_twin = (kept && symbols[kept - 1].start == symbol->start) ||
				(i + 1 < table->symbols.len && symbol[1].start == symbol->start);

		if (symbol->is_local_label && !has_twin && kept &&
		    is_within(image, &symbols[function], symbol))
			continue;
		if (symbol->is_local_label || !kept || symbols[function].start != symbol->start)
			function = kept;
		symbols[kept++] = *symbol;
	}
	table->symbols.len = kept;
}

/* An unsized symbol still ends at the next; this only shortens it. */
static struct error *measure_all(void *context)
{
	const struct symbol_job *job = context;
	struct symbol *symbols = job->table->symbols.data;

	drop_inner_labels(job->image, job->table);
	for (size_t first = 0, end = 0; first < job->table->symbols.len; first = end) {
		bool has_size = false;
		uint64_t bound = 0;

		for (; end < job->table->symbols.len && symbols[end].start == symbols[first].start;
		     end++) {
			has_size |= !symbols[end].is_unsized;
			bound = symbols[end].is_local_label ? symbols[end].end : bound;
		}
		if (!has_size && bound > symbols[first].start + 1)
			symbols[first].end = bound;
		else if (!has_size)
			measure(job->image, &symbols[first],
				end < job->table->symbols.len ? symbols[end].start : UINT64_MAX,
				job->table->has_statics);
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
			symbol.is_part = true;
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
