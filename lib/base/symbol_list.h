/* The symbols of one file, as a capture may carry them. */
#pragma once

#include "base/vec.h"

struct listed_symbol {
	uint64_t address, size; /* 0 if the size is unknown */
	const char *name;
};

struct symbol_list {
	const char *path;
	enum {
		LISTED_BY_RUN_TIME_ADDRESS,
		LISTED_BY_FILE_OFFSET,
		LISTED_BY_LINK_TIME_ADDRESS,
	} addressing;
	uint64_t code_address; /* where the code starts, at link time */
	uint64_t
		code_offset; /* where that is in the file; UINT64_MAX if the mapping starts there */
	VEC(struct listed_symbol) symbols;
};

typedef VEC(struct symbol_list) symbol_lists;
