/* Function symbols from any number of sources, searchable by address. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* Of several names for one address, the one with the highest binding tends to be the public one. */
enum binding {
	BINDING_LABEL,
	BINDING_EXPORT, /* of a PE, which may be an alias for other programs only */
	BINDING_LOCAL,
	BINDING_OLD_VERSION,
	BINDING_WEAK,
	BINDING_GLOBAL
};

struct symbol {
	uint64_t start, end; /* an empty one only ends an unsized one before it */
	const char *name;    /* as stored; it belongs to the image, or to the table's arena */
	uint32_t enclosing;  /* the table's own */
	uint32_t file; /* one more than the index of its source file; 0 unless it is local to one */
	uint8_t binding;
	bool is_unsized : 1;  /* it reaches to the next symbol, and `end` is only a bound */
	bool is_verbatim : 1; /* a JIT compiler made it up: it is neither mangled nor versioned */
	bool is_export : 1;   /* from a table that leaves out the functions which are not */
	bool is_local_label : 1; /* it may mark a place in the function before it */
	bool is_thumb : 1;
	bool is_distinct : 1; /* it is known to be a function of its own, and no alias of another */
	bool is_plt : 1;      /* a stub that jumps to the function of this name */
	bool is_part : 1;     /* of a function that starts elsewhere */
};

struct symtab {
	VEC(struct symbol) symbols;
	VEC(const char *) files; /* they belong to the images */
	struct arena arena;
	bool has_ada;	       /* GNAT has made some of its code */
	bool has_statics;      /* among COFF symbols, which then leave no function out */
	bool linker_folds;     /* it may have given identical functions one address */
	bool reuses_addresses; /* symbols that overlap held their addresses one after the other */
};

static inline bool is_mangled(const char *name)
{
	return starts_with(name, "_Z") || starts_with(name, "_R") || name[0] == '?';
}

/* The kernel's linker script puts these between functions, where they would name padding. */
bool is_section_mark(const char *name);

MUST_CHECK static inline bool symtab_add(struct symtab *table, struct symbol symbol)
{
	return vec_push(&table->symbols, symbol);
}

/* Call this between the last symtab_add() and the first symtab_find(). False if memory ran out. */
MUST_CHECK bool symtab_finish(struct symtab *table);

/* The innermost symbol that covers `address`. NULL between symbols. */
const struct symbol *symtab_find(const struct symtab *table, uint64_t address);

/*
 * After symtab_find() and then after each result: another function that `address` may as well
 * belong to, or NULL. Aliases are not among them.
 */
const struct symbol *symtab_next_rival(const struct symtab *table, const struct symbol *previous,
				       uint64_t address);

void symtab_deinit(struct symtab *table);
