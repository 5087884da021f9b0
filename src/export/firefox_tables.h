/* The tables through which one thread of a Firefox profile refers to code. */
#pragma once

#include "base/numbering.h"
#include "export/export.h"
#include "render/json.h"

/* Set the first three members, and zero the rest. */
struct firefox_tables {
	struct json *json;
	const struct export_input *input;
	struct numbering *libraries; /* modules; all threads share it */

	struct numbering stacks;    /* each is its prefix and its frame */
	struct numbering frames;    /* a location and a level in it; NULL marks a cut stack */
	struct numbering functions; /* a place, or NULL likewise */
	struct numbering symbols;   /* a module and an address */
	struct numbering resources; /* modules */
	struct numbering strings;
	VEC(size_t) first_frames, symbol_frames; /* by function, and by symbol */
	VEC(struct numbered) path;
};

uint32_t firefox_number_stack(struct firefox_tables *self, const struct stack *stack);

/* Writes them as members of the thread, and leaves them empty. */
void firefox_write_tables(struct firefox_tables *self);

/* Opens an object that has a length, and these columns full of nulls. */
void firefox_open_table(struct json *json, const char *key, size_t length,
			const char *const *null_columns);

void firefox_write_constant(struct json *json, const char *key, size_t count, const char *value);
