#include "format/dwarf/cfi_entry.h"

#include <dwarf.h>

#define ENCODING_FORM 0x0f
#define ENCODING_SIZE 0x07

/* What CIEs and FDEs begin with. */
struct entry {
	struct cursor body;
	uint64_t cie_offset, end;
	bool is_cie;
};

static struct entry read_entry(const struct cfi_entries *entries, uint64_t offset)
{
	struct span bytes = entries->section.bytes;
	struct cursor rest = cursor_at(bytes, offset, entries->image->big_endian);
	uint64_t length = cursor_u32(&rest);
	size_t id_size = length == DWARF3_LENGTH_64_BIT ? 8 : 4;

	if (id_size == 8)
		length = cursor_u64(&rest);

	uint64_t id_offset = bytes.size - rest.left;
	struct entry entry = { .body = cursor_slice(&rest, length) };
	bool is_eh_frame = entries->kind == CFI_EH_FRAME;
	uint64_t id = cursor_uint(&entry.body, is_eh_frame ? 4 : id_size);

	entry.is_cie = id == (is_eh_frame ? 0 : id_size == 8 ? DW_CIE_ID_64 : DW_CIE_ID_32);
	entry.cie_offset = is_eh_frame ? id_offset - id : id;
	/* An empty entry ends .eh_frame, and only pads .debug_frame. */
	entry.end = cursor_ok(&rest) && (length || !is_eh_frame) ? id_offset + length : UINT64_MAX;
	return entry;
}

/* Whatever it is relative to is left out. */
static uint64_t read_encoded(struct cursor *cursor, uint8_t encoding, uint8_t word_size)
{
	uint8_t form = encoding & ENCODING_FORM;
	size_t size = form & ENCODING_SIZE ? (size_t)BIT((form & ENCODING_SIZE) - 1) : word_size;

	if (form == DW_EH_PE_uleb128)
		return cursor_uleb128(cursor);
	if (form == DW_EH_PE_sleb128)
		return (uint64_t)cursor_sleb128(cursor);
	return form & DW_EH_PE_signed ? (uint64_t)cursor_sint(cursor, size)
				      : cursor_uint(cursor, size);
}

uint64_t cfi_read_address(const struct fde *fde, struct cursor *cursor)
{
	const struct image_section *section = &fde->entries->section;
	uint8_t word_size = fde->entries->image->word_size, encoding = fde->cie.pointer_encoding;
	uint64_t place =
		section->address + ((uintptr_t)cursor->position - (uintptr_t)section->bytes.data);
	uint64_t address = read_encoded(cursor, encoding, word_size);

	if ((encoding & ~ENCODING_FORM) == DW_EH_PE_pcrel)
		address += place;
	else if (encoding & ~ENCODING_FORM)
		cursor_fail(cursor);
	return word_size == 4 ? (uint32_t)address : address;
}

/* Letters that are unknown here can be passed over only if a length has come first. */
static bool read_augmentation(struct cursor *body, const char *letters, uint8_t word_size,
			      struct cie *cie)
{
	cie->has_augmentation_data = *letters == 'z';

	struct cursor data =
		cursor_slice(body, cie->has_augmentation_data ? cursor_uleb128(body) : 0);
	for (letters += cie->has_augmentation_data; *letters && cursor_ok(&data); letters++) {
		if (*letters == 'R')
			cie->pointer_encoding = cursor_u8(&data);
		else if (*letters == 'L')
			cursor_u8(&data);
		else if (*letters == 'P')
			read_encoded(&data, cursor_u8(&data), word_size);
		else if (*letters == 'S')
			cie->is_signal_frame = true;
		else if (!cie->has_augmentation_data)
			return false;
	}
	return cursor_ok(&data);
}

static bool read_cie(const struct cfi_entries *entries, uint64_t offset, struct cie *ret)
{
	struct entry entry = read_entry(entries, offset);
	struct cursor *body = &entry.body;
	uint8_t version = cursor_u8(body);
	const char *augmentation = cursor_string(body);

	cursor_skip(body, version >= 4 ? 2 : 0); /* the sizes of an address and of a segment */
	*ret = (struct cie){ .code_alignment = cursor_uleb128(body) };
	ret->data_alignment = cursor_sleb128(body);
	ret->return_column = version == 1 ? cursor_u8(body) : cursor_uleb128(body);
	if (!entry.is_cie || !read_augmentation(body, augmentation, entries->image->word_size, ret))
		return false;
	ret->instructions = *body;
	return version == 1 || version == 3 || version == 4;
}

bool cfi_read_fde(const struct cfi_entries *entries, uint64_t offset, struct fde *ret,
		  uint64_t *next_ret)
{
	struct entry entry = read_entry(entries, offset);
	struct cursor *body = &entry.body;

	*next_ret = entry.end;
	if (entry.is_cie || !cursor_ok(body) || !read_cie(entries, entry.cie_offset, &ret->cie))
		return false;
	ret->entries = entries;
	ret->start = cfi_read_address(ret, body);
	ret->size = read_encoded(body, ret->cie.pointer_encoding, entries->image->word_size);
	if (ret->cie.has_augmentation_data)
		cursor_skip(body, cursor_uleb128(body));
	ret->instructions = *body;
	return cursor_ok(body);
}
