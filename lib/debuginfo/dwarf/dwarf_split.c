/*
 * Split DWARF. libdw would look for a .dwo itself, in two fixed places, and 0.188 cannot read a
 * .dwp. So each split unit gets a handle of its own here, with its part of the skeleton's
 * addresses.
 */
#include "debuginfo/dwarf/dwarf_index.h"

#define SPLIT_SECTIONS                                                                             \
	(BIT(DEBUG_INFO) | BIT(DEBUG_ABBREV) | BIT(DEBUG_STR) | BIT(DEBUG_STR_OFFSETS) |           \
	 BIT(DEBUG_RNGLISTS))

struct split_unit {
	struct companion wanted;
	uint64_t id;
	struct dwarf_file file;
	Dwarf_Die root;
	Dwarf_Addr base_address;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	bool big_endian;
};

/* The columns of a package's index that matter here. Only version 5 has range lists there. */
static enum dwarf_section section_of_column(uint32_t version, uint32_t column)
{
	switch (column) {
	case 1:
		return DEBUG_INFO;
	case 3:
		return DEBUG_ABBREV;
	case 6:
		return DEBUG_STR_OFFSETS;
	case 8:
		return version == 2 ? DEBUG_SECTION_COUNT : DEBUG_RNGLISTS;
	default:
		return DEBUG_SECTION_COUNT;
	}
}

/* Counts from 1; 0 if the unit is not there. */
static uint32_t find_row(struct cursor *table, uint32_t slots, uint64_t id)
{
	struct cursor ids = cursor_slice(table, (uint64_t)slots * 8),
		      rows = cursor_slice(table, (uint64_t)slots * 4);

	while (ids.left) {
		uint32_t row = cursor_u32(&rows);

		if (cursor_u64(&ids) == id)
			return row;
	}
	return 0;
}

/* Narrows the sections of a package to those of one unit. False if it is not there. */
static bool pick_from_package(struct split_unit *split, struct cursor table)
{
	uint32_t version = cursor_u32(&table), columns = cursor_u32(&table),
		 units = cursor_u32(&table);
	uint32_t row = find_row(&table, cursor_u32(&table), split->id);
	struct cursor kinds = cursor_slice(&table, (uint64_t)columns * 4), offsets = table,
		      sizes = table;

	cursor_array(&offsets, row - 1, kinds.left);
	cursor_array(&sizes, (uint64_t)units + row - 1, kinds.left);
	while (row && kinds.left) {
		enum dwarf_section section = section_of_column(version, cursor_u32(&kinds));
		uint32_t offset = cursor_u32(&offsets), size = cursor_u32(&sizes);

		if (section != DEBUG_SECTION_COUNT) {
			struct cursor part =
				cursor_at(split->file.sections[section], offset, false);

			split->file.sections[section] = cursor_span(&part, size);
		}
	}
	return row && cursor_ok(&sizes);
}

static uint64_t id_of_unit(Dwarf_Die *die)
{
	uint64_t id = number_of(die, DW_AT_GNU_dwo_id);

	if (!id)
		dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
	return id;
}

/* Opens the unit's handle over `image`, if that holds it. */
static struct error *try_image(struct split_unit *split, struct image *image, bool *is_right_ret)
{
	struct span table = { 0 };
	struct error *err = dwarf_file_read(&split->file, image, SPLIT_SECTIONS, ".dwo", NULL);

	*is_right_ret = false;
	if (!err && image->ops->read_section)
		err = image->ops->read_section(image, ".debug_cu_index", &table);
	if (err ||
	    (table.size && !pick_from_package(split, cursor_over(table, image->big_endian))) ||
	    !split->file.sections[DEBUG_INFO].size)
		return err;
	err = dwarf_file_open(&split->file, image);
	for (Dwarf_CU *unit = NULL;
	     !err && !*is_right_ret &&
	     dwarf_get_units(split->file.dwarf, unit, &unit, NULL, NULL, &split->root, NULL) == 0;)
		*is_right_ret = id_of_unit(&split->root) == split->id;
	if (!*is_right_ret)
		dwarf_file_close(&split->file);
	return err;
}

static struct error *check_candidate(const struct companion *wanted, struct image *candidate,
				     bool *is_right_ret)
{
	return try_image(container_of(wanted, struct split_unit, wanted), candidate, is_right_ret);
}

static struct span from_offset(struct span section, uint64_t offset)
{
	struct cursor rest = cursor_at(section, offset, false);

	return cursor_rest(&rest);
}

