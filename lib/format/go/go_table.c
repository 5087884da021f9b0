/*
 * Finds Go's table of functions in an image. The addresses that it counts from are in the runtime's
 * record of the module, which has no name in a stripped file and changes from version to version.
 */
#include "format/go/go_table.h"

#include "base/encoder.h"

#define MOST_CANDIDATES 16
#define CHECKED_FUNCTIONS 32
#define CHECKED_ENTRIES 4096

/* Words in the record of the module. */
enum {
	MODULE_FIRST_PC = 20,
	MODULE_DATA_BASE_EARLIEST = 38,
	MODULE_DATA_BASE_LATEST = 48,
};

static bool read_version(uint32_t magic, enum go_version *ret)
{
	*ret = magic == 0xfffffffa ? GO_1_16 : magic == 0xfffffff0 ? GO_1_18 : GO_1_20;
	return *ret != GO_1_20 || magic == 0xfffffff1;
}

static bool read_header(struct go_table *table, struct span bytes)
{
	struct span *parts[] = { &table->names, &table->unit_files, &table->files, &table->values,
				 &table->functions };
	size_t word_size = table->image->word_size;
	struct cursor header = cursor_over(bytes, table->image->big_endian);

	if (!read_version(cursor_u32(&header), &table->version) || cursor_u16(&header))
		return false;
	table->quantum = cursor_u8(&header);

	bool fits = cursor_u8(&header) == word_size && table->quantum && table->quantum <= 4;
	uint64_t count = cursor_uint(&header, word_size);
	cursor_skip(&header, table->version == GO_1_16 ? word_size : 2 * word_size);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct cursor part = cursor_at(bytes, cursor_uint(&header, word_size), false);

		*parts[i] = cursor_rest(&part);
	}
	table->function_count = (uint32_t)count;
	return fits && cursor_ok(&header) && table->names.size && count &&
	       count < min_u64(table->functions.size / 8, UINT32_MAX);
}

/* It starts with pointers to the table and to its names, and the linker puts it after both. */
static struct cursor find_module(const struct go_table *table, struct image_section whole)
{
	const struct image *image = table->image;
	uint64_t address = image->debug_base + whole.address;
	struct cursor file =
		cursor_at(image->file, (uintptr_t)whole.bytes.data - (uintptr_t)image->file.data,
			  image->big_endian);
	uint8_t start[2 * sizeof(uint64_t)];

	store_uint(start, address, image->word_size, image->big_endian);
	store_uint(start + image->word_size, address + (whole.bytes.size - table->names.size),
		   image->word_size, image->big_endian);

	const uint8_t *found =
		file.left ? memmem(file.position, file.left, start, 2 * (size_t)image->word_size)
			  : NULL;
	cursor_skip(&file, found ? (uint64_t)(found - file.position) : UINT64_MAX);
	return file;
}

static uint64_t module_address(const struct go_table *table, struct cursor module, size_t index)
{
	cursor_array(&module, index, table->image->word_size);
	return cursor_uint(&module, table->image->word_size) - table->image->debug_base;
}

/* The first call that the function's code passes through; -1 if none is near its start. */
static int32_t some_call_of(const struct go_function *function)
{
	int32_t index = -1;

	for (uint64_t address = function->start;
	     function->inline_values && index < 0 &&
	     address < min_u64(function->end, function->start + 256);
	     address += 4)
		index = go_value_at(function, function->inline_values, address);
	return index;
}

static bool has_sound_calls(const struct go_table *table)
{
	uint32_t checked = 0;

	for (uint32_t i = 0;
	     i < min_u64(table->function_count, CHECKED_ENTRIES) && checked < CHECKED_FUNCTIONS;
	     i++) {
		struct go_function function;
		struct go_call call;
		int32_t index = go_function_at(table, i, &function) ? some_call_of(&function) : -1;

		if (index >= 0 && (!go_read_call(&function, index, &call) ||
				   call.name == (const char *)table->names.data))
			return false;
		checked += index >= 0;
	}
	return checked;
}

/* The right word is the one by which the inlined calls make sense. */
static void find_data_base(struct go_table *table, struct cursor module)
{
	table->has_data_base = true;
	for (size_t index = MODULE_DATA_BASE_EARLIEST; index <= MODULE_DATA_BASE_LATEST; index++) {
		table->data_base = module_address(table, module, index);
		if (has_sound_calls(table))
			return;
	}
	table->has_data_base = false;
}

/* A linker may have put other code among the functions, and then their offsets are no addresses. */
static bool place_table(struct go_table *table, struct image_section whole)
{
	if (table->version == GO_1_16) {
		table->text = table->data_base = -table->image->debug_base;
		table->has_data_base = true;
		return true;
	}

	struct cursor module = find_module(table, whole);
	struct cursor rows = cursor_over(table->functions, table->image->big_endian);
	uint32_t first = cursor_u32(&rows);

	cursor_skip(&rows, (uint64_t)table->function_count * 8 - 4);
	table->text = module_address(table, module, MODULE_FIRST_PC) - first;
	if (!cursor_ok(&module) ||
	    module_address(table, module, MODULE_FIRST_PC + 1) != table->text + cursor_u32(&rows))
		return false;
	find_data_base(table, module);
	return true;
}

static bool find_table(struct go_table *table)
{
	const struct image *image = table->image;
	struct image_section part = image_table(table->image, TABLE_GO);
	struct cursor rest = cursor_over(part.bytes, false);

	for (uint32_t candidates = 0; rest.left && candidates < MOST_CANDIDATES;
	     cursor_skip(&rest, 4)) {
		struct image_section whole = { 0, { rest.position, rest.left } };

		if (!read_header(table, whole.bytes))
			continue;
		whole.address = part.address + (part.bytes.size - rest.left);
		if ((part.address ||
		     image->ops->address_of(image, whole.address, &whole.address)) &&
		    place_table(table, whole))
			return true;
		candidates++;
	}
	return false;
}

struct error *go_table_of(struct image *image, const struct go_table **ret)
{
	struct go_table table = { .image = image };

	*ret = image->go_table;
	if (image->has_sought_go_table)
		return NULL;
	image->has_sought_go_table = true;
	if (!find_table(&table))
		return NULL;
	*ret = image->go_table = malloc(sizeof(table));
	if (!image->go_table)
		return error_no_memory();
	*image->go_table = table;
	return NULL;
}
