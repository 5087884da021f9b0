/* The MD5 of a source file, from the header of a line table. libdw reads past it. */
#include "debuginfo/dwarf/dwarf_index.h"

#define LONG_LENGTH_MARK 0xffffffff
#define MD5_SIZE 16

static size_t size_of_form(uint64_t form, size_t offset_size)
{
	switch (form) {
	case DW_FORM_data1:
	case DW_FORM_strx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_strx2:
		return 2;
	case DW_FORM_strx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_strx4:
		return 4;
	case DW_FORM_data8:
		return 8;
	case DW_FORM_data16:
		return MD5_SIZE;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return offset_size;
	default:
		return SIZE_MAX;
	}
}

/* Returns the bytes of a value whose size is fixed. An unknown form fails the cursor. */
static struct span read_value(struct cursor *header, uint64_t form, size_t offset_size)
{
	if (form == DW_FORM_string)
		cursor_string(header);
	else if (form == DW_FORM_udata || form == DW_FORM_strx)
		cursor_uleb128(header);
	else if (form == DW_FORM_block)
		cursor_skip(header, cursor_uleb128(header));
	else
		return cursor_span(header, size_of_form(form, offset_size));
	return (struct span){ 0 };
}

/* Reads the directories or the files, up to entry `number`, and returns the MD5 of that. */
static struct span read_entries(struct cursor *header, uint64_t number, size_t offset_size)
{
	uint8_t field_count = cursor_u8(header);
	struct cursor format = *header;

	for (uint32_t i = 0; i < 2U * field_count; i++)
		cursor_uleb128(header);
	for (uint64_t entry = 0, count = cursor_uleb128(header);
	     field_count && entry < count && cursor_ok(header); entry++) {
		struct cursor fields = format;

		for (uint32_t i = 0; i < field_count; i++) {
			uint64_t content = cursor_uleb128(&fields);
			struct span value =
				read_value(header, cursor_uleb128(&fields), offset_size);

			if (entry == number && content == DW_LNCT_MD5)
				return value;
		}
	}
	return (struct span){ 0 };
}

struct checksum dwarf_file_checksum(struct cursor table, uint64_t number)
{
	size_t offset_size = cursor_u32(&table) == LONG_LENGTH_MARK ? 8 : 4;

	cursor_skip(&table, offset_size == 8 ? 8 : 0);
	if (cursor_u16(&table) < 5)
		return (struct checksum){ 0 };
	cursor_skip(&table, 2); /* the sizes of an address and of a segment */

	struct cursor header = cursor_slice(&table, cursor_uint(&table, offset_size));
	cursor_skip(&header, 5);		       /* how its program advances */
	cursor_skip(&header, cursor_u8(&header) - 1U); /* the lengths of its opcodes */
	read_entries(&header, UINT64_MAX, offset_size);
	return checksum_from(CHECKSUM_MD5, read_entries(&header, number, offset_size));
}
