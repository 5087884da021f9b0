#include "format/dwarf/die_reader.h"

#include <dwarf.h>

#include "base/sorted.h"

#define VARIABLE_SIZE UINT32_MAX
#define BYTES_AHEAD 1024

static uint32_t size_of_form(const struct unit_layout *layout, uint64_t form)
{
	/* clang-format off */
	switch (form) {
	case DW_FORM_flag_present: case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1: case DW_FORM_ref1: case DW_FORM_flag: case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2: case DW_FORM_ref2: case DW_FORM_strx2: case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3: case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4: case DW_FORM_ref4: case DW_FORM_strx4: case DW_FORM_addrx4:
	case DW_FORM_ref_sup4:
		return 4;
	case DW_FORM_data8: case DW_FORM_ref8: case DW_FORM_ref_sig8: case DW_FORM_ref_sup8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_strp: case DW_FORM_line_strp: case DW_FORM_sec_offset: case DW_FORM_strp_sup:
	case DW_FORM_GNU_ref_alt: case DW_FORM_GNU_strp_alt:
		return layout->offset_size;
	case DW_FORM_addr:
		return layout->address_size;
	case DW_FORM_ref_addr:
		return layout->reference_size;
	default:
		return VARIABLE_SIZE;
	}
	/* clang-format on */
}

/* A constant may be wider than cursor_uleb128() takes. */
static inline void skip_leb128(struct cursor *bytes)
{
	while (cursor_u8(bytes) & 0x80)
		;
}

static ALWAYS_INLINE void skip_variable(struct cursor *bytes, uint64_t form)
{
	/* clang-format off */
	switch (form) {
	case DW_FORM_exprloc: case DW_FORM_block:
		cursor_skip(bytes, cursor_uleb128(bytes));
		break;
	case DW_FORM_block1: case DW_FORM_block2: case DW_FORM_block4:
		cursor_skip(bytes, cursor_uint(bytes, form == DW_FORM_block1 ? 1 :
						      form == DW_FORM_block2 ? 2 : 4));
		break;
	case DW_FORM_string:
		cursor_string(bytes);
		break;
	case DW_FORM_sdata: case DW_FORM_udata: case DW_FORM_ref_udata: case DW_FORM_strx:
	case DW_FORM_addrx: case DW_FORM_loclistx: case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index: case DW_FORM_GNU_str_index:
		skip_leb128(bytes);
		break;
	default:
		cursor_fail(bytes);
	}
	/* clang-format on */
}

static ALWAYS_INLINE void skip_indirect(const struct unit_layout *layout, struct cursor *bytes)
{
	uint64_t form = cursor_uleb128(bytes);

	if (size_of_form(layout, form) == VARIABLE_SIZE)
		skip_variable(bytes, form);
	else
		cursor_skip(bytes, size_of_form(layout, form));
}

/* False if memory ran out. */
static bool read_attributes(struct unit_layout *layout, struct cursor *table,
			    struct abbreviation *abbreviation)
{
	struct skip_step step = { 0 };

	for (;;) {
		uint64_t name = cursor_uleb128(table), form = cursor_uleb128(table);
		uint32_t size = size_of_form(layout, form);

		if (!name && !form)
			return !step.fixed_size || vec_push(&layout->steps, step);
		if (form == DW_FORM_implicit_const)
			skip_leb128(table);
		abbreviation->has_code |= name == DW_AT_low_pc || name == DW_AT_ranges;
		abbreviation->is_declaration |= name == DW_AT_declaration;
		abbreviation->has_signature |= name == DW_AT_signature;
		step.is_sibling = name == DW_AT_sibling &&
				  (form == DW_FORM_ref4 || form == DW_FORM_ref_udata);
		if (size != VARIABLE_SIZE && !step.is_sibling) {
			step.fixed_size += size;
			continue;
		}
		step.form = form && form < UINT16_MAX ? (uint16_t)form : UINT16_MAX;
		if (!vec_push(&layout->steps, step))
			return false;
		step = (struct skip_step){ 0 };
	}
}

static bool read_abbreviations(struct unit_layout *layout, struct cursor table)
{
	for (uint64_t code; (code = cursor_uleb128(&table));) {
		struct abbreviation abbreviation = { .code = code,
						     .tag = (uint32_t)cursor_uleb128(&table),
						     .first_step = (uint32_t)layout->steps.len };

		abbreviation.has_children = cursor_u8(&table);
		if (!read_attributes(layout, &table, &abbreviation))
			return false;
		abbreviation.step_count = (uint32_t)layout->steps.len - abbreviation.first_step;
		if (cursor_ok(&table) && !vec_push(&layout->abbreviations, abbreviation))
			return false;
	}
	return vec_sort_by_key(&layout->abbreviations);
}

