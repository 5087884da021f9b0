#include "format/pe/pe.h"

#include <elf.h>

#include "base/file.h"
#include "disasm/libbfd.h"
#include "format/compressed_section.h"
#include "format/pe/ready_to_run.h"

#define HEADER_POINTER_OFFSET 0x3c
#define PE_SIGNATURE 0x4550
#define OPTIONAL_MAGIC_64 0x20b
#define COFF_SYMBOL_SIZE 18
#define SECTION_IS_EXECUTABLE 0x20000000
#define DEBUG_ENTRY_SIZE 28
#define DEBUG_TYPE_CODEVIEW 2
#define GUID_SIZE 16
#define GO_MARK "\xff Go buildinf:"
#define GO_MARK_REACH (64 * KIB)

enum {
	DIRECTORY_EXPORTS = 0,
	DIRECTORY_EXCEPTIONS = 3,
	DIRECTORY_DEBUG = 6,
	DIRECTORY_COUNT
};

struct directory {
	uint32_t address, size;
};

static const struct machine_kind {
	uint16_t number, elf_machine;
	uint8_t word_size;
	const char *target;
} machine_kinds[] = {
	{ 0x8664, EM_X86_64, 8, "pei-x86-64" },
	{ 0x014c, EM_386, 4, "pei-i386" },
	{ 0xaa64, EM_AARCH64, 8, "pei-aarch64-little" },
};

const char *pe_target_of(const struct image *image)
{
	for (size_t i = 0; i < ARRAY_SIZE(machine_kinds); i++) {
		if (machine_kinds[i].elf_machine == image->arch->elf_machine)
			return machine_kinds[i].target;
	}
	return NULL;
}

static const struct arch *arch_of_machine(uint16_t number)
{
	for (size_t i = 0; i < ARRAY_SIZE(machine_kinds); i++) {
		if (machine_kinds[i].number == number)
			return arch_from_elf(machine_kinds[i].elf_machine,
					     machine_kinds[i].word_size);
	}
	return NULL;
}

static const struct pe_section *find_section(const struct pe_layout *layout, uint64_t address)
{
	vec_for_each(section, &layout->sections) {
		if (address - section->address < section->bytes.size)
			return section;
	}
	return NULL;
}

struct cursor pe_cursor_at(const struct pe_layout *layout, uint64_t address)
{
	const struct pe_section *section = find_section(layout, address);

	return section ? cursor_at(section->bytes, address - section->address, false)
		       : (struct cursor){ .failed = true };
}

static void read_optional_header(struct pe_image *image, struct cursor header,
				 struct directory directories[static DIRECTORY_COUNT])
{
	size_t word_size = cursor_u16(&header) == OPTIONAL_MAGIC_64 ? 8 : 4;

	cursor_skip(&header, word_size == 8 ? 22 : 26);
	image->image.debug_base = cursor_uint(&header, word_size);
	cursor_skip(&header, 24);
	image->layout.size = cursor_u32(&header);
	cursor_skip(&header, 16 + 4 * word_size);
	for (size_t i = 0, count = cursor_u32(&header); i < DIRECTORY_COUNT; i++) {
		directories[i].address = i < count ? cursor_u32(&header) : 0;
		directories[i].size = i < count ? cursor_u32(&header) : 0;
	}
}

/* libbfd has neither the sizes in memory nor a way to tell which sections are executable. */
struct pe_section pe_read_section_header(struct cursor *headers)
{
	struct pe_section section = { .name = "" };

	cursor_skip(headers, 8);
	section.size = cursor_u32(headers);
	section.address = cursor_u32(headers);
	section.stored_size = cursor_u32(headers);
	section.file_offset = cursor_u32(headers);
	cursor_skip(headers, 12);
	section.is_code = cursor_u32(headers) & SECTION_IS_EXECUTABLE;
	section.size = section.size ? section.size : section.stored_size;
	return section;
}

