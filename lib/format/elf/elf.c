#include "format/elf/elf.h"

#include "base/file.h"
#include "format/compressed_section.h"

#define NOTE_GO_BUILD_ID 4

struct error *elf_image_error(const char *what)
{
	const char *cause = elf_errmsg(0);

	return error_new(ERROR_FORMAT, "%s: %s", what, cause ? cause : "the file is damaged");
}

static struct span file_part(const struct elf_image *image, uint64_t offset, uint64_t size)
{
	struct cursor cursor = cursor_at(image->image.file, offset, image->image.big_endian);

	return cursor_span(&cursor, size);
}

struct span elf_section_bytes(const struct elf_image *image, const struct elf_section *section)
{
	if (section->header.sh_type == SHT_NOBITS)
		return (struct span){ 0 };
	return file_part(image, section->header.sh_offset, section->header.sh_size);
}

struct elf_section *elf_image_section(const struct elf_image *image, const char *name)
{
	vec_for_each(section, &image->sections) {
		if (is_section_named(section->name, name) && elf_section_bytes(image, section).size)
			return section;
	}
	return NULL;
}

static void read_notes(struct elf_image *image, struct span notes)
{
	image->has_go_note |=
		find_note(cursor_over(notes, image->image.big_endian), "Go", NOTE_GO_BUILD_ID)
			.size != 0;
	if (!image->image.build_id.size)
		image->image.build_id =
			build_id_from_notes(cursor_over(notes, image->image.big_endian));
}

static bool is_plt(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) &&
	       (starts_with(section->name, ".plt") || equals(section->name, ".iplt"));
}

static struct error *read_sections(struct elf_image *image, const GElf_Ehdr *header)
{
	size_t count, names;

	if (elf_getshdrnum(image->elf, &count) != 0 || elf_getshdrstrndx(image->elf, &names) != 0)
		return elf_image_error("cannot read its section headers");
	if (!count && header->e_shoff)
		return error_new(ERROR_FORMAT,
				 "the file is cut off: its section headers are missing");
	for (size_t i = 0; i < count; i++) {
		struct elf_section section = { .handle = elf_getscn(image->elf, i) };

		if (!gelf_getshdr(section.handle, &section.header))
			return elf_image_error("cannot read its section headers");
		section.name = elf_strptr(image->elf, names, section.header.sh_name);
		if (!section.name)
			section.name = "";

		struct image_section contents = { section.header.sh_addr,
						  elf_section_bytes(image, &section) };
		image->image.has_all_symbols |= section.header.sh_type == SHT_SYMTAB;
		image->image.is_debug_only |= section.header.sh_type == SHT_NOBITS &&
					      (section.header.sh_flags & SHF_EXECINSTR);
		if (section.header.sh_type == SHT_NOTE)
			read_notes(image, contents.bytes);
		if (!vec_push(&image->sections, section) ||
		    (is_plt(&section) && !vec_push(&image->plts, contents)))
			return error_no_memory();
	}
	return NULL;
}

static bool needs_libraries(const struct image *image, struct span dynamic)
{
	struct cursor entries = cursor_over(dynamic, image->big_endian);
	size_t word_size = image->word_size;

	while (entries.left) {
		if (cursor_uint(&entries, word_size) == DT_NEEDED)
			return true;
		cursor_skip(&entries, word_size);
	}
	return false;
}

static struct image_section segment_contents(const struct elf_image *image,
					     const GElf_Phdr *segment)
{
	return (struct image_section){ segment->p_vaddr,
				       file_part(image, segment->p_offset, segment->p_filesz) };
}

static struct error *read_segments(struct elf_image *image, const GElf_Ehdr *header)
{
	struct span dynamic = { 0 };
	bool has_interpreter = false;
	size_t count;

