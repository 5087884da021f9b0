#include "format/dwarf/cfi_table.h"

#include <dwarf.h>

#include "base/sorted.h"

/* .eh_frame_hdr as linkers write it: a version and three encodings, a pointer, a count, rows. */
#define HEADER_VERSION 1
#define TARGET_OFFSET 4
#define COUNT_OFFSET 8
#define ROW_SIZE 8

enum column {
	COLUMN_CODE,
	COLUMN_ENTRY,
};

uint64_t cfi_header_target(const struct image *image, struct image_section header)
{
	struct cursor cursor = cursor_over(header.bytes, image->big_endian);
	uint8_t version = cursor_u8(&cursor), encoding = cursor_u8(&cursor);

	cursor_skip(&cursor, 2);

	int64_t distance = cursor_s32(&cursor);
	if (!cursor_ok(&cursor) || version != HEADER_VERSION ||
	    encoding != (DW_EH_PE_pcrel | DW_EH_PE_sdata4))
		return 0;
	return header.address + TARGET_OFFSET + (uint64_t)distance;
}

static struct span rows_of(const struct image *image, struct span header)
{
	struct cursor cursor = cursor_at(header, 2, image->big_endian);
	uint8_t count_encoding = cursor_u8(&cursor), row_encoding = cursor_u8(&cursor);

	if (count_encoding != DW_EH_PE_udata4 ||
	    row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return (struct span){ 0 };
	cursor = cursor_at(header, COUNT_OFFSET, image->big_endian);
	return cursor_array(&cursor, cursor_u32(&cursor), ROW_SIZE);
}

static size_t row_count(const struct cfi_table *table)
{
	return table->header_rows.size / ROW_SIZE;
}

static ALWAYS_INLINE uint64_t indexed_address(const struct cfi_table *table, size_t row,
					      enum column column)
{
	struct cursor cursor =
		cursor_at(table->header_rows, row * ROW_SIZE + column * sizeof(int32_t),
			  table->entries.image->big_endian);

	return table->header.address + (uint64_t)(int64_t)cursor_s32(&cursor);
}

static bool is_index_sorted(const struct cfi_table *table)
{
	uint64_t previous = 0;

	for (size_t row = 0; row < row_count(table); row++) {
		uint64_t address = indexed_address(table, row, COLUMN_CODE);

		if (address < previous)
			return false;
		previous = address;
	}
	return true;
}

static bool adopt_index(struct cfi_table *table)
{
	const struct image *image = table->entries.image;
	uint64_t target = cfi_header_target(image, table->header);

	table->header_rows = rows_of(image, table->header.bytes);
	if (!target || target != table->entries.section.address || !is_index_sorted(table))
		table->header_rows.size = 0;
	return table->header_rows.size;
}

/* What the linker has discarded is left at address 0. */
static bool build_index(struct cfi_table *table)
{
	for (uint64_t offset = 0, next; offset < table->entries.section.bytes.size; offset = next) {
		struct fde fde;

		if (cfi_read_fde(&table->entries, offset, &fde, &next) && fde.start && fde.size &&
		    !vec_push(&table->own_index, (struct indexed_fde){ fde.start, offset }))
			return false;
	}
	return vec_sort_by_key(&table->own_index);
}

struct error *cfi_table_open(struct cfi_table *table, const struct image *image,
			     enum cfi_section which, struct image_section frames,
			     struct image_section header)
{
	*table = (struct cfi_table){ .entries = { image, which, frames }, .header = header };
	return error_unless_allocated(adopt_index(table) || build_index(table));
}

void cfi_table_close(struct cfi_table *table)
{
	vec_free(&table->own_index);
}

static uint64_t find_by_header(const struct cfi_table *table, uint64_t address)
{
	size_t row = 0;

	for (size_t count = row_count(table), half; count > 1; count -= half) {
		half = count / 2;
		row = indexed_address(table, row + half, COLUMN_CODE) <= address ? row + half : row;
	}
	return indexed_address(table, row, COLUMN_ENTRY) - table->entries.section.address;
}

bool cfi_table_find(const struct cfi_table *table, uint64_t address, struct fde *ret)
{
	size_t rank = vec_rank(&table->own_index, address);
	uint64_t next;

	if (!rank && !table->header_rows.size)
		return false;
	return cfi_read_fde(&table->entries,
			    rank ? table->own_index.data[rank - 1].offset
				 : find_by_header(table, address),
			    ret, &next) &&
	       address - ret->start < ret->size;
}

struct function_bounds cfi_table_bounds(const struct cfi_table *table, uint64_t address)
{
	struct fde fde;

	return cfi_table_find(table, address, &fde)
		       ? (struct function_bounds){ fde.start, fde.start + fde.size, fde.start }
		       : (struct function_bounds){ 0 };
}
