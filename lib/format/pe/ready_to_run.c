#include "format/pe/ready_to_run.h"

#include "base/file.h"

/* The machine is changed by this, so that Windows does not take the code for its own. */
#define LINUX_MARK 0x7b79

const struct arch *ready_to_run_arch(uint16_t machine)
{
	switch (machine ^ LINUX_MARK) {
	case 0x8664:
		return &arch_x86_64;
	case 0xaa64:
		return &arch_aarch64;
	case 0x01c4:
		return &arch_arm;
	default:
		return NULL;
	}
}

static void destroy(struct image *image)
{
	file_unmap(image->file);
	free(image);
}

static struct error *read_symbols(struct image *image, struct symtab *table)
{
	(void)image, (void)table;
	return NULL;
}

static struct image_section find_code(const struct image *image, uint64_t address)
{
	return (struct image_section){ 0, address < image->file.size ? image->file
								     : (struct span){ 0 } };
}

static const struct image_ops ready_to_run_ops = {
	.destroy = destroy,
	.address_of = image_offset_is_address,
	.read_symbols = read_symbols,
	.find_code = find_code,
};

struct error *ready_to_run_image(struct span file, const struct arch *arch, struct image **ret)
{
	struct image *image = malloc(sizeof(*image));

	if (!image) {
		file_unmap(file);
		return error_no_memory();
	}
	*image = (struct image){
		.ops = &ready_to_run_ops, .arch = arch, .file = file, .word_size = arch->word_size
	};
	*ret = image;
	return NULL;
}

bool is_ready_to_run(const struct image *image)
{
	return image && image->ops == &ready_to_run_ops;
}