	if (elf_getphdrnum(image->elf, &count) != 0)
		return elf_image_error("cannot read its program headers");
	for (size_t i = 0; i < count; i++) {
		GElf_Phdr segment;

		if (!gelf_getphdr(image->elf, (int)i, &segment))
			return elf_image_error("cannot read its program headers");
		if (segment.p_type == PT_LOAD && !vec_push(&image->segments, segment))
			return error_no_memory();
		if (segment.p_type == PT_NOTE)
			read_notes(image, file_part(image, segment.p_offset, segment.p_filesz));
		if (segment.p_type == PT_ARM_EXIDX && header->e_machine == EM_ARM)
			image->tables[TABLE_EXIDX] = segment_contents(image, &segment);
		if (segment.p_type == PT_GNU_SFRAME)
			image->tables[TABLE_SFRAME] = segment_contents(image, &segment);
		if (segment.p_type == PT_GNU_EH_FRAME)
			image->eh_frame_hdr = segment_contents(image, &segment);
		has_interpreter |= segment.p_type == PT_INTERP;
		if (segment.p_type == PT_DYNAMIC)
			dynamic = segment_contents(image, &segment).bytes;
	}
	/* Older linkers gave libraries an entry point too, which is just their first function. */
	if (has_interpreter || !needs_libraries(&image->image, dynamic))
		image->image.entry = elf_code_address(image, header->e_entry);
	return error_unless_allocated(image->sections.len || elf_make_up_sections(image, dynamic));
}

static struct error *read_headers(struct elf_image *image)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(image->elf, &header))
		return elf_image_error("cannot read its ELF header");

	uint8_t word_size = header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	image->image.big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
	image->image.arch = arch_from_elf(header.e_machine, word_size);
	image->image.elf_machine = header.e_machine;
	image->image.word_size = word_size;
	image->image.is_relocatable = header.e_type == ET_REL;
	image->is_fixed = header.e_type == ET_EXEC;

	struct error *err = read_sections(image, &header);
	if (!err)
		err = read_segments(image, &header);
	if (err)
		return err;
	if (elf_image_section(image, ".debug_info"))
		image->image.source_format = SOURCE_FORMAT_DWARF;
	if (image->segments.len)
		image->image.load_base = image->segments.data[0].p_vaddr;
	if (image->image.is_debug_only)
		elf_restore_offsets(image);
	if (image->image.is_relocatable)
		return error_unless_allocated(elf_lay_out_module(image));
	return error_unless_allocated(image->segments.len || elf_make_up_segment(image));
}

static void free_bytes(struct span bytes, bool is_mapped)
{
	if (is_mapped)
		file_unmap(bytes);
	else
		free((void *)(uintptr_t)bytes.data);
}

static void destroy(struct image *base)
{
	struct elf_image *image = elf_image_of(base);

	for (size_t i = 0; i < CFI_SECTION_COUNT; i++)
		cfi_table_close(&image->cfi[i]);
	image_destroy(image->mini_debug_info);
	vec_for_each(section, &image->sections)
		text_deinit(&section->contents);
	elf_end(image->elf);
	vec_free(&image->segments);
	vec_free(&image->sections);
	vec_free(&image->exports);
	vec_free(&image->plts);
	free_bytes(image->image.file, image->image.is_mapped);
	free(image);
}

/*
 * Segments may share a page of the file, so this goes by the
 * byte and not by the mapping's start.
 */
static bool address_of(const struct image *base, uint64_t offset, uint64_t *address_ret)
{
	bool found = false;

	vec_for_each(segment, &elf_image_of(base)->segments) {
		if (offset - segment->p_offset >= segment->p_filesz)
			continue;
		*address_ret = segment->p_vaddr + (offset - segment->p_offset);
		found = true;
		if (segment->p_flags & PF_X)
			break;
	}
	return found;
}

static struct image_section find_code(const struct image *base, uint64_t address)
{
	const struct elf_image *image = elf_image_of(base);

	vec_for_each(segment, &image->segments) {
		if (address - segment->p_vaddr < segment->p_filesz && !base->is_debug_only &&
		    !base->is_relocatable)
			return segment_contents(image, segment);
	}
	return (struct image_section){ 0 };
}

static const struct image_section *find_plt(const struct image *base, uint64_t address)
{
	vec_for_each(plt, &elf_image_of(base)->plts) {
		if (address - plt->address < plt->bytes.size)
			return plt;
	}
	return NULL;
}

static struct image_section loaded_section(const struct elf_image *image, const char *name)
{
	const struct elf_section *section = elf_image_section(image, name);

	return section ? (struct image_section){ section->header.sh_addr,
						 elf_section_bytes(image, section) }
		       : (struct image_section){ 0 };
}

/* Without section headers, only its start is known. It ends with an empty entry. */
static struct image_section find_eh_frame(const struct elf_image *image)
{
	struct image_section section = loaded_section(image, ".eh_frame");
	uint64_t address = cfi_header_target(&image->image, image->eh_frame_hdr);

