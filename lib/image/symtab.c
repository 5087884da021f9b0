#include "image/symtab.h"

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

/* Returns the best of the symbols that start where `*next` does, and moves `*next` past them. */
static struct symbol take_best_alias(const struct symtab *table, size_t *next)
{
	const struct symbol *symbols = table->symbols.data, *best = &symbols[*next];

	while (++*next < table->symbols.len && symbols[*next].start == best->start) {
		if (is_better_alias(&symbols[*next], best))
			best = &symbols[*next];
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
	for (size_t next = 0; next < table->symbols.len;) {
		struct symbol symbol = take_best_alias(table, &next);

		symbol.enclosing = find_open(symbols, kept, symbol.start);
		if (symbol.is_unsized && symbol.enclosing != NO_SYMBOL)
			continue; /* a label inside a function */
		if (symbol.is_unsized && next < table->symbols.len)
			symbol.end = min_u64(symbol.end, symbols[next].start);
		symbols[kept++] = symbol;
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

void symtab_deinit(struct symtab *table)
{
	vec_free(&table->symbols);
	arena_deinit(&table->arena);
}
