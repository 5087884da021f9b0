/*
 * PE images: Windows programs and DLLs. Their addresses are RVAs, and so are the offsets of their
 * mappings. libbfd reads the sections, the COFF symbols and the build id; the rest it does not
 * offer.
 */
#pragma once

#include "base/text.h"
#include "format/dwarf/cfi_table.h"

#define PE_MAGIC "MZ"
#define PE_SECTION_HEADER_SIZE 40

struct pe_section {
	const char *name;
	uint64_t address, size; /* in memory */
	uint64_t file_offset, stored_size;
	struct span bytes;
	bool is_code;
};

/* One entry of .pdata. */
struct pe_function {
	uint64_t start, end;
	uint32_t unwind_info; /* an RVA on x86-64 */
};

/* What never changes about a PE image, so that any thread may read it. */
struct pe_layout {
	uint64_t size; /* in memory */
	VEC(struct pe_section) sections;
	uint32_t time_stamp;
	struct span pdata, exports;
	uint64_t exports_address;
	const char *pdb_path; /* as the linker wrote it; NULL if there is none */
	uint32_t pdb_age;
};

struct error *pe_image_open(int fd, struct image **ret);

/* NULL for any other kind of image. */
const struct pe_layout *pe_layout_of(const struct image *image);

/* A cursor from `address` to the end of its section; failed if the file has nothing there. */
struct cursor pe_cursor_at(const struct pe_layout *layout, uint64_t address);

/* The entry that holds `address`, or else the next one. False if there is neither. */
bool pe_find_function(const struct image *image, uint64_t address, struct pe_function *ret);

/* The entry that `function` is a separate part of. False if it is a function of its own. */
bool pe_find_parent(const struct image *image, const struct pe_function *function,
		    struct pe_function *ret);

/* The address of the function that it exports by this name; 0 if there is none. */
uint64_t pe_find_export(const struct pe_layout *layout, const char *name);

/* A chain of such parts may be this long. */
#define PE_MAX_CHAIN 32

/* The name without the marks of a 32-bit calling convention: _name, _name@8 or @name@8. */
const char *pe_undecorated(const struct arch *arch, const char *name);

/* Without its name and its bytes. A PDB has a copy of these headers. */
struct pe_section pe_read_section_header(struct cursor *headers);

/* The rest is for the files of this back end. */

struct pe_image {
	struct image image;
	struct pe_layout layout;

	struct arena arena;
	VEC(struct text) unpacked; /* the contents of compressed sections, by their index */
	struct cfi_table cfi[CFI_SECTION_COUNT];
	bool has_sought_cfi[CFI_SECTION_COUNT];
};

static inline struct pe_image *pe_image_of(const struct image *image)
{
	return container_of(image, struct pe_image, image);
}

struct error *pe_read_symbols(struct image *base, struct symtab *table);
struct error *pe_size_symbols(struct image *base, struct symtab *table);

/* libbfd's name for the image's format. */
const char *pe_target_of(const struct image *image);

/* The operation of the image, by .pdata or by CFI. */
struct error *pe_bound_function(struct image *image, uint64_t address,
				struct function_bounds *bounds);