	if (section.bytes.size || !address)
		return section;

	struct image_section segment = find_code(&image->image, address);
	struct cursor rest = cursor_at(segment.bytes, address - segment.address, false);
	return (struct image_section){ address, cursor_rest(&rest) };
}

static struct error *open_cfi(struct image *base, enum cfi_section which, uint64_t address,
			      struct cfi_table **ret)
{
	struct elf_image *image = elf_image_of(base);
	struct image_section frames = { 0 }, header = { 0 };
	struct error *err = NULL;

	(void)address;
	*ret = &image->cfi[which];
	if (image->has_sought_cfi[which])
		return NULL;
	image->has_sought_cfi[which] = true;
	if (which == CFI_DEBUG_FRAME) {
		err = elf_read_section(base, ".debug_frame", &frames.bytes);
	} else if (!base->is_debug_only) {
		frames = find_eh_frame(image);
		header = image->eh_frame_hdr;
	}
	return err ? err : cfi_table_open(&image->cfi[which], base, which, frames, header);
}

/* Another linker than Go's may have merged it with its like, and a tool have removed all names. */
static struct image_section find_go_table(const struct elf_image *image)
{
	static const char *const names[] = { ".gopclntab", ".data.rel.ro.gopclntab" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (elf_image_section(image, names[i]))
			return loaded_section(image, names[i]);
	}
	if (!image->has_go_note && !elf_image_section(image, ".go.buildinfo"))
		return (struct image_section){ 0 };
	return elf_image_section(image, ".data.rel.ro")
		       ? loaded_section(image, ".data.rel.ro")
		       : (struct image_section){ 0, image->image.file };
}

/* A linker that does not know SFrame makes no segment for it. */
static struct image_section find_table(const struct image *base, enum unwind_table table)
{
	const struct elf_image *image = elf_image_of(base);

	if (base->is_debug_only)
		return (struct image_section){ 0 };
	if (table == TABLE_GO)
		return find_go_table(image);
	if (table != TABLE_SFRAME || image->tables[table].bytes.size)
		return image->tables[table];
	return loaded_section(image, ".sframe");
}

static bool offset_of(const struct image *base, uint64_t address, uint64_t *offset_ret)
{
	vec_for_each(segment, &elf_image_of(base)->segments) {
		*offset_ret = address - segment->p_vaddr + segment->p_offset;
		if (address - segment->p_vaddr < segment->p_filesz)
			return true;
	}
	return false;
}

static struct error *bound_function(struct image *base, uint64_t address,
				    struct function_bounds *bounds)
{
	struct cfi_table *table;
	struct error *err = open_cfi(base, CFI_EH_FRAME, address, &table);

	if (!err)
		*bounds = cfi_table_bounds(table, address);
	return err;
}

static const struct image_ops elf_ops = {
	.destroy = destroy,
	.address_of = address_of,
	.read_symbols = elf_read_symbols,
	.read_variables = elf_read_variables,
	.bound_function = bound_function,
	.fit = elf_fit,
	.size_symbols = elf_size_symbols,
	.find_symbol = elf_find_symbol,
	.find_export = elf_find_export,
	.offset_of = offset_of,
	.read_section = elf_read_section,
	.open_cfi = open_cfi,
	.find_code = find_code,
	.find_data = find_code,
	.find_plt = find_plt,
	.find_table = find_table,
};

/* Takes `bytes`. */
static struct error *create(struct span bytes, bool is_mapped, struct image **ret)
{
	struct elf_image *image = malloc(sizeof(*image));

	if (!image) {
		free_bytes(bytes, is_mapped);
		return error_no_memory();
	}
	*image = (struct elf_image){
		.image = { .ops = &elf_ops, .file = bytes, .is_mapped = is_mapped },
		.elf = elf_memory((char *)(uintptr_t)bytes.data, bytes.size), /* It only reads. */
	};

	struct error *err =
		image->elf ? read_headers(image) : elf_image_error("cannot read it as ELF");
	if (err)
		destroy(&image->image);
	else
		*ret = &image->image;
	return err;
}

struct error *elf_image_open(int fd, struct image **ret)
{
	struct span bytes = { 0 };
	struct error *err = file_map(fd, &bytes);

	return err ? err : create(bytes, true, ret);
}

struct error *elf_image_from_memory(void *data, size_t size, struct image **ret)
{
	return create((struct span){ data, size }, false, ret);
}
