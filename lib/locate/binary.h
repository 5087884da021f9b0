/* The files that were found for one piece of code, and how. It belongs to one thread at a time. */
#pragma once

#include "base/intern.h"
#include "image/image.h"

enum verdict {
	VERDICT_USED,
	VERDICT_ABSENT,
	VERDICT_REFUSED, /* it is there, but is not, or may not be, what ran */
	VERDICT_DAMAGED,
};

/* One place that was tried. */
struct attempt {
	const char *path;
	enum verdict verdict;
	const char *reason; /* NULL if it was used or absent */
};

/* What came of it, in words. */
static inline const char *attempt_outcome(const struct attempt *attempt)
{
	if (attempt->reason)
		return attempt->reason;
	return attempt->verdict == VERDICT_USED ? "used" : "not found";
}

/* A zeroed one stands for code of which nothing was found. */
struct binary {
	struct image *image;
	VEC(struct attempt) attempts;
	struct arena arena;
	const char *image_path;

	bool has_symtab;
	struct symtab symtab;
	const char **symbol_names; /* those worked out so far, by index in `symtab` */
};

/* How names are wanted, and where they are kept. */
struct naming {
	struct string_pool *strings;
	bool demangle;
};

/* A function at an address. The strings are interned; each is NULL if unknown. */
struct source_frame {
	const char *function;
	const char *file;
	uint32_t line;
	bool inlined;
};

struct description {
	bool has_address;
	uint64_t address;	      /* the link-time address */
	uint64_t symbol_offset;	      /* from the start of the symbol that holds it */
	uint32_t count;		      /* at least 1 */
	struct source_frame frames[]; /* innermost first */
};

void binary_deinit(struct binary *binary);

/* Records an attempt. The reason, if any, is formatted. */
struct error *binary_note(struct binary *binary, const char *path, enum verdict verdict,
			  const char *format, ...) PRINTF_LIKE(4, 5);

/* Consumes the outcome of reading `path`: only a fatal error comes back, any other is recorded. */
struct error *binary_note_error(struct binary *binary, const char *path, struct error *err);

/* Takes `image` as the file of the code. */
struct error *binary_accept(struct binary *binary, const char *path, struct image *image);

/* The link-time address of the byte that a mapping has at `offset`. */
bool binary_address_of(const struct binary *binary, uint64_t offset, uint64_t *address_ret);

/* Does ahead of time the work that the first binary_describe() would. */
struct error *binary_prepare_names(struct binary *binary);

/* What is at `address`. The result lasts as long as the binary. Needs an image. */
struct error *binary_describe(struct binary *binary, const struct naming *naming, uint64_t address,
			      const struct description **ret);