static bool add_section(struct pe_image *image, struct pe_section section)
{
	struct cursor stored = cursor_at(image->image.file, section.file_offset, false);

	/* The padding in the file would be taken for contents. */
	section.bytes = cursor_span(
		&stored, section.file_offset ? min_u64(section.stored_size, section.size) : 0);
	return cursor_ok(&stored) && vec_push(&image->layout.sections, section);
}

static struct cursor find_header(struct span file)
{
	struct cursor pointer = cursor_at(file, HEADER_POINTER_OFFSET, false);

	return cursor_at(file, cursor_u32(&pointer), false);
}

/* Also keeps from libbfd the files whose tables reach past their end. */
static struct error *read_headers(struct pe_image *image,
				  struct directory directories[static DIRECTORY_COUNT])
{
	struct cursor header = find_header(image->image.file);

	if (cursor_u32(&header) != PE_SIGNATURE)
		return error_new(ERROR_FORMAT,
				 "not a binary of a known format: it has no PE header");
	image->image.arch = arch_of_machine(cursor_u16(&header));
	if (!image->image.arch)
		return error_new(ERROR_FORMAT, "it is a PE image of an unknown architecture");
	image->image.word_size = image->image.arch->word_size;

	uint16_t section_count = cursor_u16(&header);
	image->layout.time_stamp = cursor_u32(&header);
	struct cursor symbols = cursor_at(image->image.file, cursor_u32(&header), false);
	image->image.has_all_symbols =
		cursor_array(&symbols, cursor_u32(&header), COFF_SYMBOL_SIZE).size;
	uint16_t optional_size = cursor_u16(&header);
	cursor_skip(&header, 2); /* flags */
	read_optional_header(image, cursor_slice(&header, optional_size), directories);
	if (!vec_reserve(&image->layout.sections, section_count))
		return error_no_memory();
	while (section_count && add_section(image, pe_read_section_header(&header)))
		section_count--;
	if (section_count || !cursor_ok(&header) || !cursor_ok(&symbols))
		return error_new(ERROR_FORMAT, "the file is cut off, or its PE header is damaged");
	return NULL;
}

/* Long section names lie in the COFF string table. */
static struct error *read_names_and_id(void *context)
{
	struct pe_image *image = context;
	bool allocated = true;
	bfd *handle;
	struct error *err =
		libbfd_open(&image->image.file, pe_target_of(&image->image), bfd_object, &handle);

	if (err)
		return err;
	for (const asection *section = handle->sections; section; section = section->next) {
		size_t index = (size_t)section->target_index - 1;
		const char *name = arena_strdup(&image->arena, bfd_section_name(section));

		allocated = allocated && name;
		if (name && index < image->layout.sections.len)
			image->layout.sections.data[index].name = name;
	}
	if (handle->build_id)
		image->image.build_id = build_id_from(
			(struct span){ handle->build_id->data, (size_t)handle->build_id->size });
	bfd_close_all_done(handle);
	return error_unless_allocated(allocated);
}

static struct span bytes_of(const struct pe_layout *layout, struct directory directory)
{
	struct cursor cursor = pe_cursor_at(layout, directory.address);

	return cursor_span(&cursor, min_u64(directory.size, cursor.left));
}

static void find_pdb_reference(struct pe_image *image, struct cursor entries)
{
	while (entries.left >= DEBUG_ENTRY_SIZE) {
		cursor_skip(&entries, 12);
		uint32_t type = cursor_u32(&entries), size = cursor_u32(&entries);
		cursor_skip(&entries, 4);
		struct cursor file = cursor_at(image->image.file, cursor_u32(&entries), false),
			      record = cursor_slice(&file, size);

		if (type != DEBUG_TYPE_CODEVIEW ||
		    !span_starts_with(cursor_span(&record, 4), "RSDS"))
			continue;
		cursor_skip(&record, GUID_SIZE);
		image->layout.pdb_age = cursor_u32(&record);
		const char *path = cursor_string(&record);
		image->layout.pdb_path = *path ? path : NULL;
		return;
	}
}

