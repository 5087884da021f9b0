/* Lines and inline frames from the CodeView records of a PDB. */
#pragma once

#include "debuginfo/source_index.h"
#include "format/pe/pdb.h"

struct error *pdb_index_open(struct image *base, const struct naming *naming,
			     struct companions *companions, struct source_index **ret);

/* The records of the type or the id stream, by their index. A zeroed one is unread. */
struct pdb_records {
	bool is_read;
	uint32_t first_index;
	struct span bytes;
	VEC(uint32_t) offsets;
};

/* A zeroed one is empty. */
struct pdb_types {
	struct pdb_records types, ids;
};

/* Appends the qualified name of the function with this id; nothing if it has none. */
struct error *pdb_function_name(struct pdb_image *pdb, struct pdb_types *types, uint32_t id,
				struct text *out);
void pdb_types_deinit(struct pdb_types *types);
