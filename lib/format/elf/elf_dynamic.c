/* Stands in for the section headers that a file lacks, from what the dynamic loader goes by. */
#include "format/elf/elf.h"

#define SECTION_STRINGS 1

/* The addresses of tables; 0 where there is none. */
struct dynamic {
	uint64_t strings, strings_size, symbols, versions, hash, gnu_hash;
};

static struct cursor cursor_to(const struct elf_image *image, uint64_t address)
{
	struct image_section segment = image_data(&image->image, address);

	return cursor_at(segment.bytes, address ? address - segment.address : UINT64_MAX,
			 image->image.big_endian);
}

static struct dynamic read_dynamic(struct cursor entries, size_t word_size)
{
	struct dynamic dynamic = { 0 };

	for (uint64_t tag; (tag = cursor_uint(&entries, word_size));) {
		uint64_t value = cursor_uint(&entries, word_size);

		dynamic.strings = tag == DT_STRTAB ? value : dynamic.strings;
		dynamic.strings_size = tag == DT_STRSZ ? value : dynamic.strings_size;
		dynamic.symbols = tag == DT_SYMTAB ? value : dynamic.symbols;
		dynamic.versions = tag == DT_VERSYM ? value : dynamic.versions;
		dynamic.hash = tag == DT_HASH ? value : dynamic.hash;
		dynamic.gnu_hash = tag == DT_GNU_HASH ? value : dynamic.gnu_hash;
	}
	return dynamic;
}

/* The last symbol is at the end of the chain that starts last. */
static uint64_t count_by_gnu_hash(struct cursor table, size_t word_size)
{
	uint32_t buckets = cursor_u32(&table), first = cursor_u32(&table),
		 filter_words = cursor_u32(&table);
	uint64_t last = 0;

	cursor_skip(&table, sizeof(uint32_t) + (uint64_t)filter_words * word_size);
	while (buckets-- && table.left)
		last = max_u64(last, cursor_u32(&table));
	cursor_array(&table, last - first, sizeof(uint32_t));
	while (table.left && !(cursor_u32(&table) & 1))
		last++;
	return cursor_ok(&table) ? last + 1 : 0;
}

static uint64_t count_symbols(const struct elf_image *image, const struct dynamic *dynamic)
{
	struct cursor table = cursor_to(image, dynamic->hash);

	if (dynamic->gnu_hash)
		return count_by_gnu_hash(cursor_to(image, dynamic->gnu_hash),
					 image->image.word_size);
	cursor_skip(&table, sizeof(uint32_t));
	return cursor_u32(&table);
}

static bool add_table(struct elf_image *image, const char *name, GElf_Shdr header)
{
	if (!header.sh_addr ||
	    !image->image.ops->offset_of(&image->image, header.sh_addr, &header.sh_offset))
		header.sh_size = 0;
	return vec_push(&image->sections, (struct elf_section){ .header = header, .name = name });
}

bool elf_make_up_sections(struct elf_image *image, struct span dynamic_segment)
{
	size_t word_size = image->image.word_size;
	struct dynamic dynamic =
		read_dynamic(cursor_over(dynamic_segment, image->image.big_endian), word_size);
	uint64_t count = count_symbols(image, &dynamic);
	uint64_t symbol_size = word_size == 8 ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

	image->has_made_up_sections = true;
	return !count || !dynamic.symbols ||
	       (add_table(image, "", (GElf_Shdr){ 0 }) &&
		add_table(image, ".dynstr",
			  (GElf_Shdr){ .sh_type = SHT_STRTAB,
				       .sh_addr = dynamic.strings,
				       .sh_size = dynamic.strings_size }) &&
		add_table(image, ".dynsym",
			  (GElf_Shdr){ .sh_type = SHT_DYNSYM,
				       .sh_addr = dynamic.symbols,
				       .sh_size = count * symbol_size,
				       .sh_link = SECTION_STRINGS }) &&
		add_table(image, ".gnu.version",
			  (GElf_Shdr){ .sh_type = SHT_GNU_versym,
				       .sh_addr = dynamic.versions,
				       .sh_size = count * sizeof(GElf_Versym) }));
}

Elf_Data *elf_section_data(const struct elf_image *image, const struct elf_section *section,
			   Elf_Type type)
{
	if (section->handle)
		return elf_getdata(section->handle, NULL);
	return elf_section_bytes(image, section).size
		       ? elf_getdata_rawchunk(image->elf, (int64_t)section->header.sh_offset,
					      (size_t)section->header.sh_size, type)
		       : NULL;
}
