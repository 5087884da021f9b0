/* .symtab, .dynsym and MiniDebugInfo. */
#include <limits.h>

#include "base/decompress.h"
#include "base/hash.h"
#include "base/sorted.h"
#include "format/elf/elf.h"

#define VERSION_IS_HIDDEN 0x8000
#define CALL_STUB_MARK ".plt_call." /* ppc64 has such stubs in place of a PLT */
#define MAX_MINI_DEBUG_INFO_SIZE (128 * MIB)

struct symbol_reader {
	const struct elf_image *image;
	struct symtab *functions, *resolvers;
	bool is_dynamic;
	uint32_t file;	    /* as in struct symbol */
	Elf_Data *versions; /* of .dynsym; may be NULL */
};

bool elf_open_symbol_table(const struct elf_image *image, size_t index,
			   struct elf_symbol_table *ret)
{
	if (index >= image->sections.len)
		return false;

	const struct elf_section *section = &image->sections.data[index];
	if ((section->header.sh_type != SHT_SYMTAB && section->header.sh_type != SHT_DYNSYM) ||
	    section->header.sh_link >= image->sections.len)
		return false;
	ret->symbols = elf_section_data(image, section, ELF_T_SYM);
	ret->strings = elf_section_bytes(image, &image->sections.data[section->header.sh_link]);
	/* With a NUL at the end, every offset inside starts a string. */
	return ret->symbols && ret->strings.size && !ret->strings.data[ret->strings.size - 1];
}

const char *elf_read_symbol(const struct elf_symbol_table *table, size_t index, GElf_Sym *ret)
{
	if (index > INT_MAX || !gelf_getsym(table->symbols, (int)index, ret))
		return NULL;
	return ret->st_name < table->strings.size ? (const char *)table->strings.data + ret->st_name
						  : "";
}

uint64_t elf_symbol_address(const struct elf_image *image, const GElf_Sym *symbol)
{
	bool is_relative = image->image.is_relocatable && symbol->st_shndx < image->sections.len;

	return symbol->st_value +
	       (is_relative ? image->sections.data[symbol->st_shndx].header.sh_addr : 0);
}

uint64_t elf_find_symbol(struct image *base, const char *name)
{
	const struct elf_image *image = elf_image_of(base);
	const struct elf_section *section = elf_image_section(image, ".symtab");
	struct elf_symbol_table table;
	const char *found;
	GElf_Sym symbol;

	if (!section ||
	    !elf_open_symbol_table(image, (size_t)(section - image->sections.data), &table))
		return 0;
	for (size_t i = 1; (found = elf_read_symbol(&table, i, &symbol)); i++) {
		if (equals(found, name))
			return elf_symbol_address(image, &symbol);
	}
	return 0;
}

static Elf_Data *versions_of_exports(const struct elf_image *image)
{
	const struct elf_section *section = elf_image_section(image, ".gnu.version");

	return section ? elf_section_data(image, section, ELF_T_HALF) : NULL;
}

static bool is_old_version(Elf_Data *versions, size_t index)
{
	GElf_Versym version;

	return versions && gelf_getversym(versions, (int)index, &version) &&
	       (version & VERSION_IS_HIDDEN);
}

/* An IFUNC is left out: its symbol is that of the resolver, not of what runs. */
static bool read_exports(struct elf_image *image)
{
	const struct elf_section *section = elf_image_section(image, ".dynsym");
	Elf_Data *versions = versions_of_exports(image);
	struct elf_symbol_table table;
	const char *name;
	GElf_Sym symbol;

	image->has_read_exports = true;
	if (!section ||
	    !elf_open_symbol_table(image, (size_t)(section - image->sections.data), &table))
		return true;
	for (size_t i = 1; (name = elf_read_symbol(&table, i, &symbol)); i++) {
		if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
		    !is_old_version(versions, i) &&
		    !vec_push(&image->exports,
			      (struct elf_export){ hash_bytes(name, strlen(name), 0),
						   elf_symbol_address(image, &symbol), name }))
			return false;
	}
	return vec_sort_by_key(&image->exports);
}

