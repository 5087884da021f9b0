/*
 * The table of functions that Go's runtime keeps for itself (.gopclntab), as Go 1.16 and later
 * write it. Stripping leaves it in place. Addresses are those of the image.
 */
#pragma once

#include "format/image.h"

/* By the first version that has the layout. */
enum go_version {
	GO_1_16,
	GO_1_18,
	GO_1_20,
};

struct go_table {
	const struct image *image;
	enum go_version version;
	uint8_t quantum; /* the unit of addresses in its value tables */
	uint32_t function_count;
	/* Each reaches to the end of the table. */
	struct span names, unit_files, files, values, functions;
	uint64_t text;	    /* what the entries of functions count from */
	uint64_t data_base; /* what their data counts from */
	bool has_data_base;
};

struct go_function {
	const struct go_table *table;
	uint64_t start, end;
	const char *name;
	uint32_t sp_values, file_values, line_values, inline_values; /* 0 if it has none */
	uint32_t first_file;
	uint32_t first_line;  /* that of its keyword; 0 before Go 1.20 */
	uint64_t inline_tree; /* counts from the table's `data_base` */
	bool writes_sp;	      /* in a way that its table does not describe; Go 1.16 does not say */
};

/* A call that was inlined. */
struct go_call {
	const char *name;
	uint64_t site;	     /* an address that has the caller's file, line and call */
	uint32_t first_line; /* of the function that was called */
};

/* Sets `*ret` to that of the image, which keeps it; to NULL if it has none that is sound. */
struct error *go_table_of(struct image *image, const struct go_table **ret);

/* False for a damaged entry, and for code that Go's tools did not make. */
bool go_function_at(const struct go_table *table, uint32_t index, struct go_function *ret);
bool go_find_function(const struct go_table *table, uint64_t address, struct go_function *ret);

/* What one of the function's value tables has at `address`; -1 if nothing. */
int32_t go_value_at(const struct go_function *function, uint32_t values, uint64_t address);

/* NULL if unknown. */
const char *go_file_at(const struct go_function *function, uint64_t address);

/* Of the calls that are inlined into the function; the table `inline_values` gives indices. */
bool go_read_call(const struct go_function *function, int32_t index, struct go_call *ret);

/* False if memory ran out. */
MUST_CHECK bool go_add_symbols(const struct go_table *table, struct symtab *symbols);
