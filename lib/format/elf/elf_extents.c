/*
 * Where the symbols end that have no size, as is usual in
 * assembly, and which of them are labels.
 */
#include "base/sorted.h"
#include "disasm/extent.h"
#include "disasm/libbfd.h"
#include "format/elf/elf.h"

struct sizing {
	const struct image *image;
	struct symtab *table;
};

/* 0 if the code does not tell. */
static uint64_t measure(const struct image *image, const struct symbol *symbol)
{
	struct image_section section = image_code(image, symbol->start);
	struct cursor code = cursor_at(section.bytes, symbol->start - section.address, false);

	return function_extent(image->arch,
			       cursor_span(&code, min_u64(code.left, symbol->end - symbol->start)));
}

/* NASM names a local label after the function that it is in. */
static bool is_named_after(const struct symbol *label, const struct symbol *function)
{
	return starts_with(label->name, function->name) &&
	       label->name[strlen(function->name)] == '.';
}

/* Takes the names of the labels that lie in a function, and returns where that then ends. */
static uint64_t absorb_labels(const struct sizing *sizing, struct symbol *function, uint64_t end)
{
	const struct symbol *last = vec_last(&sizing->table->symbols);

	for (struct symbol *next = function + 1; next <= last; next++) {
		if (next->start == function->start && !next->is_local_label)
			continue;
		if (!next->is_local_label || !next->is_unsized)
			break;
		if (next->name && next->start >= end && !is_named_after(next, function))
			break;
		if (next->name && next->start >= end)
			end = next->start + measure(sizing->image, next);
		next->name = NULL;
	}
	return end;
}

/*
 * What follows a function may be others whose symbols were stripped. A label may mark the middle of
 * a routine, whose end says nothing about what follows.
 */
static void size_symbol(const struct sizing *sizing, struct symbol *symbol, bool has_labels)
{
	bool is_label = symbol->binding == BINDING_LABEL && !symbol->is_export;
	bool may_hold_labels = has_labels && symbol < vec_last(&sizing->table->symbols) &&
			       symbol[1].is_local_label;

	if (is_label && !may_hold_labels)
		return;

	uint64_t size = measure(sizing->image, symbol), end = symbol->start + size;
	if (has_labels)
		end = absorb_labels(sizing, symbol, symbol->is_local_label ? symbol->start : end);
	if (!is_label && (size || symbol->is_export))
		symbol->end = end;
}

static struct error *size_all(void *context)
{
	const struct sizing *sizing = context;
	struct symtab *table = sizing->table;
	bool has_labels = false;
	size_t kept = 0;

	vec_for_each(symbol, &table->symbols)
		has_labels |= symbol->is_local_label;
	if (has_labels && !vec_sort_by_key(&table->symbols))
		return error_no_memory();
	vec_for_each(symbol, &table->symbols) {
		if (symbol->name && symbol->is_unsized)
			size_symbol(sizing, symbol, has_labels);
	}
	for (size_t i = 0; has_labels && i < table->symbols.len; i++) {
		if (table->symbols.data[i].name)
			table->symbols.data[kept++] = table->symbols.data[i];
	}
	table->symbols.len = has_labels ? kept : table->symbols.len;
	return NULL;
}

struct error *elf_size_symbols(struct image *base, struct symtab *table)
{
	return with_libbfd(size_all, &(struct sizing){ base, table });
}
