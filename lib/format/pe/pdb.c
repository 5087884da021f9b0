/* The streams of a PDB that say what is in the others. */
#include "format/pe/pdb.h"

#include <elf.h>

#include "base/file.h"
#include "base/sorted.h"

#define NO_STREAM 0xffff
#define MACHINE_I386 0x14c
#define FEATURE_FASTLINK 0x494e494d
#define CONTRIBUTIONS_VERSION_2 0xf13151e4
#define MAP_ENTRY_SIZE 8

static struct error *damaged(const char *part)
{
	return error_new(ERROR_FORMAT, "its %s is damaged", part);
}

/* As it is printed, which is how libbfd gives that of a PE. */
static struct build_id read_guid(struct cursor *cursor)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };
	uint8_t guid[sizeof(order)];

	for (size_t i = 0; i < sizeof(order); i++)
		guid[order[i]] = cursor_u8(cursor);
	return build_id_from((struct span){ guid, sizeof(guid) });
}

static struct error *read_info_stream(struct pdb_image *pdb)
{
	struct span stream;
	struct error *err = msf_read_stream(&pdb->msf, PDB_INFO_STREAM, &stream);
	struct cursor info = cursor_at(stream, 8, false);

	pdb->age = cursor_u32(&info);
	pdb->image.build_id = read_guid(&info);
	if (err || !cursor_ok(&info))
		return err ? err : damaged("information stream");

	/* A hash table from the names of streams to their numbers. */
	struct span names = cursor_span(&info, cursor_u32(&info));
	uint32_t count = cursor_u32(&info);
	cursor_skip(&info, 4);
	cursor_array(&info, cursor_u32(&info), 4);
	cursor_array(&info, cursor_u32(&info), 4);
	for (; count && cursor_ok(&info); count--) {
		struct cursor name = cursor_at(names, cursor_u32(&info), false);
		uint32_t number = cursor_u32(&info);

		if (equals(cursor_string(&name), "/names"))
			pdb->names_stream = (uint16_t)number;
	}
	while (info.left)
		pdb->is_fastlink |= cursor_u32(&info) == FEATURE_FASTLINK;
	return NULL;
}

static struct error *read_modules(struct pdb_image *pdb, struct cursor list)
{
	for (size_t size = list.left; list.left;) {
		struct pdb_module module = { 0 };

		cursor_skip(&list, 34);
		module.stream = cursor_u16(&list);
		module.symbols_size = cursor_u32(&list);
		module.old_lines_size = cursor_u32(&list);
		module.lines_size = cursor_u32(&list);
		cursor_skip(&list, 16);
		module.name = cursor_string(&list);
		cursor_string(&list); /* that of its archive */
		cursor_skip(&list, min_u64(-(size - list.left) & 3, list.left));
		if (!cursor_ok(&list))
			return damaged("list of modules");
		if (!vec_push(&pdb->modules, module))
			return error_no_memory();
		pdb->image.has_all_symbols |= module.symbols_size > 4;
		if (module.lines_size)
			pdb->image.source_format = SOURCE_FORMAT_CODEVIEW;
	}
	return NULL;
}

static struct error *read_sections(struct pdb_image *pdb, struct cursor list)
{
	const uint16_t *numbers = pdb->optional_streams;
	struct span stream;

	for (size_t i = 0; i < PDB_OPTIONAL_STREAM_COUNT; i++)
		pdb->optional_streams[i] = list.left ? cursor_u16(&list) : NO_STREAM;

	struct error *err = msf_read_stream(&pdb->msf, numbers[PDB_MAP_TO_LINKED], &pdb->to_linked);
	if (!err)
		err = msf_read_stream(&pdb->msf, numbers[PDB_MAP_FROM_LINKED], &pdb->from_linked);
	if (!err)
		err = msf_read_stream(
			&pdb->msf,
			numbers[pdb->to_linked.size ? PDB_LINKED_SECTIONS : PDB_SECTIONS], &stream);
	if (err || !pdb->to_linked.size != !pdb->from_linked.size)
		return err ? err : damaged("map of rearranged code");
	for (struct cursor headers = cursor_over(stream, false);
	     headers.left >= PE_SECTION_HEADER_SIZE;) {
		if (!vec_push(&pdb->sections, pe_read_section_header(&headers)))
			return error_no_memory();
	}
	return pdb->sections.len ? NULL : damaged("list of sections");
}

static bool read_contributions(struct pdb_image *pdb, struct cursor list)
{
	size_t entry_size = cursor_u32(&list) == CONTRIBUTIONS_VERSION_2 ? 32 : 28;

	while (list.left >= entry_size) {
		struct cursor entry = cursor_slice(&list, entry_size);
		uint16_t section = (uint16_t)cursor_u32(&entry);
		struct pdb_contribution found = { .start = pdb_address(pdb, section,
								       cursor_u32(&entry)) };

		found.end = found.start + cursor_u32(&entry);
		cursor_skip(&entry, 4); /* flags */
		found.module = cursor_u16(&entry);
		if (found.start && found.end > found.start && found.module < pdb->modules.len &&
		    !vec_push(&pdb->contributions, found))
			return false;
	}
	return vec_sort_by_key(&pdb->contributions);
}

