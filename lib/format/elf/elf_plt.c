/*
 * Names for PLT entries. Linkers order and size them in many ways, so each entry is decoded
 * to the GOT slot that it jumps through, and the slot's relocation names the function.
 */
#include <limits.h>

#include "base/sorted.h"
#include "format/elf/elf.h"

struct stub {
	uint64_t got_slot;
	uint64_t address;
	uint32_t size;
};

typedef VEC(struct stub) stub_list;

static bool decode_stubs(const struct elf_image *image, stub_list *stubs)
{
	const struct elf_section *got = elf_image_section(image, ".got.plt");

	got = got ? got : elf_image_section(image, ".got");
	vec_for_each(plt, &image->plts) {
		struct plt_stub stub;

		for (size_t offset = 0; offset < plt->bytes.size; offset += stub.size) {
			struct span code = { plt->bytes.data + offset, plt->bytes.size - offset };

			stub = image->image.arch->decode_plt(code, plt->address + offset,
							     got ? got->header.sh_addr : 0);
			if (stub.got_slot &&
			    !vec_push(stubs, (struct stub){ stub.got_slot, plt->address + offset,
							    stub.size }))
				return false;
		}
	}
	return vec_sort_by_key(stubs);
}

static const char *target_of(const struct elf_image *image, const struct elf_section *section,
			     const GElf_Rela *relocation, const struct symtab *resolvers)
{
	struct elf_symbol_table table;
	GElf_Sym symbol;

	if (GELF_R_TYPE(relocation->r_info) == image->image.arch->irelative_relocation) {
		const struct symbol *resolver =
			symtab_find(resolvers, (uint64_t)relocation->r_addend);

		return resolver ? resolver->name : NULL;
	}
	if (!elf_open_symbol_table(image, section->header.sh_link, &table))
		return NULL;
	return elf_read_symbol(&table, GELF_R_SYM(relocation->r_info), &symbol);
}

/* 32-bit architectures keep the addend in the place that is relocated. */
static bool read_relocation(const struct elf_image *image, Elf_Data *data, int index,
			    GElf_Rela *ret)
{
	GElf_Rel bare;

	if (!data || data->d_type != ELF_T_REL)
		return gelf_getrela(data, index, ret);
	if (!gelf_getrel(data, index, &bare))
		return false;

	struct image_section segment = image->image.ops->find_code(&image->image, bare.r_offset);
	struct cursor slot =
		cursor_at(segment.bytes, bare.r_offset - segment.address, image->image.big_endian);
	*ret = (GElf_Rela){ bare.r_offset, bare.r_info, cursor_u32(&slot) };
	return true;
}

static bool name_stubs(const struct elf_image *image, const struct elf_section *section,
		       const stub_list *stubs, const struct symtab *resolvers, struct symtab *table)
{
	Elf_Data *data = elf_getdata(section->handle, NULL);
	GElf_Rela relocation;

	for (int i = 0; i < INT_MAX && read_relocation(image, data, i, &relocation); i++) {
		/* Most are relative ones, with neither a symbol nor a resolver. */
		if (!GELF_R_SYM(relocation.r_info) &&
		    GELF_R_TYPE(relocation.r_info) != image->image.arch->irelative_relocation)
			continue;

		size_t rank = vec_rank(stubs, relocation.r_offset);
		if (!rank || stubs->data[rank - 1].got_slot != relocation.r_offset)
			continue;

		const struct stub *stub = &stubs->data[rank - 1];
		struct symbol symbol = {
			.start = stub->address,
			.end = stub->address + stub->size,
			.name = target_of(image, section, &relocation, resolvers),
			.binding = BINDING_GLOBAL,
			.is_plt = true,
		};
		if (symbol.name && *symbol.name && !symtab_add(table, symbol))
			return false;
	}
	return true;
}

struct error *elf_read_plt_symbols(struct elf_image *image, const struct symtab *resolvers,
				   struct symtab *table)
{
	const struct arch *arch = image->image.arch;
	stub_list stubs = { 0 };
	bool allocated = !arch || !arch->decode_plt || decode_stubs(image, &stubs);

	vec_for_each(section, &image->sections) {
		if (allocated && stubs.len &&
		    (section->header.sh_type == SHT_RELA || section->header.sh_type == SHT_REL) &&
		    (section->header.sh_flags & SHF_ALLOC))
			allocated = name_stubs(image, section, &stubs, resolvers, table);
	}
	vec_free(&stubs);
	return error_unless_allocated(allocated);
}
