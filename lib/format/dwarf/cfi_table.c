/*
 * With an index, each entry is vetted when first looked up, which spares reading the whole of a
 * large table. Without one libdw goes through all entries, so the unsafe ones are struck out
 * beforehand.
 */
#include "format/dwarf/cfi_table.h"

#include <dwarf.h>

/* .eh_frame_hdr as linkers write it: a version and three encodings, a pointer, a count, rows. */
#define HEADER_VERSION 1
#define TARGET_OFFSET 4
#define COUNT_OFFSET 8
#define ROW_SIZE 8

/* In an FDE, after its length and its CIE. */
#define FDE_START_OFFSET 8

/* What an entry is filled with so that it is neither a CIE nor refers to one. */
#define STRUCK_OUT 0xfe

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

static struct span header_rows(const struct image *image, struct span header)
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
	return table->index.size / ROW_SIZE;
}

static ALWAYS_INLINE uint64_t indexed_address(const struct cfi_table *table, size_t row,
					      enum column column)
{
	struct cursor cursor = cursor_at(table->index, row * ROW_SIZE + column * sizeof(int32_t),
					 table->entries.image->big_endian);

	return table->file.addresses[EH_FRAME_HDR] + (uint64_t)(int64_t)cursor_s32(&cursor);
}

/* Only then does libdw's search end at the same row as the one here. */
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

static bool adopt_index(struct cfi_table *table, struct image_section header)
{
	const struct image *image = table->entries.image;
	uint64_t target = cfi_header_target(image, header);

	table->file.addresses[EH_FRAME_HDR] = header.address;
	table->index = header_rows(image, header.bytes);
	if (!target || target != table->file.addresses[EH_FRAME] || !is_index_sorted(table))
		table->index.size = 0;
	if (table->index.size)
		table->file.sections[EH_FRAME_HDR] = header.bytes;
	return table->index.size;
}

static bool strike_out(struct cfi_table *table, uint64_t start, uint64_t end)
{
	struct span *bytes = &table->entries.bytes;
	struct cursor entry = cursor_at(*bytes, start, table->entries.image->big_endian);
	uint64_t body = start + (cursor_u32(&entry) == DWARF3_LENGTH_64_BIT ? 12 : 4);

	if (!table->copy) {
		table->copy = malloc(bytes->size);
		if (!table->copy)
			return false;
		bytes->data = memcpy(table->copy, bytes->data, bytes->size);
	}
	memset(table->copy + body, STRUCK_OUT, (size_t)(end - body));
	return true;
}

static bool strike_out_unsafe_entries(struct cfi_table *table)
{
	for (uint64_t offset = 0, next; offset < table->entries.bytes.size; offset = next) {
		if (!cfi_entry_is_safe(&table->entries, offset, &next) &&
		    !strike_out(table, offset, next))
			return false;
	}
	return true;
}

struct error *cfi_table_open(struct cfi_table *table, const struct image *image,
			     enum cfi_section which, struct image_section frames,
			     struct image_section header)
{
	enum dwarf_section section = which == CFI_EH_FRAME ? EH_FRAME : DEBUG_FRAME;

	if (!frames.bytes.size)
		return NULL;
	table->entries = (struct cfi_entries){ image, which, frames.bytes };
	table->file.addresses[EH_FRAME] = frames.address;

	bool allocated = adopt_index(table, header)
				 ? vec_extend_zeroed(&table->vetted, row_count(table) / 8 + 1)
				 : strike_out_unsafe_entries(table);
	if (!allocated)
		return error_no_memory();
	table->file.sections[section] = table->entries.bytes;
	return dwarf_file_open_cfi(&table->file, image);
}

void cfi_table_close(struct cfi_table *table)
{
	dwarf_file_close(&table->file);
	vec_free(&table->vetted);
	free(table->copy);
	table->copy = NULL;
}

static size_t find_row(const struct cfi_table *table, uint64_t address)
{
	size_t row = 0;

	for (size_t count = row_count(table), half; count > 1; count -= half) {
		half = count / 2;
		row = indexed_address(table, row + half, COLUMN_CODE) <= address ? row + half : row;
	}
	return row;
}

static bool vet_row(struct cfi_table *table, size_t row)
{
	uint64_t entry = indexed_address(table, row, COLUMN_ENTRY), next;
	uint8_t *bits = &table->vetted.data[row / 8], bit = (uint8_t)BIT(row % 8);

	if (!(*bits & bit) &&
	    cfi_entry_is_safe(&table->entries, entry - table->file.addresses[EH_FRAME], &next))
		*bits |= bit;
	return *bits & bit;
}

Dwarf_Frame *cfi_table_find(struct cfi_table *table, uint64_t address, bool *refused_ret)
{
	Dwarf_Frame *frame;

	*refused_ret =
		table->file.cfi && table->index.size && !vet_row(table, find_row(table, address));
	if (!table->file.cfi || *refused_ret)
		return NULL;
	if (dwarf_cfi_addrframe(table->file.cfi, address, &frame) == 0)
		return frame;
	*refused_ret = table->copy; /* What a struck-out entry covered is not known. */
	return NULL;
}

struct function_bounds cfi_table_bounds(const struct cfi_table *table, uint64_t address)
{
	if (!table->index.size)
		return (struct function_bounds){ 0 };

	size_t row = find_row(table, address);
	uint64_t start = indexed_address(table, row, COLUMN_CODE),
		 field = indexed_address(table, row, COLUMN_ENTRY) + FDE_START_OFFSET;
	struct cursor entry =
		cursor_at(table->entries.bytes, field - table->file.addresses[EH_FRAME],
			  table->entries.image->big_endian);

	/* If the entry agrees with the index, it has the usual encoding, and so has its size. */
	if (field + (uint64_t)(int64_t)cursor_s32(&entry) != start)
		return (struct function_bounds){ 0 };

	uint32_t size = cursor_u32(&entry);
	return address - start < size ? (struct function_bounds){ start, start + size, start }
				      : (struct function_bounds){ 0 };
}
