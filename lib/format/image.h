/*
 * One interface to every kind of file that describes code. Addresses are link-time addresses.
 * An image belongs to one thread at a time, and what it lends out lasts until it is destroyed.
 *
 * To add a format, fill a `struct image_ops` and list its opener in image.c.
 */
#pragma once

#include <elfutils/libdw.h>

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/error.h"
#include "format/mapped_range.h"
#include "format/symtab.h"

/* The form of its source lines and inline frames. lib/debuginfo has a reader for each. */
enum source_format {
	SOURCE_FORMAT_NONE,
	SOURCE_FORMAT_DWARF,
	SOURCE_FORMAT_CODEVIEW,
	SOURCE_FORMAT_OWN, /* see find_frames() */
};

struct image {
	const struct image_ops *ops;
	const struct arch *arch; /* NULL if unknown */
	struct span file;	 /* all its bytes; empty unless it is a binary */
	uint64_t offset_in_file; /* of those, if it is a member of a zip file */
	struct build_id build_id;
	uint64_t entry;	      /* where a process starts in it; 0 in a library */
	uint64_t load_base;   /* the address of its first byte in memory */
	uint64_t debug_base;  /* what its DWARF adds to every address */
	uint16_t elf_machine; /* of an ELF file, which says it even where `arch` is NULL */
	uint8_t word_size;
	bool big_endian;
	bool is_mapped;	      /* `file` is an unchanged mapping of a file */
	bool is_relocatable;  /* an object file or a kernel module, laid out from address 0 */
	bool is_debug_only;   /* it describes code that it does not hold */
	bool is_symbol_file;  /* it does not even say where that code lay in its own file */
	bool is_generated;    /* a JIT compiler made its code, which has no link-time addresses */
	bool is_from_capture; /* and lasts only as long as that */
	bool has_all_symbols; /* it is not stripped */
	enum source_format source_format;

	struct go_table *go_table; /* see go_table_of() */
	bool has_sought_go_table;
};

struct cfi_table;
struct pool;

enum cfi_section {
	CFI_EH_FRAME,
	CFI_DEBUG_FRAME,
	CFI_SECTION_COUNT,
};

/* Unwind information other than CFI. */
enum unwind_table {
	TABLE_EXIDX,
	TABLE_SFRAME,
	TABLE_GO, /* or a section that holds it; or the whole file, at address 0 */
	UNWIND_TABLE_COUNT,
};

struct image_section {
	uint64_t address;
	struct span bytes;
};

/* Zeroed if unknown. */
struct function_bounds {
	uint64_t start, end; /* of the stretch of code */
	uint64_t entry;	     /* of the function that this is a part of */
};

/* How a 32-bit Windows function has laid out its frame. */
struct frame_data {
	struct span
		program; /* in postfix, as "$eip $T0 ^ ="; empty for a record of the older kind */
	uint32_t locals_size, saved_size;
	bool spoils_frame_pointer; /* only the older kind says so */
};

/* A function at an address, in a format that needs no reader of its own. Each span may be empty. */
struct image_frame {
	struct span function, parameters; /* as people read them */
	struct span home;		  /* the source file in which it starts */
	struct span file;
	uint32_t line;
};

typedef VEC(struct image_frame) image_frames;

/* A format leaves out the operations after read_symbols() that it has no use for. */
struct image_ops {
	void (*destroy)(struct image *image);

	/* The address of the byte that a mapping has at `offset`. */
	bool (*address_of)(const struct image *image, uint64_t offset, uint64_t *address_ret);

	struct error *(*read_symbols)(struct image *image, struct symtab *table);

	struct error *(*read_variables)(struct image *image, struct symtab *table);

	/* Sets the bounds that its unwind tables give the function at `address`, if they do. */
	struct error *(*bound_function)(struct image *image, uint64_t address,
					struct function_bounds *bounds);

	/* How well its layout explains a mapping. */
	struct fit (*fit)(const struct image *image, const struct mapped_range *range);

	/* Shortens the symbols without a size, from whichever file, to what its code shows. */
	struct error *(*size_symbols)(struct image *image, struct symtab *table);

	/* The address of any symbol, function or not; 0 if there is none. */
	uint64_t (*find_symbol)(struct image *image, const char *name);

	/* The address of a function that it offers to other files; 0 if there is none. */
	struct error *(*find_export)(struct image *image, const char *name, uint64_t *address_ret);

	/*
	 * Unpacked, and empty if there is no such section. If the image is mapped and not
	 * relocatable, several threads may read different sections at once.
	 */
	struct error *(*read_section)(struct image *image, const char *name, struct span *ret);

	/* The table that would cover `address`, valid until the next call. It may be empty. */
	struct error *(*open_cfi)(struct image *image, enum cfi_section section, uint64_t address,
				  struct cfi_table **ret);

	/* False if it has none for `address`. */
	bool (*find_frame_data)(struct image *image, uint64_t address, struct frame_data *ret);

	/* Appends those at `address`, outermost first. */
	struct error *(*find_frames)(struct image *image, uint64_t address, image_frames *frames);

	/* Tells a debug file which code it describes, before any address is used. */
	void (*pair_with)(struct image *image, const struct image *code);

	/* The reverse of address_of(). */
	bool (*offset_of)(const struct image *image, uint64_t address, uint64_t *offset_ret);

	/* The stretch of code that holds `address`; empty if the file has none there. */
	struct image_section (*find_code)(const struct image *image, uint64_t address);

	/* The same for any bytes that are loaded from the file. */
	struct image_section (*find_data)(const struct image *image, uint64_t address);
	/* The procedure linkage table that holds `address`, or NULL. */
	const struct image_section *(*find_plt)(const struct image *image, uint64_t address);

	/* Empty if the image has none. */
	struct image_section (*find_table)(const struct image *image, enum unwind_table table);
};

/* Call this once, before any thread opens an image. */
void image_library_init(void);

/*
 * Opens a file of any known format, which may be compressed.
 * The image does not need `fd` afterwards.
 */
struct error *image_open(int fd, struct image **ret);

/* The same, but in a zip file it opens the ELF file that holds the byte at `offset`, if any. */
struct error *image_open_at(int fd, uint64_t offset, struct image **ret);

/* Accepts NULL. */
void image_destroy(struct image *image);

/* Says that these bytes of its file have served, so that they need not stay in memory. */
void image_release_bytes(const struct image *image, struct span bytes);

/* Of all bytes of its file. `pool` may be NULL. */
uint64_t image_hash(const struct image *image, struct pool *pool);

/* The address_of() of a format in which the two are the same. */
bool image_offset_is_address(const struct image *image, uint64_t offset, uint64_t *address_ret);

static inline bool has_source_info(const struct image *image)
{
	return image->source_format != SOURCE_FORMAT_NONE;
}

static inline struct fit image_fit(const struct image *image, const struct mapped_range *range)
{
	return image->ops->fit ? image->ops->fit(image, range) : (struct fit){ FIT_EXACT, 0 };
}

/* Each is empty where the format has no such operation. */
static inline struct image_section image_code(const struct image *image, uint64_t address)
{
	return image->ops->find_code ? image->ops->find_code(image, address)
				     : (struct image_section){ 0 };
}

static inline struct image_section image_data(const struct image *image, uint64_t address)
{
	return image->ops->find_data ? image->ops->find_data(image, address)
				     : (struct image_section){ 0 };
}

static inline struct image_section image_table(const struct image *image, enum unwind_table table)
{
	return image->ops->find_table ? image->ops->find_table(image, table)
				      : (struct image_section){ 0 };
}
