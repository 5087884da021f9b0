/* The kernel's symbol list, and images of the kernel and its modules made from it. */
#pragma once

#include "base/text.h"
#include "format/image.h"

struct kallsyms;

/* Takes over `contents`. A list without addresses, as unprivileged users see it, is an error. */
struct error *kallsyms_parse(struct text *contents, struct kallsyms **ret);

/* Its images must go first. Accepts NULL. */
void kallsyms_destroy(struct kallsyms *kallsyms);

/* The address of a symbol of the kernel proper; 0 if there is none. */
uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name);

/* The lowest address of a module's code; 0 if the list lacks the module. */
uint64_t kallsyms_module_start(const struct kallsyms *kallsyms, const char *module);

/* Which part of the list an image shows. Its offsets are addresses of the recorded kernel. */
struct kallsyms_view {
	const char *module;  /* NULL for the kernel proper */
	uint64_t start, end; /* only symbols in this range */
	uint64_t slide;	     /* recorded address minus listed address */
};

struct error *kallsyms_image(const struct kallsyms *kallsyms, struct kallsyms_view view,
			     struct image **ret);

/* The list that an image shows; NULL for any other kind of image. */
const struct kallsyms *kallsyms_of(const struct image *image);

/* Appends the list in the form that the kernel gives it. */
void kallsyms_format(const struct kallsyms *kallsyms, struct text *out);
