/* The header of a line table, and the source files that it lists. */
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

struct header {
	struct cursor cursor;
	const struct dwarf_file *file;
	size_t offset_size;
};

/* A directory or a file. */
struct entry {
	const char *name;
	uint64_t directory;
	struct span md5;
};

struct value {
	const char *string;
	uint64_t number;
	struct span bytes;
};

static const char *string_at(const struct header *header, enum dwarf_section section,
			     uint64_t offset)
{
	struct cursor strings = cursor_at(header->file->sections[section], offset, false);
	const char *string = cursor_string(&strings);

	return cursor_ok(&strings) ? string : NULL;
}

/* An unknown form fails the cursor. */
static struct value read_value(struct header *header, uint64_t form)
{
	struct cursor *cursor = &header->cursor;
	size_t size = size_of_form(form, header->offset_size);
	struct value value = { 0 };

	if (form == DW_FORM_string)
		value.string = cursor_string(cursor);
	else if (form == DW_FORM_udata || form == DW_FORM_strx)
		value.number = cursor_uleb128(cursor);
	else if (form == DW_FORM_block)
		cursor_skip(cursor, cursor_uleb128(cursor));
	else if (size <= sizeof(uint64_t) && form != DW_FORM_strx3)
		value.number = cursor_uint(cursor, size);
	else
		value.bytes = cursor_span(cursor, size);
	if (form == DW_FORM_line_strp || form == DW_FORM_strp)
		value.string = string_at(header, form == DW_FORM_strp ? DEBUG_STR : DEBUG_LINE_STR,
					 value.number);
	return value;
}

/* DWARF 5: reads the directories or the files, up to entry `number`. */
static struct entry read_entries(struct header *header, uint64_t number)
{
	uint8_t field_count = cursor_u8(&header->cursor);
	struct cursor format = header->cursor;

	for (uint32_t i = 0; i < 2U * field_count; i++)
		cursor_uleb128(&header->cursor);
	for (uint64_t index = 0, count = cursor_uleb128(&header->cursor);
	     field_count && index < count && cursor_ok(&header->cursor); index++) {
		struct cursor fields = format;
		struct entry entry = { 0 };

		for (uint32_t i = 0; i < field_count; i++) {
			uint64_t content = cursor_uleb128(&fields);
			struct value value = read_value(header, cursor_uleb128(&fields));

			if (content == DW_LNCT_path)
				entry.name = value.string;
			else if (content == DW_LNCT_directory_index)
				entry.directory = value.number;
			else if (content == DW_LNCT_MD5)
				entry.md5 = value.bytes;
		}
		if (index == number && cursor_ok(&header->cursor))
			return entry;
	}
	return (struct entry){ 0 };
}

/* The same for earlier versions, which count from 1. */
static struct entry read_old_entries(struct cursor *cursor, uint64_t number, bool are_files)
{
	for (uint64_t index = 1;; index++) {
		struct entry entry = { .name = cursor_string(cursor) };

		if (!*entry.name)
			return (struct entry){ 0 };
		if (are_files) {
			entry.directory = cursor_uleb128(cursor);
			cursor_uleb128(cursor); /* its time */
			cursor_uleb128(cursor); /* its size */
		}
		if (index == number)
			return entry;
	}
}

static struct entry find_entry(struct header *header, uint16_t version, uint64_t number,
			       bool is_file)
{
	return version < 5 ? read_old_entries(&header->cursor, number, is_file)
			   : read_entries(header, number);
}

bool dwarf_read_line_header(struct cursor table, struct line_header *ret)
{
	uint64_t length = cursor_u32(&table);

	ret->offset_size = length == LONG_LENGTH_MARK ? 8 : 4;
	ret->program = cursor_slice(&table, ret->offset_size == 8 ? cursor_u64(&table) : length);
	ret->version = cursor_u16(&ret->program);
	cursor_skip(&ret->program,
		    ret->version < 5 ? 0 : 2); /* the sizes of an address and of a segment */

	struct cursor header =
		cursor_slice(&ret->program, cursor_uint(&ret->program, ret->offset_size));
	ret->instruction_size = cursor_u8(&header);
	cursor_skip(&header, ret->version < 4 ? 1 : 2); /* operations in an instruction; is_stmt */
	ret->line_base = (int8_t)cursor_sint(&header, 1);
	ret->line_range = cursor_u8(&header);
	ret->opcode_base = cursor_u8(&header);
	ret->operand_counts = cursor_span(&header, ret->opcode_base - 1U);
	ret->entries = header;
	return cursor_ok(&header) && ret->version >= 2 && ret->version <= 5 && ret->line_range;
}

struct file_entry dwarf_file_entry(const struct dwarf_file *file, struct cursor table,
				   uint64_t number)
{
	struct line_header line_header;

	if (!dwarf_read_line_header(table, &line_header))
		return (struct file_entry){ 0 };

	uint16_t version = line_header.version;
	struct header directories = { line_header.entries, file, line_header.offset_size },
		      files = directories;
	find_entry(&files, version, UINT64_MAX, false);

	struct entry entry = find_entry(&files, version, number, true);
	return (struct file_entry){
		.name = entry.name,
		.directory =
			entry.directory
				? find_entry(&directories, version, entry.directory, false).name
				: NULL,
		.checksum = checksum_from(CHECKSUM_MD5, entry.md5),
	};
}