static const struct pe_section *section_named(const struct pe_image *image, const char *name)
{
	vec_for_each(section, &image->layout.sections) {
		if (is_section_named(section->name, name) && section->bytes.size)
			return section;
	}
	return NULL;
}

static struct error *read_image(struct pe_image *image)
{
	struct directory directories[DIRECTORY_COUNT] = { 0 };
	struct pe_layout *layout = &image->layout;
	struct error *err = read_headers(image, directories);

	if (!err)
		err = with_libbfd_guarded(read_names_and_id, image);
	if (err)
		return err;
	layout->pdata = bytes_of(layout, directories[DIRECTORY_EXCEPTIONS]);
	layout->exports = bytes_of(layout, directories[DIRECTORY_EXPORTS]);
	layout->exports_address = directories[DIRECTORY_EXPORTS].address;
	find_pdb_reference(image,
			   cursor_over(bytes_of(layout, directories[DIRECTORY_DEBUG]), false));
	if (section_named(image, ".debug_info"))
		image->image.source_format = SOURCE_FORMAT_DWARF;
	image->image.is_debug_only = has_source_info(&image->image) || image->image.has_all_symbols;
	vec_for_each(section, &layout->sections)
		image->image.is_debug_only &= !section->is_code || !section->bytes.size;
	return NULL;
}

static void destroy(struct image *base)
{
	struct pe_image *image = pe_image_of(base);

	for (size_t i = 0; i < CFI_SECTION_COUNT; i++)
		cfi_table_close(&image->cfi[i]);
	vec_for_each(contents, &image->unpacked)
		text_deinit(contents);
	vec_free(&image->unpacked);
	vec_free(&image->layout.sections);
	arena_deinit(&image->arena);
	file_unmap(image->image.file);
	free(image);
}

static bool address_of(const struct image *base, uint64_t offset, uint64_t *address_ret)
{
	*address_ret = offset;
	return offset < pe_image_of(base)->layout.size;
}

static struct error *read_section(struct image *base, const char *name, struct span *ret)
{
	struct pe_image *image = pe_image_of(base);
	const struct pe_section *section = section_named(image, name);

	*ret = section ? section->bytes : (struct span){ 0 };
	if (!section || !is_gnu_compressed(section->name, section->bytes))
		return NULL;
	*ret = (struct span){ 0 };
	if (!vec_extend_zeroed(&image->unpacked, image->layout.sections.len))
		return error_no_memory();

	struct text *contents = &image->unpacked.data[section - image->layout.sections.data];
	struct error *err = contents->len ? NULL : unpack_gnu_section(section->bytes, contents);
	if (err)
		text_deinit(contents);
	*ret = (struct span){ (const uint8_t *)contents->data, contents->len };
	return err ? error_about(section->name, err) : NULL;
}

static struct image_section find_cfi(const struct pe_image *image, enum cfi_section which)
{
	const struct pe_section *section =
		section_named(image, which == CFI_EH_FRAME ? ".eh_frame" : ".debug_frame");

	/* Stripping cuts names to eight letters. */
	if (!section && which == CFI_EH_FRAME)
		section = section_named(image, ".eh_fram");
	if (!section || is_gnu_compressed(section->name, section->bytes))
		return (struct image_section){ 0 };
	return (struct image_section){ image->image.debug_base + section->address, section->bytes };
}

static struct error *open_cfi(struct image *base, enum cfi_section which, uint64_t address,
			      struct cfi_table **ret)
{
	struct pe_image *image = pe_image_of(base);

	(void)address;
	*ret = &image->cfi[which];
	if (image->has_sought_cfi[which])
		return NULL;
	image->has_sought_cfi[which] = true;
	return cfi_table_open(&image->cfi[which], base, which, find_cfi(image, which),
			      (struct image_section){ 0 });
}

