/* Writes a bundle. */
#pragma once

#include "archive/manifest.h"

struct packer {
	bundled_files files;
	VEC(struct member) members;
	struct table packed; /* the names of those members */
	struct spool copies;
	struct arena arena;
};

void packer_init(struct packer *packer);
void packer_deinit(struct packer *packer);

/* First of all: a file of the capture, which stays open. `name` is NULL unless that is a directory.
 */
struct error *packer_add_capture(struct packer *packer, const char *name, struct file_part contents,
				 uint64_t modified_at);

/* A file of the capture as it was before its dumps were dropped. Only its hash is kept. */
struct error *packer_add_original(struct packer *packer, struct file_part contents);

/* Adds a copy of `contents`, unless an equal one is there, and sets the hash and member of `file`.
 */
struct error *packer_add_file(struct packer *packer, struct bundled_file file, const char *name,
			      struct file_part contents);

/* Adds a line to the manifest alone. Strings are borrowed, here and above. */
struct error *packer_add_note(struct packer *packer, struct bundled_file note);

struct error *packer_write(struct packer *packer, struct sink *out);
