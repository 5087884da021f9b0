/* The entries of Go's table of functions. */
#include "format/go/go_table.h"

#define FLAG_WRITES_SP 2
#define VALUES_OF_INLINING 2
#define DATA_OF_INLINING 3

static struct cursor cursor_in(const struct go_table *table, struct span part, uint64_t offset)
{
	return cursor_at(part, offset, table->image->big_endian);
}

/* NULL unless a whole string starts there. */
static const char *string_at(struct span strings, uint64_t offset)
{
	struct cursor cursor = cursor_at(strings, offset - !!offset, false);
	bool is_start = !offset || !cursor_u8(&cursor);
	const char *string = cursor_string(&cursor);

	return is_start && *string ? string : NULL;
}

static size_t address_size(const struct go_table *table)
{
	return table->version == GO_1_16 ? table->image->word_size : 4;
}

/* The row after the last has where the code ends. */
static uint64_t read_row(const struct go_table *table, uint32_t index, uint64_t *offset_ret)
{
	size_t size = address_size(table);
	struct cursor row = cursor_in(table, table->functions, (uint64_t)index * 2 * size);
	uint64_t start = table->text + cursor_uint(&row, size);

	*offset_ret = cursor_uint(&row, size);
	return start;
}

/* `rest` starts with the offsets of the function's other value tables, and then has its data. */
static void find_inlining(struct go_function *function, struct cursor rest, uint32_t value_count,
			  uint8_t data_count)
{
	const struct go_table *table = function->table;
	struct cursor values = cursor_slice(&rest, (uint64_t)value_count * 4);
	size_t size = address_size(table);

	cursor_skip(&values, VALUES_OF_INLINING * sizeof(uint32_t));
	cursor_skip(&rest, (table->functions.size - rest.left) % size + DATA_OF_INLINING * size);
	function->inline_tree = cursor_uint(&rest, size);
	function->inline_values =
		data_count > DATA_OF_INLINING && cursor_ok(&rest) &&
				function->inline_tree !=
					(table->version == GO_1_16 ? 0 : UINT32_MAX)
			? cursor_u32(&values)
			: 0;
}

bool go_function_at(const struct go_table *table, uint32_t index, struct go_function *ret)
{
	uint64_t offset, next_offset;

	*ret = (struct go_function){ .table = table,
				     .start = read_row(table, index, &offset),
				     .end = read_row(table, index + 1, &next_offset) };

	struct cursor entry = cursor_in(table, table->functions, offset);
	bool agrees = table->text + cursor_uint(&entry, address_size(table)) == ret->start;
	ret->name = string_at(table->names, cursor_u32(&entry));
	cursor_skip(&entry, 8); /* the size of its arguments, and where it runs deferred calls */
	ret->sp_values = cursor_u32(&entry);
	ret->file_values = cursor_u32(&entry);
	ret->line_values = cursor_u32(&entry);
	uint32_t value_count = cursor_u32(&entry);
	ret->first_file = cursor_u32(&entry);
	ret->first_line = table->version >= GO_1_20 ? cursor_u32(&entry) : 0;
	cursor_skip(&entry, 1); /* its role */
	ret->writes_sp = cursor_u8(&entry) & FLAG_WRITES_SP;
	cursor_skip(&entry, 1);
	uint8_t data_count = cursor_u8(&entry);
	find_inlining(ret, entry, value_count, data_count);
	return agrees && cursor_ok(&entry) && ret->name && ret->sp_values && ret->start < ret->end;
}

bool go_find_function(const struct go_table *table, uint64_t address, struct go_function *ret)
{
	uint32_t index = 0;
	uint64_t offset;

	for (uint32_t count = table->function_count, half; count > 1; count -= half) {
		half = count / 2;
		index = read_row(table, index + half, &offset) <= address ? index + half : index;
	}
	return go_function_at(table, index, ret) && address >= ret->start && address < ret->end;
}

/* Pairs of a change of the value, with its sign in the lowest bit, and how far that value holds. */
int32_t go_value_at(const struct go_function *function, uint32_t values, uint64_t address)
{
	const struct go_table *table = function->table;
	struct cursor pairs = cursor_in(table, table->values, values);
	uint32_t value = UINT32_MAX;

	for (uint64_t reach = function->start; values && pairs.left;) {
		uint32_t change = (uint32_t)cursor_uleb128(&pairs);

		if (!change && reach != function->start)
			break;
		value += -(change & 1) ^ change >> 1;
		reach += cursor_uleb128(&pairs) * table->quantum;
		if (address < reach && cursor_ok(&pairs))
			return (int32_t)value;
	}
	return -1;
}

const char *go_file_at(const struct go_function *function, uint64_t address)
{
	const struct go_table *table = function->table;
	int32_t number = go_value_at(function, function->file_values, address);
	struct cursor entry = cursor_in(table, table->unit_files,
					((uint64_t)function->first_file + (uint32_t)number) * 4);
	uint32_t offset = cursor_u32(&entry);

	return number >= 0 && cursor_ok(&entry) ? string_at(table->files, offset) : NULL;
}

bool go_read_call(const struct go_function *function, int32_t index, struct go_call *ret)
{
	const struct go_table *table = function->table;
	bool is_new = table->version >= GO_1_20;
	uint64_t tree = table->data_base + function->inline_tree;
	struct image_section data = image_data(table->image, tree);
	struct cursor entry = cursor_in(table, data.bytes, tree - data.address);

	cursor_array(&entry, (uint32_t)index, is_new ? 16 : 20);
	cursor_skip(&entry, is_new ? 4 : 12);
	ret->name = string_at(table->names, cursor_u32(&entry));
	ret->site = function->start + cursor_u32(&entry);
	ret->first_line = is_new ? cursor_u32(&entry) : 0;
	/* A call comes after the one that it lies in. */
	return table->has_data_base && cursor_ok(&entry) && ret->name &&
	       ret->site < function->end &&
	       go_value_at(function, function->inline_values, ret->site) < index;
}

bool go_add_symbols(const struct go_table *table, struct symtab *symbols)
{
	struct go_function function;

	for (uint32_t i = 0; i < table->function_count; i++) {
		if (go_function_at(table, i, &function) &&
		    !symtab_add(symbols, (struct symbol){ .start = function.start,
							  .end = function.end,
							  .name = function.name,
							  .binding = BINDING_GLOBAL,
							  .is_verbatim = true }))
			return false;
	}
	return true;
}
