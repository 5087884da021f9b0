/* The inline sites among a procedure's records. */
#pragma once

#include "base/cursor.h"

/* An inlined call that covers some address, and where in the inlined function that is. */
struct inline_site {
	uint32_t function; /* an index into the id stream */
	int64_t line;	   /* counted from the function's first */
	bool has_file;	   /* else it is the file that the function starts in */
	uint32_t file;
};

/*
 * Moves `records`, which starts inside a procedure, into the next site that covers the address at
 * `offset` from the start of that part of the procedure. False if there is none before the
 * procedure or site ends.
 */
bool pdb_enter_inline_site(struct cursor *records, uint32_t part, uint64_t offset,
			   struct inline_site *ret);
