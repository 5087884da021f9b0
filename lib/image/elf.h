/* ELF images, through libelf. */
#pragma once

#include <gelf.h>

#include "image/image.h"

struct error *elf_image_open(int fd, struct image **ret);

/* Takes `data`, which came from malloc(), even if it fails. */
struct error *elf_image_from_memory(void *data, size_t size, struct image **ret);

/* The rest is for the files of this back end. */

struct elf_section {
	Elf_Scn *handle;
	GElf_Shdr header;
	const char *name;
};

struct elf_image {
	struct image image;
	Elf *elf;
	void *memory; /* what `elf` reads, unless that is a file */
	struct span file;
	bool big_endian;
	VEC(GElf_Phdr) segments;	  /* the loadable ones */
	VEC(struct elf_section) sections; /* by index */
	VEC(struct image_section) plts;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf;
};

static inline struct elf_image *elf_image_of(const struct image *image)
{
	return container_of(image, struct elf_image, image);
}

/* "WHAT: libelf's last error". */
struct error *elf_image_error(const char *what);

/* The section of this name, if the file holds its contents. */
const struct elf_section *elf_image_section(const struct elf_image *image, const char *name);

/* The stored bytes of a section; empty if the file lacks them. */
struct span elf_section_bytes(const struct elf_image *image, const struct elf_section *section);

struct error *elf_read_symbols(struct image *image, struct symtab *table);

/* Names the PLT entries. `resolvers` holds the IFUNC symbols. */
struct error *elf_read_plt_symbols(struct elf_image *image, const struct symtab *resolvers,
				   struct symtab *table);

struct elf_symbol_table {
	Elf_Data *symbols;
	struct span strings;
};

/* False unless the section with this index is a readable symbol table. */
bool elf_open_symbol_table(const struct elf_image *image, size_t index,
			   struct elf_symbol_table *ret);

/* Reads one symbol and returns its name, which may be empty; NULL past the end. */
const char *elf_read_symbol(const struct elf_symbol_table *table, size_t index, GElf_Sym *ret);
