#include "format/dwarf/dwarf_file.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdio.h>

#include "base/encoder.h"
#include "base/pool.h"

static const char *const section_names[DEBUG_SECTION_COUNT] = {
	[DEBUG_INFO] = ".debug_info",	      [DEBUG_ABBREV] = ".debug_abbrev",
	[DEBUG_STR] = ".debug_str",	      [DEBUG_STR_OFFSETS] = ".debug_str_offsets",
	[DEBUG_LINE_STR] = ".debug_line_str", [DEBUG_ADDR] = ".debug_addr",
	[DEBUG_RANGES] = ".debug_ranges",     [DEBUG_RNGLISTS] = ".debug_rnglists",
	[DEBUG_LINE] = ".debug_line",
};

/* The shell has the null section, the table of names, and then those above. */
#define NAMES_INDEX 1
#define FIRST_DEBUG_INDEX 2
#define NAMES_OFFSET 64
#define NAMES_SIZE 192
#define HEADERS_OFFSET (NAMES_OFFSET + NAMES_SIZE)

struct emitter {
	uint8_t *next;
	const struct image *image;
};

struct error *dwarf_file_error(void)
{
	const char *cause = dwarf_errmsg(0);

	return error_new(ERROR_FORMAT, "cannot read its DWARF: %s",
			 cause ? cause : "it is damaged");
}

struct section_reading {
	struct dwarf_file *file;
	struct image *image;
	uint64_t sections;
	const char *suffix;
	struct error *errors[DEBUG_SECTION_COUNT];
};

static void read_section(void *context, size_t section)
{
	struct section_reading *reading = context;
	struct image *image = reading->image;
	struct span *bytes = &reading->file->sections[section];
	char name[32];

	if (!(reading->sections & BIT(section)))
		return;
	*bytes = (struct span){ 0 };
	snprintf(name, sizeof(name), "%s%s", section_names[section], reading->suffix);
	if (image->ops->read_section)
		reading->errors[section] = image->ops->read_section(image, name, bytes);
}

struct error *dwarf_file_read(struct dwarf_file *file, struct image *image, uint64_t sections,
			      const char *suffix, struct pool *pool)
{
	struct section_reading reading = { file, image, sections, suffix, { NULL } };
	struct error *err = NULL;

	pool_share(image->is_mapped && !image->is_relocatable ? pool : NULL, DEBUG_SECTION_COUNT,
		   read_section, &reading);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		if (err)
			error_free(reading.errors[i]);
		else
			err = reading.errors[i];
	}
	return err;
}

static void emit(struct emitter *out, size_t size, uint64_t value)
{
	store_uint(out->next, value, size, out->image->big_endian);
	out->next += size;
}

static void emit_file_header(struct emitter *out)
{
	const struct image *image = out->image;
	bool is_64 = image->word_size == 8;
	const uint8_t identity[EI_NIDENT] = {
		ELFMAG0,
		ELFMAG1,
		ELFMAG2,
		ELFMAG3,
		is_64 ? ELFCLASS64 : ELFCLASS32,
		image->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
		EV_CURRENT,
	};

	out->next = mempcpy(out->next, identity, sizeof(identity));
	emit(out, 2, ET_EXEC);
	emit(out, 2, image->arch ? image->arch->elf_machine : image->elf_machine);
	emit(out, 4, EV_CURRENT);
	out->next += (size_t)2 * image->word_size; /* no entry point, no program headers */
	emit(out, image->word_size, HEADERS_OFFSET);
	out->next += 4; /* flags */
	emit(out, 2, is_64 ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr));
	out->next += 4; /* the size and count of program headers */
	emit(out, 2, is_64 ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	emit(out, 2, FIRST_DEBUG_INDEX + DEBUG_SECTION_COUNT);
	emit(out, 2, NAMES_INDEX);
}

