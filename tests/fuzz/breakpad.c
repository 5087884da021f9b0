/* A Breakpad symbol file, for code of each architecture that has none of its own bytes. */
#include <unistd.h>

#include "fuzz.h"

#define FIRST_ADDRESS 0x1000 /* of the seeds */

static void ask(struct image *image, const struct probes *probes, struct span stack)
{
	struct symtab table = { 0 };
	struct frame_data frame;

	error_free(image->ops->read_symbols(image, &table));
	if (symtab_finish(&table))
		symtab_find(&table, probes->addresses[0]);
	symtab_deinit(&table);
	look_up_sources(image, probes);
	walk_from(image, probes, stack, true);
	for (size_t i = 0; i < PROBES; i++) {
		if (image->ops->find_frame_data(image, probes->addresses[i], &frame))
			touch(frame.program);
	}
}

void fuzz_breakpad(struct span input)
{
	static const struct arch *const architectures[] = { &arch_x86_64, &arch_i386,
							    &arch_aarch64 };
	struct image *image = NULL;
	struct probes probes;
	int fd = file_of(input);

	error_free(image_open(fd, &image));
	close(fd);
	for (size_t i = 0; i < PROBES; i++)
		probes.addresses[i] = FIRST_ADDRESS + 0x210 * i / PROBES;
	for (size_t i = 0; image && image->is_symbol_file && i < ARRAY_SIZE(architectures); i++) {
		image->ops->pair_with(image,
				      &(struct image){ .arch = architectures[i],
						       .word_size = architectures[i]->word_size });
		ask(image, &probes, input);
	}
	image_destroy(image);
}