static struct error *read_dbi_stream(struct pdb_image *pdb)
{
	struct span stream;
	struct error *err = msf_read_stream(&pdb->msf, PDB_DBI_STREAM, &stream);
	struct cursor dbi = cursor_at(stream, 8, false);
	/* Tools that add to a PDB raise its other age, but leave this one as the image has it. */
	uint32_t age = cursor_u32(&dbi);
	uint64_t skipped = 0;

	pdb->age = age ? age : pdb->age;
	cursor_skip(&dbi, 8);
	pdb->publics_stream = cursor_u16(&dbi);
	cursor_skip(&dbi, 2);
	uint32_t modules_size = cursor_u32(&dbi);
	uint32_t contributions_size = cursor_u32(&dbi);
	for (size_t part = 0; part < 3; part++) /* section map, files, type servers */
		skipped += cursor_u32(&dbi);
	cursor_skip(&dbi, 4);
	uint32_t optional_size = cursor_u32(&dbi);
	skipped += cursor_u32(&dbi); /* edit and continue */
	cursor_skip(&dbi, 2);
	pdb->image.arch = cursor_u16(&dbi) == MACHINE_I386 ? arch_from_elf(EM_386, 4) : NULL;
	cursor_skip(&dbi, 4);

	struct cursor modules = cursor_slice(&dbi, modules_size);
	struct cursor contributions = cursor_slice(&dbi, contributions_size);
	cursor_skip(&dbi, skipped);
	struct cursor optional_streams = cursor_slice(&dbi, optional_size);
	if (!err)
		err = cursor_ok(&dbi) ? read_modules(pdb, modules) : damaged("DBI stream");
	if (!err)
		err = read_sections(pdb, optional_streams);
	return err ? err : error_unless_allocated(read_contributions(pdb, contributions));
}

uint64_t pdb_address(const struct pdb_image *pdb, uint16_t section_number, uint32_t offset)
{
	size_t index = (size_t)section_number - 1;
	const struct pe_section *section =
		index < pdb->sections.len ? &pdb->sections.data[index] : NULL;

	return section && section->is_code && offset < section->size ? section->address + offset
								     : 0;
}

struct pdb_mapped_range pdb_map_entry(struct span map, size_t index)
{
	struct cursor entry = cursor_at(map, (uint64_t)index * MAP_ENTRY_SIZE, false);
	struct pdb_mapped_range range = { .start = cursor_u32(&entry) };

	range.target = cursor_u32(&entry);
	range.end = entry.left ? max_u64(cursor_u32(&entry), range.start) : UINT32_MAX;
	return cursor_ok(&entry) ? range : (struct pdb_mapped_range){ 0 };
}

uint64_t pdb_map_address(struct span map, uint64_t address)
{
	size_t index = 0;

	if (!map.size)
		return address;
	for (size_t count = map.size / MAP_ENTRY_SIZE, half; count > 1; count -= half) {
		half = count / 2;
		index = pdb_map_entry(map, index + half).start <= address ? index + half : index;
	}

	struct pdb_mapped_range range = pdb_map_entry(map, index);
	return range.target && address >= range.start ? range.target + (address - range.start) : 0;
}

const struct pdb_contribution *pdb_find_contribution(const struct pdb_image *pdb, uint64_t address)
{
	size_t rank = vec_rank(&pdb->contributions, address);

	return rank && address < pdb->contributions.data[rank - 1].end
		       ? &pdb->contributions.data[rank - 1]
		       : NULL;
}

static void destroy(struct image *base)
{
	struct pdb_image *pdb = pdb_image_of(base);

	msf_close(&pdb->msf);
	vec_free(&pdb->contributions);
	vec_free(&pdb->labels);
	vec_free(&pdb->sections);
	vec_free(&pdb->modules);
	vec_free(&pdb->procedures);
	file_unmap(pdb->image.file);
	free(pdb);
}

static const struct image_ops pdb_ops = {
	.destroy = destroy,
	.address_of = image_offset_is_address,
	.read_symbols = pdb_read_symbols,
	.find_frame_data = pdb_find_frame,
};

struct pdb_image *as_pdb(const struct image *image)
{
	return image && image->ops == &pdb_ops ? pdb_image_of(image) : NULL;
}

bool pdb_has_age(const struct image *image, uint32_t age)
{
	return as_pdb(image) && as_pdb(image)->age == age;
}

struct error *pdb_image_open(int fd, struct image **ret)
{
	struct pdb_image *pdb = calloc(1, sizeof(*pdb));

	if (!pdb)
		return error_no_memory();
	pdb->image = (struct image){ .ops = &pdb_ops, .is_debug_only = true };

	struct error *err = file_map(fd, &pdb->image.file);
	if (!err)
		err = msf_open(&pdb->msf, pdb->image.file);
	if (!err)
		err = read_info_stream(pdb);
	if (!err)
		err = read_dbi_stream(pdb);
	if (err)
		destroy(&pdb->image);
	else
		*ret = &pdb->image;
	return err;
}