/* In the shell itself, every section holds the table of names. */
static void emit_section_header(struct emitter *out, uint32_t type, size_t name)
{
	size_t word_size = out->image->word_size;

	emit(out, 4, name);
	emit(out, 4, type);
	out->next += 2 * word_size; /* flags and address */
	emit(out, word_size, type == SHT_NULL ? 0 : NAMES_OFFSET);
	emit(out, word_size, type == SHT_NULL ? 0 : NAMES_SIZE);
	out->next += 8 + 2 * word_size; /* link, info, alignment, entry size */
}

static void build_shell(struct dwarf_file *file, const struct image *image)
{
	uint8_t *shell = memset(file->shell, 0, sizeof(file->shell));
	char *names = (char *)shell + NAMES_OFFSET, *name = names + 1;
	struct emitter out = { shell, image };

	_Static_assert(sizeof(file->shell) >=
			       HEADERS_OFFSET + (FIRST_DEBUG_INDEX + DEBUG_SECTION_COUNT) *
							sizeof(Elf64_Shdr),
		       "the shell is too small");
	emit_file_header(&out);
	out.next = shell + HEADERS_OFFSET;
	emit_section_header(&out, SHT_NULL, 0);
	emit_section_header(&out, SHT_STRTAB, 0);
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		emit_section_header(&out, SHT_PROGBITS,
				    file->sections[i].size ? (size_t)(name - names) : 0);
		name = stpcpy(name, section_names[i]) + 1;
	}
}

static bool point_to(Elf_Data *data, struct span bytes)
{
	if (data) {
		data->d_buf = (void *)(uintptr_t)bytes.data; /* libdw only reads it */
		data->d_size = bytes.size;
	}
	return data;
}

/* libdw 0.188 would read a last string that lacks its NUL past the end of the section. */
static void trim_strings(struct span *strings)
{
	while (strings->size && strings->data[strings->size - 1])
		strings->size--;
}

static bool open_shell(struct dwarf_file *file, const struct image *image)
{
	trim_strings(&file->sections[DEBUG_STR]);
	trim_strings(&file->sections[DEBUG_LINE_STR]);
	build_shell(file, image);
	file->elf = elf_memory((char *)file->shell, sizeof(file->shell));
	for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++) {
		Elf_Scn *section = elf_getscn(file->elf, FIRST_DEBUG_INDEX + i);

		/* Versions of libdw differ in which of the two they ask for. */
		if (!point_to(elf_getdata(section, NULL), file->sections[i]) ||
		    !point_to(elf_rawdata(section, NULL), file->sections[i]))
			return false;
	}
	return true;
}

struct error *dwarf_file_open(struct dwarf_file *file, const struct image *image)
{
	if (!open_shell(file, image))
		return error_no_memory();
	file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	return file->dwarf ? NULL : dwarf_file_error();
}

struct span dwarf_file_section_of(Dwarf_CU *unit, enum dwarf_section section)
{
	Elf *shell = dwarf_getelf(dwarf_cu_getdwarf(unit));
	const Elf_Data *data = elf_getdata(elf_getscn(shell, FIRST_DEBUG_INDEX + section), NULL);

	return (struct span){ data->d_buf, data->d_size };
}

/* libdw 0.188 lets DW_FORM_strx point just past .debug_str, and never checks DW_FORM_string. */
const char *dwarf_file_string(Dwarf_Attribute *attribute)
{
	const char *string = dwarf_formstring(attribute);

	if (!string)
		return NULL;

	bool is_inline = dwarf_whatform(attribute) == DW_FORM_string;
	struct span section =
		dwarf_file_section_of(attribute->cu, is_inline ? DEBUG_INFO : DEBUG_STR);
	size_t left = (uintptr_t)section.data + section.size - (uintptr_t)string;
	if (is_inline)
		return memchr(string, 0, left) ? string : NULL;
	return left || dwarf_whatform(attribute) == DW_FORM_line_strp ? string : NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	file->dwarf = NULL;
	file->elf = NULL;
}
