/*
 * The contents of ELF sections as readers of debug
 * information want them: unpacked and relocated.
 */
#include <limits.h>

#include "base/encoder.h"
#include "format/compressed_section.h"
#include "format/elf/elf.h"

#define COMPRESS_ZSTD 2 /* older <elf.h> lack it */

/* libelf 0.188 knows zlib only. */
static struct error *unpack_standard(const struct elf_image *image, struct span bytes,
				     struct text *out)
{
	struct cursor stored = cursor_over(bytes, image->image.big_endian);
	size_t word_size = image->image.word_size;
	uint32_t type = cursor_u32(&stored);

	cursor_skip(&stored, word_size - sizeof(type));
	uint64_t size = cursor_uint(&stored, word_size);
	cursor_skip(&stored, word_size); /* alignment */
	if (type == ELFCOMPRESS_ZLIB)
		return unpack_section(COMPRESSION_ZLIB, stored, size, out);
	return unpack_section(type == COMPRESS_ZSTD ? COMPRESSION_ZSTD : COMPRESSION_NONE, stored,
			      size, out);
}

static void store(struct text *contents, uint64_t offset, size_t size, uint64_t value,
		  bool big_endian)
{
	if (offset < contents->len && size <= contents->len - offset)
		store_uint(contents->data + offset, value, size, big_endian);
}

/* Debug sections need only the relocations that store an absolute address. */
static void relocate(const struct elf_image *image, const struct elf_section *relocations,
		     struct text *contents)
{
	const struct arch *arch = image->image.arch;
	Elf_Data *data = elf_getdata(relocations->handle, NULL);
	struct elf_symbol_table table;
	GElf_Rela relocation;
	GElf_Sym symbol;

	if (!elf_open_symbol_table(image, relocations->header.sh_link, &table))
		return;
	for (int i = 0; i < INT_MAX && gelf_getrela(data, i, &relocation); i++) {
		uint64_t type = GELF_R_TYPE(relocation.r_info);

		if ((type == arch->absolute32_relocation || type == arch->absolute64_relocation) &&
		    elf_read_symbol(&table, GELF_R_SYM(relocation.r_info), &symbol))
			store(contents, relocation.r_offset,
			      type == arch->absolute32_relocation ? 4 : 8,
			      elf_symbol_address(image, &symbol) + (uint64_t)relocation.r_addend,
			      image->image.big_endian);
	}
}

static const struct elf_section *relocations_of(const struct elf_image *image,
						const struct elf_section *target)
{
	if (!image->image.is_relocatable)
		return NULL;
	vec_for_each(section, &image->sections) {
		if ((section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
		    section->header.sh_info == (size_t)(target - image->sections.data))
			return section;
	}
	return NULL;
}

/* Leaves `contents` empty if the stored bytes will do. */
static struct error *prepare(const struct elf_image *image, const struct elf_section *section,
			     struct text *contents)
{
	const struct elf_section *relocations = relocations_of(image, section);
	const struct arch *arch = image->image.arch;
	struct span bytes = elf_section_bytes(image, section);
	struct error *err = NULL;

	if (section->header.sh_flags & SHF_COMPRESSED)
		err = unpack_standard(image, bytes, contents);
	else if (is_gnu_compressed(section->name, bytes))
		err = unpack_gnu_section(bytes, contents);
	else if (relocations)
		text_append(contents, (const char *)bytes.data, bytes.size);
	if (contents->len)
		image_release_bytes(&image->image, bytes);
	if (err || !relocations)
		return err;
	if (!arch || !arch->absolute64_relocation || relocations->header.sh_type != SHT_RELA)
		return error_new(ERROR_FORMAT,
				 "perfsym cannot apply this architecture's relocations");
	relocate(image, relocations, contents);
	return error_unless_allocated(!contents->failed);
}

struct error *elf_read_section(struct image *base, const char *name, struct span *ret)
{
	struct elf_image *image = elf_image_of(base);
	struct elf_section *section = elf_image_section(image, name);

	*ret = (struct span){ 0 };
	if (!section)
		return NULL;

	struct error *err =
		section->contents.len ? NULL : prepare(image, section, &section->contents);
	if (err) {
		text_deinit(&section->contents);
		return error_about(section->name, err);
	}
	*ret = section->contents.data
		       ? (struct span){ (uint8_t *)section->contents.data, section->contents.len }
		       : elf_section_bytes(image, section);
	return NULL;
}
