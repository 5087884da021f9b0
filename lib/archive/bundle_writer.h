/* Writes a bundle. */
#pragma once

#include "archive/manifest.h"

struct bundle_writer {
	bundled_files files;
	VEC(struct member) members;
	struct table packed; /* the names of those members */
	struct spool copies;
	struct arena arena;
};

void bundle_writer_init(struct bundle_writer *writer);
void bundle_writer_deinit(struct bundle_writer *writer);

/*
 * First of all: a file of the capture, which stays open.
 * `name` is NULL unless that is a directory.
 */
struct error *bundle_writer_add_capture(struct bundle_writer *writer, const char *name,
					struct file_part contents, uint64_t modified_at);

/* A file of the capture as it was before its dumps were dropped. Only its hash is kept. */
struct error *bundle_writer_add_original(struct bundle_writer *writer, struct file_part contents);

/*
 * Adds a copy of `contents`, unless an equal one is there, and
 * sets the hash and member of `file`.
 */
struct error *bundle_writer_add_file(struct bundle_writer *writer, struct bundled_file file,
				     const char *name, struct file_part contents);

/* Adds a line to the manifest alone. Strings are borrowed, here and above. */
struct error *bundle_writer_add_note(struct bundle_writer *writer, struct bundled_file note);

struct error *bundle_writer_write(struct bundle_writer *writer, struct sink *out);