static struct image_section find_code(const struct image *base, uint64_t address)
{
	const struct pe_section *section = find_section(&pe_image_of(base)->layout, address);

	return section && section->is_code
		       ? (struct image_section){ section->address, section->bytes }
		       : (struct image_section){ 0 };
}

static struct image_section find_data(const struct image *base, uint64_t address)
{
	const struct pe_section *section = find_section(&pe_image_of(base)->layout, address);

	return section ? (struct image_section){ section->address, section->bytes }
		       : (struct image_section){ 0 };
}

/* Go's table has no section of its own. But its linker marks the start of the variables. */
static struct image_section find_table(const struct image *base, enum unwind_table table)
{
	const struct pe_section *constants = section_named(pe_image_of(base), ".rdata"),
				*variables = section_named(pe_image_of(base), ".data");

	if (table != TABLE_GO || !constants || !variables ||
	    !memmem(variables->bytes.data, (size_t)min_u64(variables->bytes.size, GO_MARK_REACH),
		    GO_MARK, strlen(GO_MARK)))
		return (struct image_section){ 0 };
	return (struct image_section){ constants->address, constants->bytes };
}

/* A last page that the file fills only in part may be anonymous. */
static enum fit_grade fit_section(const struct pe_section *section,
				  const struct mapped_range *range)
{
	uint64_t into = range->file_offset - section->file_offset, size = range->end - range->start;
	uint64_t longest = page_end(section->size, SMALLEST_PAGE);

	if (!section->is_code || into >= longest || size > longest - into)
		return FIT_NONE;
	return !into && size >= page_start(section->bytes.size, SMALLEST_PAGE) ? FIT_EXACT
									       : FIT_LOOSE;
}

static struct fit fit_range(const struct image *base, const struct mapped_range *range)
{
	const struct pe_layout *layout = &pe_image_of(base)->layout;
	uint64_t size = page_end(layout->size, SMALLEST_PAGE);
	struct fit fit = { range->file_offset ? FIT_NONE : FIT_EXACT, 0 };

	if (range->reserved_size && size > range->reserved_size)
		return (struct fit){ FIT_NONE, 0 };
	if (range->reserved_is_exact && page_end(size, LARGEST_PAGE) != range->reserved_size &&
	    size != range->reserved_size)
		return (struct fit){ FIT_LOOSE, 0 };
	vec_for_each(section, &layout->sections) {
		if (fit_section(section, range) > fit.grade)
			fit.grade = fit_section(section, range);
	}
	return fit;
}

static const struct image_ops pe_ops = {
	.destroy = destroy,
	.address_of = address_of,
	.read_symbols = pe_read_symbols,
	.bound_function = pe_bound_function,
	.fit = fit_range,
	.size_symbols = pe_size_symbols,
	.read_section = read_section,
	.open_cfi = open_cfi,
	.find_code = find_code,
	.find_data = find_data,
	.find_table = find_table,
};

const struct pe_layout *pe_layout_of(const struct image *image)
{
	return image && image->ops == &pe_ops ? &pe_image_of(image)->layout : NULL;
}

/* Takes `file`. */
static struct error *create(struct span file, struct image **ret)
{
	struct pe_image *image = calloc(1, sizeof(*image));

	if (!image) {
		file_unmap(file);
		return error_no_memory();
	}
	image->image = (struct image){ .ops = &pe_ops, .file = file };

	struct error *err = read_image(image);
	if (err)
		destroy(&image->image);
	else
		*ret = &image->image;
	return err;
}

struct error *pe_image_open(int fd, struct image **ret)
{
	struct span file = { 0 };
	struct error *err = file_map(fd, &file);

	if (err)
		return err;

	struct cursor header = find_header(file);
	const struct arch *managed =
		cursor_u32(&header) == PE_SIGNATURE ? ready_to_run_arch(cursor_u16(&header)) : NULL;
	return managed ? ready_to_run_image(file, managed, ret) : create(file, ret);
}
