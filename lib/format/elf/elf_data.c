/* The variables that instructions refer to. */
#include "format/elf/elf.h"

static bool add_variables(const struct elf_image *image, const struct elf_symbol_table *stored,
			  struct symtab *table)
{
	const char *name;
	GElf_Sym symbol;

	for (size_t i = 1; (name = elf_read_symbol(stored, i, &symbol)); i++) {
		uint64_t start = elf_symbol_address(image, &symbol);

		if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && *name && symbol.st_size &&
		    symbol.st_shndx != SHN_UNDEF &&
		    !symtab_add(table,
				(struct symbol){ .start = start,
						 .end = add_saturating(start, symbol.st_size),
						 .name = name }))
			return false;
	}
	return true;
}

struct error *elf_read_variables(struct image *base, struct symtab *table)
{
	const struct elf_image *image = elf_image_of(base);
	struct elf_symbol_table stored;

	for (size_t i = 0; i < image->sections.len; i++) {
		if (elf_open_symbol_table(image, i, &stored) &&
		    !add_variables(image, &stored, table))
			return error_no_memory();
	}
	return NULL;
}
