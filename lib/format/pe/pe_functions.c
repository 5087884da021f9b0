/* .pdata: where each function that has a frame starts and ends. */
#include <elf.h>

#include "format/pe/pe.h"

#define X86_64_ENTRY_SIZE 12
#define ARM64_ENTRY_SIZE 8
#define UNWIND_IS_CHAINED (4 << 3)
#define LONGEST_CHAIN 32

static struct pe_function read_x86_64_entry(struct cursor *entry)
{
	struct pe_function function;

	function.start = cursor_u32(entry);
	function.end = cursor_u32(entry);
	function.unwind_info = cursor_u32(entry);
	return function;
}

/* The length, in instructions, is packed into the entry or else starts its .xdata. */
static struct pe_function read_arm64_entry(const struct pe_layout *layout, struct cursor *entry)
{
	uint64_t start = cursor_u32(entry);
	uint32_t word = cursor_u32(entry);
	struct cursor xdata = pe_cursor_at(layout, word);
	uint64_t length = word & 3 ? (word >> 2) & 0x7ff : cursor_u32(&xdata) & 0x3ffff;

	return (struct pe_function){ start, start + 4 * length, 0 };
}

static size_t entry_size_of(const struct image *image)
{
	return image->arch->elf_machine == EM_AARCH64 ? ARM64_ENTRY_SIZE : X86_64_ENTRY_SIZE;
}

static struct pe_function entry_at(const struct image *image, size_t index)
{
	const struct pe_layout *layout = &pe_image_of(image)->layout;
	struct cursor entry = cursor_at(layout->pdata, index * entry_size_of(image), false);

	return entry_size_of(image) == ARM64_ENTRY_SIZE ? read_arm64_entry(layout, &entry)
							: read_x86_64_entry(&entry);
}

bool pe_find_function(const struct image *image, uint64_t address, struct pe_function *ret)
{
	size_t count = image->word_size == 8
			       ? pe_image_of(image)->layout.pdata.size / entry_size_of(image)
			       : 0;
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (entry_at(image, middle).end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (low < count)
		*ret = entry_at(image, low);
	return low < count && ret->end > address;
}

bool pe_find_parent(const struct image *image, const struct pe_function *function,
		    struct pe_function *ret)
{
	/* With the low bit set, it points straight at another entry. */
	struct cursor info =
		pe_cursor_at(&pe_image_of(image)->layout, function->unwind_info & ~UINT32_C(1));

	if (!(function->unwind_info & 1)) {
		if (!(cursor_u8(&info) & UNWIND_IS_CHAINED))
			return false;
		cursor_skip(&info, 1);
		cursor_skip(&info, 1 + (((uint64_t)cursor_u8(&info) + 1) & ~UINT64_C(1)) *
						   2); /* the codes, in pairs */
	}
	*ret = read_x86_64_entry(&info);
	return cursor_ok(&info);
}

static struct error *bound_by_cfi(struct image *image, uint64_t address,
				  struct function_bounds *bounds)
{
	struct cfi_table *table;
	struct error *err = image->ops->open_cfi(image, CFI_EH_FRAME, address, &table);
	struct function_bounds found = err ? (struct function_bounds){ 0 }
					   : cfi_table_bounds(table, image->debug_base + address);

	if (found.end)
		*bounds = (struct function_bounds){ found.start - image->debug_base,
						    found.end - image->debug_base,
						    found.entry - image->debug_base };
	return err;
}

struct error *pe_bound_function(struct image *image, uint64_t address,
				struct function_bounds *bounds)
{
	struct pe_function part;

	if (image->word_size == 4)
		return bound_by_cfi(image, address, bounds);
	if (!image->arch || !pe_find_function(image, address, &part) || address < part.start)
		return NULL;
	*bounds = (struct function_bounds){ part.start, part.end, part.start };
	for (size_t i = 0; i < LONGEST_CHAIN && part.unwind_info; i++) {
		struct pe_function parent;

		if (!pe_find_parent(image, &part, &parent))
			break;
		part = parent;
		bounds->entry = parent.start;
	}
	return NULL;
}
