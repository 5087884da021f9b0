#include "image/symtab.h"

#include "base/sorted.h"
#include "image/demangle.h"

#define NO_SYMBOL UINT32_MAX

bool is_section_mark(const char *name)
{
	return name[0] == '_' && (equals(name, "_etext") || equals(name, "_einittext") ||
				  (name[1] == '_' && (ends_with(name, "_text_start") ||
						      ends_with(name, "_text_end"))));
}

/* Prefers the name that a programmer would write: `malloc` to `__libc_malloc` and `__GI_malloc`. */
static bool is_better_alias(const struct symbol *a, const struct symbol *b)
{
	int order = b->is_unsized - a->is_unsized;

	if (a->is_distinct && b->is_distinct)
		return false; /* The first is the one that has the lines. */
	if (!order)
		order = (a->end > a->start) - (b->end > b->start);
	if (!order)
		order = (a->binding >= BINDING_WEAK) - (b->binding >= BINDING_WEAK);
	if (!order)
		order = (a->binding > BINDING_EXPORT) - (b->binding > BINDING_EXPORT);
	if (!order)
		order = compare_u64(strspn(b->name, "_"), strspn(a->name, "_"));
	if (!order)
		order = a->binding - b->binding;
	if (!order)
		order = compare_u64(strcspn(b->name, "@"), strcspn(a->name, "@"));
	return (order ? order : strcmp(b->name, a->name)) > 0;
}

/* Whether `name` is `stem` with something put before it, as __libc_malloc and je_malloc are malloc.
 */
static bool has_stem(const char *name, const char *stem)
{
	stem += strspn(stem, "_");

	size_t length = strcspn(name, ".@"), stem_length = strcspn(stem, ".@");
	return length >= stem_length && !strncmp(name + length - stem_length, stem, stem_length) &&
	       (length == stem_length || name[length - stem_length - 1] == '_');
}

/* The names that the C library has for its own use are all aliases. */
static bool is_plain_function(const struct symbol *symbol)
{
	return symbol->binding == BINDING_GLOBAL ||
	       (symbol->binding == BINDING_LOCAL && symbol->name[0] != '_');
}

/*
 * Nothing in a symbol table tells a folded function from an alias. But C++ and Rust have no aliases
 * to speak of, a compiler folds only local functions, and aliases tend to be weak or named alike.
 */
static bool is_folded_into(const struct symtab *table, const struct symbol *other,
			   const struct symbol *best)
{
	if (other->is_unsized != best->is_unsized || other->end != best->end || other->is_plt ||
	    other->binding < BINDING_LOCAL || other->binding == BINDING_OLD_VERSION)
		return false;
	if (other->is_distinct)
		return true;
	if (has_stem(other->name, best->name) || has_stem(best->name, other->name))
		return false;
	if (is_mangled(other->name) && is_mangled(best->name))
		return true;
	return is_plain_function(other) && is_plain_function(best) &&
	       (table->linker_folds || best->binding == BINDING_LOCAL);
}

/* Finds the end of the symbols that start where the one at `first` does. Returns the best of them.
 */
static struct symbol find_best_alias(const struct symtab *table, size_t first, size_t *end_ret)
{
	const struct symbol *symbols = table->symbols.data, *best = &symbols[first];

	for (*end_ret = first + 1; !table->reuses_addresses && *end_ret < table->symbols.len &&
				   symbols[*end_ret].start == best->start;
	     ++*end_ret) {
		if (is_better_alias(&symbols[*end_ret], best))
			best = &symbols[*end_ret];
	}
	return *best;
}

/* The last of the first `count` symbols that has not ended by `address`. */
static uint32_t find_open(const struct symbol *symbols, size_t count, uint64_t address)
{
	uint32_t index = count ? (uint32_t)(count - 1) : NO_SYMBOL;

	while (index != NO_SYMBOL && symbols[index].end <= address)
		index = symbols[index].enclosing;
	return index;
}

bool symtab_finish(struct symtab *table)
{
	struct symbol *symbols = table->symbols.data;
	size_t kept = 0;

	if (!vec_sort_by_key(&table->symbols))
		return false;
	for (size_t first = 0, next; first < table->symbols.len; first = next) {
		struct symbol best = find_best_alias(table, first, &next);
		size_t group = kept;

		if (best.is_unsized && find_open(symbols, kept, best.start) != NO_SYMBOL)
			continue; /* a label inside a function */
		for (size_t i = first; i < next; i++) {
			if (symbols[i].name != best.name &&
			    is_folded_into(table, &symbols[i], &best))
				symbols[kept++] = symbols[i];
		}
		symbols[kept++] = best; /* last, where a search finds it first */
		for (; group < kept; group++) {
			symbols[group].enclosing = find_open(symbols, group, best.start);
			if (best.is_unsized && next < table->symbols.len)
				symbols[group].end = min_u64(best.end, symbols[next].start);
		}
	}
	table->symbols.len = kept;
	return true;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t address)
{
	uint32_t index =
		find_open(table->symbols.data, vec_rank(&table->symbols, address), address);

	return index == NO_SYMBOL ? NULL : &table->symbols.data[index];
}

const struct symbol *symtab_next_rival(const struct symtab *table, const struct symbol *previous,
				       uint64_t address)
{
	const struct symbol *symbols = table->symbols.data;
	uint32_t index = find_open(symbols, (uint32_t)(previous->enclosing + 1), address);

	return index != NO_SYMBOL &&
			       (table->reuses_addresses || symbols[index].start == previous->start)
		       ? &symbols[index]
		       : NULL;
}

void symtab_deinit(struct symtab *table)
{
	vec_free(&table->symbols);
	arena_deinit(&table->arena);
}
