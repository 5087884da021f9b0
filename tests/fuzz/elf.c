/* Whole ELF files, through every operation of an image. */
#include "format/elf/elf.h"

#include <unistd.h>

#include "fuzz.h"

/* Goes round the symbols, a little further into each every time. */
static struct probes probes_among(const struct symtab *table, const struct image *image)
{
	size_t count = table->symbols.len;
	struct probes probes;

	for (size_t i = 0; i < PROBES; i++)
		probes.addresses[i] = count ? table->symbols.data[i % count].start + i / count * 5
					    : image->entry + i;
	return probes;
}

static void read_symbols(struct image *image, struct symtab *table)
{
	uint64_t address;

	error_free(image->ops->read_symbols(image, table));
	error_free(image->ops->size_symbols(image, table));
	if (!symtab_finish(table))
		abort();
	image->ops->find_symbol(image, "_text");
	error_free(image->ops->find_export(image, "exported", &address));
}

static void read_sections(struct image *image)
{
	static const char *const names[] = { ".gnu_debuglink", ".debug_line", ".text" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct span contents = { 0 };

		error_free(image->ops->read_section(image, names[i], &contents));
		touch(contents);
	}
	for (enum unwind_table table = 0; table < UNWIND_TABLE_COUNT; table++)
		touch(image_table(image, table).bytes);
}

static void look_at(const struct image *image, const struct symtab *table, uint64_t address)
{
	const struct symbol *symbol = symtab_find(table, address);
	const struct image_section *plt = image->ops->find_plt(image, address);
	uint64_t offset;

	if (symbol)
		touch((struct span){ (const uint8_t *)symbol->name, strlen(symbol->name) + 1 });
	if (plt)
		touch(plt->bytes);
	touch(image_code(image, address).bytes);
	if (image->ops->offset_of(image, address, &offset))
		image->ops->address_of(image, offset, &address);
}

static void exercise(struct image *image, struct span stack)
{
	struct symtab table = { 0 };

	read_symbols(image, &table);
	read_sections(image);
	image_fit(image,
		  &(struct mapped_range){ 0x401000, 0x402000, 0x1000, .is_executable = true });

	struct probes probes = probes_among(&table, image);
	for (size_t i = 0; i < PROBES; i++)
		look_at(image, &table, probes.addresses[i]);
	if (has_source_info(image))
		look_up_sources(image, &probes);
	/* Repairs read only instructions, and would take nearly all of the time. */
	walk_from(image, &probes, stack, false);
	symtab_deinit(&table);
}

static struct error *open_as_file(struct span input, struct image **ret)
{
	int fd = file_of(input);
	struct error *err = elf_image_open(fd, ret);

	close(fd);
	return err;
}

/* libelf treats the two differently, and only in memory does ASan know where the bytes end. */
void fuzz_elf(struct span input)
{
	struct image *images[2] = { 0 };

	error_free(elf_image_from_memory(copy_of(input), input.size, &images[0]));
	error_free(open_as_file(input, &images[1]));
	for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
		if (images[i])
			exercise(images[i], input);
		image_destroy(images[i]);
	}
}