struct error *elf_find_export(struct image *base, const char *name, uint64_t *address_ret)
{
	struct elf_image *image = elf_image_of(base);

	if (!image->has_read_exports && !read_exports(image))
		return error_no_memory();

	size_t rank = vec_rank(&image->exports, hash_bytes(name, strlen(name), 0));
	const struct elf_export *found = rank ? &image->exports.data[rank - 1] : NULL;
	*address_ret = found && equals(found->name, name) ? found->address : 0;
	return NULL;
}

/* The end of the stretch of code that a symbol lies in; 0 if it lies in none. */
static uint64_t end_of_code(const struct elf_image *image, const GElf_Sym *symbol)
{
	uint64_t address = elf_symbol_address(image, symbol);

	if (image->has_made_up_sections && symbol->st_shndx != SHN_UNDEF) {
		vec_for_each(segment, &image->segments) {
			if ((segment->p_flags & PF_X) &&
			    address - segment->p_vaddr < segment->p_memsz)
				return add_saturating(segment->p_vaddr, segment->p_memsz);
		}
	}

	const GElf_Shdr *section = symbol->st_shndx < image->sections.len
					   ? &image->sections.data[symbol->st_shndx].header
					   : NULL;
	return section && (section->sh_flags & SHF_EXECINSTR) &&
			       address - section->sh_addr < section->sh_size
		       ? add_saturating(section->sh_addr, section->sh_size)
		       : 0;
}

/* An assembler has marks of its own. */
static bool may_name_code(const GElf_Sym *symbol, const char *name)
{
	uint32_t type = GELF_ST_TYPE(symbol->st_info);

	return symbol->st_name && (type == STT_FUNC || type == STT_GNU_IFUNC ||
				   (type == STT_NOTYPE && name[0] != '$' && name[0] != '.'));
}

static enum binding binding_of(const struct symbol_reader *reader, size_t index,
			       const GElf_Sym *symbol, const char *name)
{
	const char *version = reader->is_dynamic ? NULL : strchr(name, '@');

	if (GELF_ST_TYPE(symbol->st_info) == STT_NOTYPE)
		return BINDING_LABEL;
	if (GELF_ST_BIND(symbol->st_info) == STB_LOCAL)
		return BINDING_LOCAL;
	if (is_old_version(reader->versions, index) || (version && version[1] != '@'))
		return BINDING_OLD_VERSION;
	return GELF_ST_BIND(symbol->st_info) == STB_WEAK ? BINDING_WEAK : BINDING_GLOBAL;
}

static bool add_symbol(const struct symbol_reader *reader, size_t index, const GElf_Sym *stored,
		       const char *name)
{
	uint64_t code_end = may_name_code(stored, name) ? end_of_code(reader->image, stored) : 0;

	if (!code_end)
		return true;

	uint64_t start = elf_code_address(reader->image, elf_symbol_address(reader->image, stored));
	const char *stub =
		GELF_ST_TYPE(stored->st_info) == STT_NOTYPE ? strstr(name, CALL_STUB_MARK) : NULL;
	struct symbol symbol = {
		.start = start,
		.end = stored->st_size ? add_saturating(start, stored->st_size) : code_end,
		.name = stub ? stub + strlen(CALL_STUB_MARK) : name,
		.binding = (uint8_t)binding_of(reader, index, stored, name),
		.is_unsized = !stored->st_size,
		.file = GELF_ST_BIND(stored->st_info) == STB_LOCAL ? reader->file : 0,
		.is_thumb = start != elf_symbol_address(reader->image, stored),
		.is_plt = stub,
		.is_local_label = stored->st_info == GELF_ST_INFO(STB_LOCAL, STT_NOTYPE) && !stub,
		.is_export = reader->is_dynamic,
	};
	if (symbol.is_unsized && is_section_mark(name))
		symbol.end = start;
	if (GELF_ST_TYPE(stored->st_info) == STT_GNU_IFUNC &&
	    !symtab_add(reader->resolvers, symbol))
		return false;
	return symtab_add(reader->functions, symbol);
}

