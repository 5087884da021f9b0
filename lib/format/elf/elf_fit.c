/* Whether a loader could have made a mapping of this file. */
#include "format/elf/elf.h"

/* A loader may reserve room to align a whole file to a huge page. */
#define LARGEST_ALIGNMENT (2 * MIB)

/* From its first page to its last, with the holes. Loaders map all that at once to reserve it. */
static uint64_t span_of(const struct elf_image *image, uint64_t page_size)
{
	const GElf_Phdr *first = image->segments.data, *last = vec_last(&image->segments);

	return page_end(last->p_vaddr + last->p_memsz, page_size) -
	       page_start(first->p_vaddr, page_size);
}

static enum fit_grade fit_segment(const struct elf_image *image, const GElf_Phdr *segment,
				  uint64_t offset, uint64_t size, uint64_t page_size)
{
	uint64_t start = page_start(segment->p_offset, page_size);
	uint64_t length = page_end(segment->p_offset + segment->p_filesz, page_size) - start;
	uint64_t longest =
		segment == image->segments.data
			? span_of(image, page_size)
			: page_end(segment->p_offset + segment->p_memsz, page_size) - start;

	/* Without PT_GNU_STACK, the kernel makes even the first segment executable. */
	if ((offset | size) % page_size ||
	    !((segment->p_flags & PF_X) || segment == image->segments.data))
		return FIT_NONE;
	if (offset == start && (size == length || size == longest))
		return FIT_EXACT;
	return offset >= start && add_saturating(offset - start, size) <= longest &&
			       (offset == start || offset - start < length)
		       ? FIT_PART
		       : FIT_NONE;
}

/*
 * Where a program runs at its link-time addresses, those say
 * what was mapped, whatever the offset.
 */
static uint64_t shift_of(const struct elf_image *image, const struct mapped_range *range)
{
	vec_for_each(segment, &image->segments) {
		uint64_t start = page_start(segment->p_vaddr, SMALLEST_PAGE);

		if (image->is_fixed && (segment->p_flags & PF_X) && range->start >= start &&
		    range->start < segment->p_vaddr + segment->p_filesz)
			return range->file_offset -
			       (range->start - segment->p_vaddr + segment->p_offset);
	}
	return 0;
}

/* The offsets of a debug file are worked out, but a mapping of all its code shows the true one. */
static uint64_t shift_of_debug_file(const struct elf_image *image, const struct mapped_range *range)
{
	const GElf_Phdr *code = NULL;

	vec_for_each(segment, &image->segments) {
		if ((segment->p_flags & PF_X) && code)
			return 0;
		code = segment->p_flags & PF_X ? segment : code;
	}
	for (uint64_t page_size = SMALLEST_PAGE; code && page_size <= LARGEST_PAGE;
	     page_size *= 2) {
		uint64_t start = page_start(code->p_offset, page_size);

		if (range->end - range->start ==
		    page_end(code->p_offset + code->p_memsz, page_size) - start)
			return range->file_offset - start;
	}
	return 0;
}

struct fit elf_fit(const struct image *base, const struct mapped_range *range)
{
	const struct elf_image *image = elf_image_of(base);

	if (!range->is_executable || !image->segments.len || base->is_relocatable)
		return (struct fit){ FIT_EXACT, 0 };

	struct fit fit = { FIT_NONE, base->is_debug_only && !image->is_fixed
					     ? shift_of_debug_file(image, range)
					     : shift_of(image, range) };
	fit.shift = base->offset_in_file ? base->offset_in_file : fit.shift;
	uint64_t offset = range->file_offset - fit.shift, size = range->end - range->start;
	uint64_t reach = max_u64(image->segments.data->p_offset + span_of(image, LARGEST_PAGE),
				 image->image.file.size);
	if (add_saturating(offset, size) <=
	    page_end(reach, offset ? LARGEST_PAGE : LARGEST_ALIGNMENT))
		fit.grade = FIT_LOOSE;
	for (uint64_t page_size = SMALLEST_PAGE; page_size <= LARGEST_PAGE; page_size *= 2) {
		vec_for_each(segment, &image->segments) {
			enum fit_grade grade = fit_segment(image, segment, offset, size, page_size);

			fit.grade = grade > fit.grade ? grade : fit.grade;
		}
	}
	return fit;
}
