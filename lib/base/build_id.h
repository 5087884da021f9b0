/* What tells one file from another: its build id or, for want of that, its inode. */
#pragma once

#include "base/cursor.h"

/* A capture has room for no more; a longer id is known by its first bytes. */
#define BUILD_ID_MAX 20
#define BUILD_ID_HEX_SIZE (2 * BUILD_ID_MAX + 1)

struct build_id {
	uint8_t size;		     /* 0 if there is none */
	uint8_t bytes[BUILD_ID_MAX]; /* zero past `size` */
};

struct file_identity {
	uint32_t major, minor;
	uint64_t inode, generation; /* 0 if unknown */
};

/* An id of zeros only is no id. */
struct build_id build_id_from(struct span bytes);

/* None unless all `length` characters are hexadecimal digits, two for each byte. */
struct build_id build_id_from_hex(const char *digits, size_t length);

/* Whether both exist and name one build. Older captures pad short ids with zeros. */
bool build_id_matches(const struct build_id *a, const struct build_id *b);

/* Without those zeros, if they leave one of the usual 8 or 16 bytes. */
struct build_id build_id_unpadded(const struct build_id *id);

/* Returns `buffer`. */
char *build_id_hex(const struct build_id *id, char buffer[static BUILD_ID_HEX_SIZE]);

/* The GNU build id among the ELF notes in `notes`, if any. */
struct build_id build_id_from_notes(struct cursor notes);

/* The value of the first such ELF note; empty if there is none. */
struct span find_note(struct cursor notes, const char *wanted_owner, uint32_t wanted_type);
