/* Go's table of functions, in an image whose addresses are the offsets in the input. */
#include "debuginfo/go_index.h"
#include "fuzz.h"

#define CODE_ADDRESS 0x1000 /* of the seeds */

static struct image_section find_data(const struct image *image, uint64_t address)
{
	return address < image->file.size ? (struct image_section){ 0, image->file }
					  : (struct image_section){ 0 };
}

static struct image_section find_table(const struct image *image, enum unwind_table table)
{
	return find_data(image, table == TABLE_GO ? 0 : UINT64_MAX);
}

static bool address_of(const struct image *image, uint64_t offset, uint64_t *ret)
{
	*ret = offset;
	return offset < image->file.size;
}

static void look_up(const struct go_table *table, const struct probes *probes)
{
	struct string_pool strings;
	struct naming naming = { &strings, true, true, true, true };
	struct source_index *index = NULL;
	source_stack frames = { 0 };
	struct symtab symbols = { 0 };

	string_pool_init(&strings);
	if (!go_add_symbols(table, &symbols) || !symtab_finish(&symbols) ||
	    go_index_open(table, &naming, &index))
		abort();
	for (size_t i = 0; i < PROBES; i++, frames.len = 0)
		error_free(index->look_up(index, probes->addresses[i], true, &frames));
	index->destroy(index);
	vec_free(&frames);
	symtab_deinit(&symbols);
	string_pool_deinit(&strings);
}

void fuzz_go(struct span input)
{
	static const struct image_ops ops = { .find_table = find_table,
					      .find_code = find_data,
					      .find_data = find_data,
					      .address_of = address_of };
	struct image image = { &ops, input.size % 2 ? &arch_aarch64 : &arch_x86_64, .word_size = 8,
			       .file = input };
	const struct go_table *table;
	struct probes probes;

	for (size_t i = 0; i < PROBES; i++)
		probes.addresses[i] = CODE_ADDRESS + i;
	if (go_table_of(&image, &table))
		abort();
	if (table) {
		look_up(table, &probes);
		walk_from(&image, &probes, input, false);
	}
	free(image.go_table);
}
