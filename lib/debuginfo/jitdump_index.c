#include "debuginfo/jitdump_index.h"

#include "format/jit/jitdump.h"

#define FILE_URL "file://" /* as V8 names modules */

struct jitdump_index {
	struct source_index base;
	const struct image *image;
	const struct naming *naming;
};

static struct error *look_up(struct source_index *base, uint64_t address, bool names_outermost,
			     source_stack *frames)
{
	const struct jitdump_index *index = container_of(base, struct jitdump_index, base);
	struct jit_line place = index->naming->lines ? jitdump_line_at(index->image, address)
						     : (struct jit_line){ 0 };

	(void)names_outermost;
	if (!place.file)
		return NULL;

	const char *file =
		intern(index->naming->strings,
		       place.file + (starts_with(place.file, FILE_URL "/") ? strlen(FILE_URL) : 0));
	return error_unless_allocated(
		file &&
		vec_push(frames, (struct source_frame){ .file = file, .line = place.line }));
}

static void destroy(struct source_index *base)
{
	free(container_of(base, struct jitdump_index, base));
}

struct error *jitdump_index_open(struct image *image, const struct naming *naming,
				 struct companions *companions, struct source_index **ret)
{
	struct jitdump_index *index = malloc(sizeof(*index));

	(void)companions;
	if (!index)
		return error_no_memory();
	*index =
		(struct jitdump_index){ { .look_up = look_up, .destroy = destroy }, image, naming };
	*ret = &index->base;
	return NULL;
}
