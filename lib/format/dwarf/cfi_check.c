#include "format/dwarf/cfi_check.h"

#include <dwarf.h>

#define MAX_REGISTER 2047 /* The highest in use is 1231, on PowerPC. */
#define MAX_REMEMBERED_STATES 64
#define MAX_CIE_INSTRUCTIONS_SIZE 1024

#define PRIMARY_OPCODE_MASK 0xc0
#define POINTER_SIZE_MASK 0x07
#define POINTER_BASE_MASK 0x70

/* How a CIE says that its FDEs are written. */
struct fde_format {
	uint8_t word_size;
	uint8_t pointer_encoding;
	bool has_augmentation_data;
};

/* r: a register that gets a rule, n: any other LEB128, b: a block, p: a pointer, digit: bytes. */
static const char operands_of[][3] = {
	[DW_CFA_set_loc] = "p",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_MIPS_advance_loc8] = "8",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

static void skip_pointer(struct cursor *cursor, uint8_t encoding, uint8_t word_size)
{
	uint8_t form = encoding & POINTER_SIZE_MASK;

	if (form > DW_EH_PE_udata8 || (encoding & POINTER_BASE_MASK) >= DW_EH_PE_aligned)
		cursor_fail(cursor);
	else if (form == DW_EH_PE_uleb128)
		cursor_uleb128(cursor);
	else
		cursor_skip(cursor, form == DW_EH_PE_absptr ? word_size : BIT(form - 1));
}

static void check_operand(struct cursor *program, char kind, const struct fde_format *format)
{
	switch (kind) {
	case 'r':
		if (cursor_uleb128(program) > MAX_REGISTER)
			cursor_fail(program);
		break;
	case 'n':
		cursor_uleb128(program);
		break;
	case 'b':
		cursor_skip(program, cursor_uleb128(program));
		break;
	case 'p':
		skip_pointer(program, format->pointer_encoding, format->word_size);
		break;
	default:
		cursor_skip(program, (uint64_t)(kind - '0'));
	}
}

static bool is_safe_program(struct cursor program, const struct fde_format *format)
{
	uint32_t remembered = 0;

	while (program.left) {
		uint8_t opcode = cursor_u8(&program);

		if ((opcode & PRIMARY_OPCODE_MASK) == DW_CFA_offset) {
			cursor_uleb128(&program);
		} else if (opcode == DW_CFA_remember_state) {
			if (++remembered > MAX_REMEMBERED_STATES)
				return false;
		} else if (opcode == DW_CFA_restore_state) {
			remembered -= remembered > 0;
		} else if (opcode < ARRAY_SIZE(operands_of)) {
			for (const char *kind = operands_of[opcode]; *kind; kind++)
				check_operand(&program, *kind, format);
		}
	}
	return cursor_ok(&program);
}

/* No value of a fixed size is read here, so the byte order does not matter. */
static struct cursor cursor_between(const uint8_t *start, const uint8_t *end)
{
	return cursor_over((struct span){ start, (size_t)(end - start) }, false);
}

static bool read_augmentation(const Dwarf_CIE *cie, struct fde_format *format)
{
	struct cursor data = cursor_between(cie->augmentation_data,
					    cie->augmentation_data + cie->augmentation_data_size);

	for (const char *letter = cie->augmentation; *letter; letter++) {
		if (*letter == 'z')
			format->has_augmentation_data = true;
		else if (*letter == 'R')
			format->pointer_encoding = cursor_u8(&data);
		else if (*letter == 'L')
			cursor_u8(&data);
		else if (*letter == 'P')
			skip_pointer(&data, cursor_u8(&data), format->word_size);
		else if (*letter != 'S' && !format->has_augmentation_data)
			break;
	}
	return cursor_ok(&data) && !(format->pointer_encoding & DW_EH_PE_indirect);
}

static bool is_safe_cie(const Dwarf_CIE *cie, struct fde_format *format)
{
	struct cursor program =
		cursor_between(cie->initial_instructions, cie->initial_instructions_end);

	return read_augmentation(cie, format) && program.left <= MAX_CIE_INSTRUCTIONS_SIZE &&
	       is_safe_program(program, format);
}

static bool is_safe_fde(const Dwarf_FDE *fde, const struct fde_format *format)
{
	struct cursor rest = cursor_between(fde->start, fde->end);

	skip_pointer(&rest, format->pointer_encoding, format->word_size); /* the start */
	skip_pointer(&rest, format->pointer_encoding, format->word_size); /* the size */
	if (format->has_augmentation_data)
		cursor_skip(&rest, cursor_uleb128(&rest));
	return is_safe_program(rest, format);
}

static bool read_entry(const struct cfi_entries *entries, uint64_t offset, Dwarf_CFI_Entry *ret,
		       uint64_t *next_ret)
{
	const uint8_t identity[EI_NIDENT] = {
		[EI_CLASS] = entries->image->word_size == 8 ? ELFCLASS64 : ELFCLASS32,
		[EI_DATA] = entries->image->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
	};
	Elf_Data data = { .d_buf = (void *)(uintptr_t)entries->bytes.data, /* only read */
			  .d_size = entries->bytes.size };

	*next_ret = UINT64_MAX;
	return offset < entries->bytes.size &&
	       dwarf_next_cfi(identity, &data, entries->section == CFI_EH_FRAME, offset, next_ret,
			      ret) == 0;
}

bool cfi_entry_is_safe(const struct cfi_entries *entries, uint64_t offset, uint64_t *next_ret)
{
	struct fde_format format = { .word_size = entries->image->word_size };
	Dwarf_CFI_Entry entry, common;
	uint64_t after_common;

	if (!read_entry(entries, offset, &entry, next_ret))
		return offset < entries->bytes.size; /* libdw will pass over it too. */
	if (dwarf_cfi_cie_p(&entry))
		return is_safe_cie(&entry.cie, &format);
	return read_entry(entries, entry.fde.CIE_pointer, &common, &after_common) &&
	       dwarf_cfi_cie_p(&common) && is_safe_cie(&common.cie, &format) &&
	       is_safe_fde(&entry.fde, &format);
}
