#include "format/symbol_list_image.h"

/* A list may hold only the functions that were hit, so the next one is no measure. */
#define UNSIZED_SYMBOL_SIZE 4

struct symbol_list_image {
	struct image image;
	const struct symbol_list *list;
	uint64_t bias;
};

static void destroy(struct image *base)
{
	free(container_of(base, struct symbol_list_image, image));
}

static bool address_of(const struct image *base, uint64_t offset, uint64_t *address_ret)
{
	*address_ret = offset + container_of(base, struct symbol_list_image, image)->bias;
	return true;
}

static struct error *read_symbols(struct image *base, struct symtab *table)
{
	vec_for_each(listed, &container_of(base, struct symbol_list_image, image)->list->symbols) {
		struct symbol symbol = {
			.start = listed->address,
			.end = add_saturating(listed->address,
					      listed->size ? listed->size : UNSIZED_SYMBOL_SIZE),
			.name = listed->name,
			.binding = BINDING_GLOBAL,
		};

		if (!symtab_add(table, symbol))
			return error_no_memory();
	}
	return NULL;
}

static const struct image_ops symbol_list_ops = {
	.destroy = destroy,
	.address_of = address_of,
	.read_symbols = read_symbols,
};

struct error *symbol_list_image(const struct symbol_list *list, uint64_t bias, struct image **ret)
{
	struct symbol_list_image *image = malloc(sizeof(*image));

	if (!image)
		return error_no_memory();
	*image = (struct symbol_list_image){ { .ops = &symbol_list_ops,
					       .is_debug_only = true,
					       .is_from_capture = true,
					       .has_all_symbols = true },
					     list,
					     bias };
	*ret = &image->image;
	return NULL;
}