static void inherit_from_skeleton(struct split_unit *split, const struct dwarf_index *index,
				  Dwarf_Die *skeleton)
{
	const struct span *sections = index->file.sections;

	split->id = id_of_unit(skeleton);
	split->big_endian = index->image->big_endian;
	dwarf_lowpc(skeleton, &split->base_address);
	dwarf_cu_info(skeleton->cu, &split->version, NULL, NULL, NULL, NULL, &split->address_size,
		      &split->offset_size);
	split->file.sections[DEBUG_ADDR] =
		from_offset(sections[DEBUG_ADDR], number_of(skeleton, DW_AT_addr_base) |
							  number_of(skeleton, DW_AT_GNU_addr_base));
	split->file.sections[DEBUG_RANGES] =
		from_offset(sections[DEBUG_RANGES], number_of(skeleton, DW_AT_GNU_ranges_base));
}

static struct error *find_split_file(struct dwarf_index *index, struct split_unit *split)
{
	struct companions *companions = index->companions;
	struct image *image;
	bool is_packaged = false;
	struct error *err =
		try_image(split, index->image, &is_packaged); /* A debug file may hold them too. */

	if (err || is_packaged)
		return err;
	if (!index->has_sought_package)
		err = companions->find(companions, &(struct companion){ .kind = COMPANION_PACKAGE },
				       &index->package);
	index->has_sought_package = true;
	if (!err && index->package)
		err = try_image(split, index->package, &is_packaged);
	return err || is_packaged ? err : companions->find(companions, &split->wanted, &image);
}

const char *dwarf_split_name(struct unit *unit)
{
	const char *name = string_of(&unit->die, DW_AT_dwo_name);

	return name ? name : string_of(&unit->die, DW_AT_GNU_dwo_name);
}

struct error *dwarf_join_split_unit(struct dwarf_index *index, struct unit *unit)
{
	const char *name = dwarf_split_name(unit);

	if (!name)
		return NULL;

	struct split_unit *split = calloc(1, sizeof(*split));
	if (!split)
		return error_no_memory();
	split->wanted = (struct companion){ .kind = COMPANION_SPLIT,
					    .name = name,
					    .directory = string_of(&unit->die, DW_AT_comp_dir),
					    .check = check_candidate };
	inherit_from_skeleton(split, index, &unit->die);

	struct error *err = find_split_file(index, split);
	if (err || !split->file.dwarf) {
		dwarf_split_destroy(split);
		return err ? err : index->companions->miss(index->companions, name);
	}
	unit->split = split;
	unit->root = split->root;
	return error_unless_allocated(
		table_put(&index->units_by_handle, (uintptr_t)unit->root.cu, unit));
}

void dwarf_split_destroy(struct split_unit *split)
{
	if (split)
		dwarf_file_close(&split->file);
	free(split);
}

/* Version 4. libdw cannot be told to start at offset 0, so this reads the list itself. */
static ptrdiff_t next_pair(const struct split_unit *split, uint64_t offset, Dwarf_Addr *base,
			   Dwarf_Addr *start_ret, Dwarf_Addr *end_ret)
{
	struct span section = split->file.sections[DEBUG_RANGES];
	struct cursor list = cursor_at(section, offset, split->big_endian);

	for (;;) {
		uint64_t start = cursor_uint(&list, split->address_size),
			 end = cursor_uint(&list, split->address_size);

		if (!start && !end)
			return 0;
		if (start != (split->address_size == 4 ? UINT32_MAX : UINT64_MAX)) {
			*start_ret = *base + start;
			*end_ret = *base + end;
			return (ptrdiff_t)(section.size - list.left);
		}
		*base = end;
	}
}

static uint64_t start_of_list(const struct split_unit *split, Dwarf_Die *die)
{
	size_t header_size = split->offset_size == 8 ? 20 : 12;
	struct cursor table =
		cursor_at(split->file.sections[DEBUG_RNGLISTS], header_size, split->big_endian);
	Dwarf_Attribute attribute;

	if (dwarf_whatform(dwarf_attr(die, DW_AT_ranges, &attribute)) != DW_FORM_rnglistx)
		return number_of(die, DW_AT_ranges);
	cursor_array(&table, number_of(die, DW_AT_ranges), split->offset_size);
	return header_size + cursor_uint(&table, split->offset_size);
}

/* Lists count from the skeleton's address, which libdw does not know here. So start them for it. */
ptrdiff_t dwarf_split_ranges(const struct split_unit *split, Dwarf_Die *die, ptrdiff_t offset,
			     Dwarf_Addr *base, Dwarf_Addr *start_ret, Dwarf_Addr *end_ret)
{
	if (!dwarf_hasattr(die, DW_AT_ranges))
		return dwarf_ranges(die, offset, base, start_ret, end_ret);
	if (!offset) {
		offset = (ptrdiff_t)start_of_list(split, die);
		*base = split->base_address;
	}
	if (split->version < 5)
		return next_pair(split, (uint64_t)offset, base, start_ret, end_ret);
	return dwarf_ranges(die, offset, base, start_ret, end_ret);
}
