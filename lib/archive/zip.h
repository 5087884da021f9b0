/* Zip files, from which Android's loader maps libraries that are stored as they are. */
#pragma once

#include "base/cursor.h"
#include "base/sink.h"

#define ZIP_MAGIC "PK\3\4"

/* Whether a loader would take a file of this name for one. */
bool is_zip_path(const char *path);

/* The contents of the uncompressed member that holds the byte at `offset`; empty if none does. */
struct span zip_member_at(struct span file, uint64_t offset);

/* Writes a zip file that has `member` at `offset`, under no name, and only zeros before it. */
struct error *zip_write_member(struct sink *out, uint64_t offset, struct span member);
