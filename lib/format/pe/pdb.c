/* The container of a PDB, and the streams that say what is in the others. */
#include "format/pe/pdb.h"

#include <elf.h>
#include <stdio.h>

#include "base/file.h"
#include "disasm/libbfd.h"

#ifdef HAVE_BFD_READ /* since binutils 2.42 */
#define read_member bfd_read
#else
#define read_member bfd_bread
#endif

#define NO_STREAM 0xffff
#define MACHINE_I386 0x14c

/* Its place in the list of optional streams; the section headers come next. */
#define OPTIONAL_ADDRESS_MAP 4

struct stream_job {
	struct pdb_image *pdb;
	uint32_t number;
};

static struct error *damaged(const char *part)
{
	return error_new(ERROR_FORMAT, "its %s is damaged", part);
}

static struct error *copy_stream(void *context)
{
	const struct stream_job *job = context;
	struct text *contents = &job->pdb->streams.data[job->number];
	bfd *member = bfd_get_elt_at_index(job->pdb->container, job->number);
	struct error *err = NULL;
	struct stat status;

	if (!member)
		return libbfd_error("cannot read one of its streams");
	if (job->pdb->container->xvec->_bfd_stat_arch_elt(member, &status) != 0 ||
	    (uint64_t)status.st_size > job->pdb->image.file.size)
		err = damaged("directory");
	else if (!vec_reserve(contents, (size_t)status.st_size + 1))
		err = error_no_memory();
	else if (status.st_size && (bfd_seek(member, 0, SEEK_SET) != 0 ||
				    read_member(contents->data, (bfd_size_type)status.st_size,
						member) != (bfd_size_type)status.st_size))
		err = libbfd_error("cannot read one of its streams");
	else
		contents->len = (size_t)status.st_size;
	bfd_close_all_done(member);
	return err;
}

struct error *pdb_read_stream(struct pdb_image *pdb, uint32_t number, struct span *ret)
{
	*ret = (struct span){ 0 };
	if (!number || number >= NO_STREAM)
		return NULL;
	if (!vec_extend_zeroed(&pdb->streams, (size_t)number + 1))
		return error_no_memory();

	const struct text *contents = &pdb->streams.data[number];
	struct error *err = contents->data
				    ? NULL
				    : with_libbfd(copy_stream, &(struct stream_job){ pdb, number });
	if (contents->data)
		*ret = (struct span){ (const uint8_t *)contents->data, contents->len };
	return err;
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
	struct error *err = pdb_read_stream(pdb, PDB_INFO_STREAM, &stream);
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

static struct error *read_sections(struct pdb_image *pdb, struct cursor optional_streams)
{
	struct span stream;

	cursor_array(&optional_streams, OPTIONAL_ADDRESS_MAP, 2);
	if (cursor_u16(&optional_streams) != NO_STREAM && cursor_ok(&optional_streams))
		return error_new(
			ERROR_FORMAT,
			"its code was rearranged after linking (OMAP), which perfsym cannot follow");

	struct error *err = pdb_read_stream(pdb, cursor_u16(&optional_streams), &stream);
	for (struct cursor headers = cursor_over(stream, false);
	     !err && headers.left >= PE_SECTION_HEADER_SIZE;)
		err = error_unless_allocated(
			vec_push(&pdb->sections, pe_read_section_header(&headers)));
	return err || pdb->sections.len ? err : damaged("list of sections");
}

static struct error *read_dbi_stream(struct pdb_image *pdb)
{
	struct span stream;
	struct error *err = pdb_read_stream(pdb, PDB_DBI_STREAM, &stream);
	struct cursor dbi = cursor_at(stream, 8, false);
	/* Tools that add to a PDB raise its other age, but leave this one as the image has it. */
	uint32_t age = cursor_u32(&dbi);
	uint64_t skipped = 0;

	pdb->age = age ? age : pdb->age;
	cursor_skip(&dbi, 8);
	pdb->publics_stream = cursor_u16(&dbi);
	cursor_skip(&dbi, 2);
	uint32_t modules_size = cursor_u32(&dbi);
	for (size_t part = 0; part < 4;
	     part++) /* contributions, section map, files, type servers */
		skipped += cursor_u32(&dbi);
	cursor_skip(&dbi, 4);
	uint32_t optional_size = cursor_u32(&dbi);
	skipped += cursor_u32(&dbi); /* edit and continue */
	cursor_skip(&dbi, 2);
	pdb->image.arch = cursor_u16(&dbi) == MACHINE_I386 ? arch_from_elf(EM_386, 4) : NULL;
	cursor_skip(&dbi, 4);

	struct cursor modules = cursor_slice(&dbi, modules_size);
	cursor_skip(&dbi, skipped);
	struct cursor optional_streams = cursor_slice(&dbi, optional_size);
	if (!err)
		err = cursor_ok(&dbi) ? read_modules(pdb, modules) : damaged("DBI stream");
	return err ? err : read_sections(pdb, optional_streams);
}

uint64_t pdb_address(const struct pdb_image *pdb, uint16_t section_number, uint32_t offset)
{
	size_t index = (size_t)section_number - 1;
	const struct pe_section *section =
		index < pdb->sections.len ? &pdb->sections.data[index] : NULL;

	return section && section->is_code && offset < section->size ? section->address + offset
								     : 0;
}

static struct error *open_container(void *context)
{
	struct pdb_image *pdb = context;

	return libbfd_open(&pdb->image.file, "pdb", bfd_archive, &pdb->container);
}

static struct error *close_container(void *container)
{
	bfd_close_all_done(container);
	return NULL;
}

static void destroy(struct image *base)
{
	struct pdb_image *pdb = pdb_image_of(base);

	if (pdb->container)
		error_free(with_libbfd(close_container, pdb->container));
	vec_for_each(stream, &pdb->streams)
		text_deinit(stream);
	vec_free(&pdb->streams);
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
};

bool pdb_has_age(const struct image *image, uint32_t age)
{
	return image->ops == &pdb_ops && pdb_image_of(image)->age == age;
}

struct error *pdb_image_open(int fd, struct image **ret)
{
	struct pdb_image *pdb = calloc(1, sizeof(*pdb));

	if (!pdb)
		return error_no_memory();
	pdb->image = (struct image){ .ops = &pdb_ops, .is_debug_only = true };

	struct error *err = file_map(fd, &pdb->image.file);
	if (!err)
		err = with_libbfd(open_container, pdb);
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
