/* ELF images, through libelf. */
#pragma once

#include <gelf.h>

#include "base/text.h"
#include "format/dwarf/cfi_table.h"

#ifndef PT_GNU_SFRAME
#define PT_GNU_SFRAME 0x6474e554
#endif

struct error *elf_image_open(int fd, struct image **ret);

/* Takes `data`, which came from malloc(), even if it fails. */
struct error *elf_image_from_memory(void *data, size_t size, struct image **ret);

/* The rest is for the files of this back end. */

struct elf_section {
	Elf_Scn *handle; /* NULL for one that was made up */
	GElf_Shdr header;
	const char *name;
	struct text contents; /* if they differ from what is stored, once they were asked for */
};

struct elf_export {
	uint64_t hash; /* of the name */
	uint64_t address;
	const char *name;
};

struct elf_image {
	struct image image;
	Elf *elf;

	VEC(GElf_Phdr) segments;	  /* the loadable ones */
	VEC(struct elf_section) sections; /* by index */
	VEC(struct image_section) plts;
	struct image_section tables[UNWIND_TABLE_COUNT];
	struct image_section eh_frame_hdr;
	struct cfi_table cfi[CFI_SECTION_COUNT];
	bool has_sought_cfi[CFI_SECTION_COUNT];
	struct image *mini_debug_info;
	VEC(struct elf_export) exports; /* by hash */
	bool has_read_exports;
	bool has_go_note;
	bool has_made_up_sections; /* so the indices in its symbols mean nothing */
	bool is_fixed;		   /* it runs at its link-time addresses */
};

static inline struct elf_image *elf_image_of(const struct image *image)
{
	return container_of(image, struct elf_image, image);
}

/* Without the bit that marks Thumb code. */
static inline uint64_t elf_code_address(const struct elf_image *image, uint64_t address)
{
	return image->image.arch ? address & ~(uint64_t)image->image.arch->mode_bits : address;
}

/* "WHAT: libelf's last error". */
struct error *elf_image_error(const char *what);

/* The section of this name, if the file holds its contents. .debug_x finds .zdebug_x too. */
struct elf_section *elf_image_section(const struct elf_image *image, const char *name);

/* The stored bytes of a section; empty if the file lacks them. */
struct span elf_section_bytes(const struct elf_image *image, const struct elf_section *section);

/* Operations of the image. */
struct error *elf_read_section(struct image *base, const char *name, struct span *ret);
struct error *elf_read_symbols(struct image *base, struct symtab *table);
struct error *elf_size_symbols(struct image *base, struct symtab *table);
uint64_t elf_find_symbol(struct image *base, const char *name);
struct error *elf_find_export(struct image *base, const char *name, uint64_t *address_ret);
struct fit elf_fit(const struct image *base, const struct mapped_range *range);

/*
 * For a file without section headers: adds those of its
 * dynamic symbols. False if memory ran out.
 */
MUST_CHECK bool elf_make_up_sections(struct elf_image *image, struct span dynamic_segment);

/* The entries of a section, which are of this type. NULL if they cannot be read. */
Elf_Data *elf_section_data(const struct elf_image *image, const struct elf_section *section,
			   Elf_Type type);

/* Gives a debug file the file offsets of the binary that it was split from. */
void elf_restore_offsets(struct elf_image *image);

/* Older versions of perf inject write no program headers. False if memory ran out. */
MUST_CHECK bool elf_make_up_segment(struct elf_image *image);

/* Gives the sections of an object file the places that the kernel gives those of a module. */
MUST_CHECK bool elf_lay_out_module(struct elf_image *image);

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

uint64_t elf_symbol_address(const struct elf_image *image, const GElf_Sym *symbol);

/* elf_data.c */
struct error *elf_read_variables(struct image *base, struct symtab *table);
