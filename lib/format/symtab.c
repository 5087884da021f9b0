#include "format/symtab.h"

#include "base/sorted.h"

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

/* The last of the first `count` symbols that has not ended by `address`. */
static uint32_t find_open(const struct symbol *symbols, size_t count, uint64_t address)
{
	uint32_t index = count ? (uint32_t)(count - 1) : NO_SYMBOL;

	while (index != NO_SYMBOL && symbols[index].end <= address)
		index = symbols[index].enclosing;
	return index;
}

/*
 * Whether `name` is `stem` with something put before it, as
 * __libc_malloc and je_malloc are malloc.
 */
static bool has_stem(const char *name, const char *stem)
{
	stem += strspn(stem, "_");

	size_t length = strcspn(name, ".@"), stem_length = strcspn(stem, ".@");
	return length >= stem_length && !strncmp(name + length - stem_length, stem, stem_length) &&
	       (length == stem_length || name[length - stem_length - 1] == '_');
}

static bool is_strong(const struct symbol *symbol)
{
	return symbol->binding == BINDING_GLOBAL ||
	       (symbol->binding == BINDING_LOCAL && symbol->name[0] != '_');
}

/*
 * Nothing in a symbol table tells a folded function from an alias. But C++ and Rust have no aliases
 * to speak of, a compiler folds only static functions, and aliases tend to be weak or named alike.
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
	return is_strong(other) && is_strong(best) &&
	       (table->linker_folds || (best->file && other->file));
}

/* The symbols that start at one address. */
struct alias_group {
	struct symbol best;
	size_t end;
};

static struct alias_group group_from(const struct symtab *table, size_t first)
{
	const struct symbol *symbols = table->symbols.data, *best = &symbols[first];
	struct alias_group group = { .end = first + 1 };

	for (; !table->reuses_addresses && group.end < table->symbols.len &&
	       symbols[group.end].start == best->start;
	     group.end++) {
		if (is_better_alias(&symbols[group.end], best))
			best = &symbols[group.end];
	}
	group.best = *best;
	return group;
}

/*
 * Puts the best of a group after its rivals, where a search finds
 * it first. Returns how many are kept then.
 */
static size_t keep_group(struct symtab *table, size_t kept, size_t first,
			 const struct alias_group *group)
{
	struct symbol *symbols = table->symbols.data;
	size_t start = kept;

	for (size_t i = first; i < group->end; i++) {
		if (symbols[i].name != group->best.name &&
		    is_folded_into(table, &symbols[i], &group->best))
			symbols[kept++] = symbols[i];
	}
	symbols[kept++] = group->best;
	for (size_t i = start; i < kept; i++) {
		symbols[i].enclosing = find_open(symbols, i, group->best.start);
		if (group->best.is_unsized && group->end < table->symbols.len)
			symbols[i].end = min_u64(group->best.end, symbols[group->end].start);
	}
	return kept;
}

bool symtab_finish(struct symtab *table)
{
	size_t kept = 0;

	if (!vec_sort_by_key(&table->symbols))
		return false;
	for (size_t first = 0; first < table->symbols.len;) {
		struct alias_group group = group_from(table, first);
		bool is_label_in_function =
			group.best.is_unsized &&
			find_open(table->symbols.data, kept, group.best.start) != NO_SYMBOL;

		if (!is_label_in_function)
			kept = keep_group(table, kept, first, &group);
		first = group.end;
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
	vec_free(&table->files);
	arena_deinit(&table->arena);
}
