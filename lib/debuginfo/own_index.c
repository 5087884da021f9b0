#include "debuginfo/own_index.h"

#include "debuginfo/demangle.h"

struct own_index {
	struct source_index base;
	struct image *image;
	const struct naming *naming;
	image_frames found;
};

/* Sets `*ret` to NULL for empty text. False if memory ran out. */
static bool intern_span(const struct naming *naming, struct span text, const char **ret)
{
	const char *start = (const char *)text.data;

	*ret = text.size ? intern_bytes(naming->strings, start, strnlen(start, text.size)) : NULL;
	return *ret || !text.size;
}

static bool convert(const struct naming *naming, const struct image_frame *found, bool is_named,
		    struct source_frame *frame)
{
	struct declaration declaration = { 0 };

	if (naming->lines && !intern_span(naming, found->file, &frame->file))
		return false;
	frame->line = frame->file ? found->line : 0;
	if (is_named && !intern_span(naming, found->function, &frame->function))
		return false;
	/* A name that its tool could not demangle. */
	if (frame->function && is_mangled(frame->function) &&
	    !(frame->function = display_name(naming, frame->function, SCHEME_BY_PREFIX, "")))
		return false;
	if (!naming->declarations || !found->home.size)
		return true;
	declaration.name = frame->inlined ? frame->function : NULL;
	return intern_span(naming, found->parameters, &declaration.parameters) &&
	       intern_span(naming, found->home, &declaration.file) &&
	       (frame->declaration = intern_declaration(naming, declaration));
}

static struct error *look_up(struct source_index *base, uint64_t address, bool names_outermost,
			     source_stack *frames)
{
	struct own_index *index = container_of(base, struct own_index, base);
	image_frames *found = &index->found;

	found->len = 0;

	struct error *err = index->image->ops->find_frames(index->image, address, found);
	if (found->len > 1 && !index->naming->inlines) {
		found->data[0].file = vec_last(found)->file;
		found->data[0].line = vec_last(found)->line;
		found->len = 1;
	}
	for (size_t i = found->len; !error_is_fatal(err) && i--;) {
		struct source_frame frame = { .inlined = i > 0 };

		if (!convert(index->naming, &found->data[i], i || names_outermost, &frame) ||
		    !vec_push(frames, frame)) {
			error_free(err);
			return error_no_memory();
		}
	}
	return err;
}

static void destroy(struct source_index *base)
{
	struct own_index *index = container_of(base, struct own_index, base);

	vec_free(&index->found);
	free(index);
}

struct error *own_index_open(struct image *image, const struct naming *naming,
			     struct companions *companions, struct source_index **ret)
{
	struct own_index *index = malloc(sizeof(*index));

	(void)companions;
	if (!index)
		return error_no_memory();
	*index = (struct own_index){ .base = { .look_up = look_up, .destroy = destroy },
				     .image = image,
				     .naming = naming };
	*ret = &index->base;
	return NULL;
}