/* GNU ld lists what it has made local after a file without a name. */
static bool enter_file(struct symbol_reader *reader, const char *name)
{
	reader->file = *name ? (uint32_t)reader->functions->files.len + 1 : 0;
	return !*name || vec_push(&reader->functions->files, name);
}

static struct error *read_table(struct symbol_reader *reader, size_t section_index)
{
	const struct elf_section *section = &reader->image->sections.data[section_index];
	struct elf_symbol_table table;
	const char *name;
	GElf_Sym symbol;

	if (!elf_open_symbol_table(reader->image, section_index, &table))
		return elf_image_error("cannot read its symbol table");
	reader->is_dynamic = section->header.sh_type == SHT_DYNSYM;
	reader->versions = reader->is_dynamic ? versions_of_exports(reader->image) : NULL;
	for (size_t i = 1; (name = elf_read_symbol(&table, i, &symbol)); i++) {
		reader->functions->has_ada |= name[0] == '_' && starts_with(name, "__gnat_");
		if (!(GELF_ST_TYPE(symbol.st_info) == STT_FILE
			      ? enter_file(reader, name)
			      : add_symbol(reader, i, &symbol, name)))
			return error_no_memory();
	}
	return NULL;
}

static struct error *read_tables(struct symbol_reader *reader)
{
	struct error *err = NULL;

	for (size_t i = 0; !err && i < reader->image->sections.len; i++) {
		uint32_t type = reader->image->sections.data[i].header.sh_type;

		if (type == SHT_SYMTAB || type == SHT_DYNSYM)
			err = read_table(reader, i);
	}
	return err;
}

/* An xz-compressed ELF file with just the functions that .dynsym lacks. */
static struct error *read_mini_debug_info(struct elf_image *image, struct symbol_reader reader)
{
	const struct elf_section *section = elf_image_section(image, ".gnu_debugdata");
	struct text unpacked = { 0 };
	struct error *err = NULL;

	if (!section || image->image.has_all_symbols)
		return NULL;
	if (!image->mini_debug_info) {
		err = decompress(COMPRESSION_XZ, elf_section_bytes(image, section),
				 MAX_MINI_DEBUG_INFO_SIZE, &unpacked);
		if (err)
			text_deinit(&unpacked);
		else
			err = elf_image_from_memory(unpacked.data, unpacked.len,
						    &image->mini_debug_info);
	}
	if (!err) {
		reader.image = elf_image_of(image->mini_debug_info);
		err = read_tables(&reader);
	}
	return err ? error_about(section->name, err) : NULL;
}

/* GNU ld cannot fold identical functions. The linkers that can leave their mark. */
static bool linker_folds(const struct elf_image *image)
{
	const struct elf_section *section = elf_image_section(image, ".comment");
	struct cursor comments = cursor_over(
		section ? elf_section_bytes(image, section) : (struct span){ 0 }, false);

	while (comments.left) {
		const char *comment = cursor_string(&comments);

		if (starts_with(comment, "Linker: ") || starts_with(comment, "mold "))
			return true;
	}
	return elf_image_section(image, ".note.gnu.gold-version");
}

struct error *elf_read_symbols(struct image *base, struct symtab *table)
{
	struct elf_image *image = elf_image_of(base);
	struct symtab resolvers = { 0 };
	struct symbol_reader reader = { .image = image,
					.functions = table,
					.resolvers = &resolvers };
	struct error *err = read_tables(&reader);

	table->linker_folds |= linker_folds(image);
	if (!err)
		err = symtab_finish(&resolvers) ? elf_read_plt_symbols(image, &resolvers, table)
						: error_no_memory();
	if (!err)
		err = read_mini_debug_info(image, reader);
	symtab_deinit(&resolvers);
	return err;
}