bool unit_layout_read(struct unit_layout *layout, Dwarf_Die *root, bool big_endian)
{
	struct cursor rest = cursor_at(dwarf_file_section_of(root->cu, DEBUG_INFO),
				       dwarf_dieoffset(root) - dwarf_cuoffset(root), big_endian);
	struct cursor header = rest;
	Dwarf_Half version;
	Dwarf_Off table;
	Dwarf_Die same;

	layout->big_endian = big_endian;
	if (!dwarf_cu_die(root->cu, &same, &version, &table, &layout->address_size,
			  &layout->offset_size, NULL, NULL))
		return true;
	layout->reference_size = version == 2 ? layout->address_size : layout->offset_size;
	cursor_skip(&header, layout->offset_size == 8 ? 4 : 0);

	uint64_t length = min_u64(cursor_uint(&header, layout->offset_size), rest.left);
	layout->bytes = cursor_span(&rest, min_u64(rest.left - header.left + length, rest.left));
	return read_abbreviations(layout, cursor_at(dwarf_file_section_of(root->cu, DEBUG_ABBREV),
						    table, big_endian));
}

void unit_layout_deinit(struct unit_layout *layout)
{
	vec_free(&layout->abbreviations);
	vec_free(&layout->steps);
}

struct die_reader die_reader_at(const struct unit_layout *layout, const Dwarf_Die *die)
{
	uint64_t offset = (uintptr_t)die->addr - (uintptr_t)layout->bytes.data;

	return (struct die_reader){ layout, cursor_at(layout->bytes, offset, layout->big_endian) };
}

static inline const struct abbreviation *find_abbreviation(const struct unit_layout *layout,
							   uint64_t code)
{
	const struct abbreviation *list = layout->abbreviations.data;

	if (likely(code <= layout->abbreviations.len && list[code - 1].code == code))
		return &list[code - 1];

	size_t rank = vec_rank(&layout->abbreviations, code);
	return rank && list[rank - 1].code == code ? &list[rank - 1] : NULL;
}

static ALWAYS_INLINE void skip_attributes(const struct unit_layout *layout, struct cursor *bytes,
					  struct die_outline *die)
{
	for (uint32_t i = 0; i < die->abbreviation->step_count; i++) {
		struct skip_step step = layout->steps.data[die->abbreviation->first_step + i];

		cursor_skip(bytes, step.fixed_size);
		if (step.is_sibling)
			die->sibling = step.form == DW_FORM_ref4 ? cursor_u32(bytes)
								 : cursor_uleb128(bytes);
		else if (unlikely(step.form == DW_FORM_indirect))
			skip_indirect(layout, bytes);
		else if (step.form)
			skip_variable(bytes, step.form);
	}
}

bool die_reader_next(struct die_reader *reader, struct die_outline *ret)
{
	struct cursor bytes = reader->bytes; /* A copy stays in registers. */
	struct die_outline die = { .start = bytes.position };
	/* A unit may lack the zeros that end its last lists. */
	uint64_t code = bytes.left ? cursor_uleb128(&bytes) : 0;

	prefetch(die.start, BYTES_AHEAD, 1);
	die.abbreviation = code ? find_abbreviation(reader->layout, code) : NULL;
	if (likely(die.abbreviation))
		skip_attributes(reader->layout, &bytes, &die);
	else if (code)
		cursor_fail(&bytes);
	reader->bytes = bytes;
	*ret = die;
	return die.abbreviation && cursor_ok(&bytes);
}

/* Whether the reader is now past the DIE and all that is in it. */
static bool jump_over_children(struct die_reader *reader, const struct die_outline *die)
{
	if (!die->abbreviation->has_children)
		return true;
	if (die->sibling) /* One that points back fails. */
		cursor_skip(&reader->bytes,
			    die->sibling - (reader->layout->bytes.size - reader->bytes.left));
	return die->sibling;
}

void die_reader_skip_children(struct die_reader *reader, const struct die_outline *parent)
{
	struct die_outline die;

	for (size_t depth = !jump_over_children(reader, parent); depth && reader->bytes.left;) {
		if (!die_reader_next(reader, &die))
			depth--;
		else if (!jump_over_children(reader, &die))
			depth++;
	}
}
