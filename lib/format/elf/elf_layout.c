/* Where an ELF file does not say how it lies in memory, this works it out. */
#include "format/elf/elf.h"

static uint64_t align_up(uint64_t value, uint64_t alignment)
{
	return alignment > 1 ? value + (alignment - value % alignment) % alignment : value;
}

void elf_restore_offsets(struct elf_image *image)
{
	uint64_t end = 0;

	/* A linker puts each segment at the first offset after the last that suits its address. */
	vec_for_each(segment, &image->segments) {
		uint64_t lead = segment->p_align > 1 ? segment->p_vaddr % segment->p_align : 0;

		segment->p_offset =
			end > lead ? align_up(end - lead, segment->p_align) + lead : lead;
		segment->p_filesz = segment->p_memsz;
		end = segment->p_offset + segment->p_memsz;
	}
}

static bool stays_loaded_as_code(const struct elf_section *section)
{
	return (section->header.sh_flags & SHF_EXECINSTR) && !starts_with(section->name, ".init");
}

static uint64_t place_sections(struct elf_image *image, uint64_t address, bool lasting_code)
{
	vec_for_each(section, &image->sections) {
		if (!(section->header.sh_flags & SHF_ALLOC) ||
		    stays_loaded_as_code(section) != lasting_code)
			continue;
		section->header.sh_addr = align_up(address, section->header.sh_addralign);
		address = section->header.sh_addr + section->header.sh_size;
	}
	return address;
}

/* The kernel's loader fills these with stubs, as many as it finds the module to need. */
static bool is_grown_by_loader(const struct elf_section *section)
{
	return equals(section->name, ".plt") || equals(section->name, ".stubs") ||
	       equals(section->name, ".text.ftrace_trampoline");
}

bool elf_lay_out_module(struct elf_image *image)
{
	uint64_t code_size = place_sections(image, 0, true);

	place_sections(image, code_size, false);
	/* Nothing says how far a section that has grown pushed those after it. */
	vec_for_each(section, &image->sections) {
		if (stays_loaded_as_code(section) && is_grown_by_loader(section))
			code_size = min_u64(code_size, section->header.sh_addr);
	}
	return vec_push(&image->segments, (GElf_Phdr){ .p_type = PT_LOAD,
						       .p_flags = PF_X,
						       .p_filesz = code_size,
						       .p_memsz = code_size });
}

bool elf_make_up_segment(struct elf_image *image)
{
	const struct elf_section *code = elf_image_section(image, ".text");

	return !code || vec_push(&image->segments, (GElf_Phdr){ .p_type = PT_LOAD,
								.p_flags = PF_X,
								.p_offset = code->header.sh_offset,
								.p_vaddr = code->header.sh_addr,
								.p_filesz = code->header.sh_size,
								.p_memsz = code->header.sh_size });
}
