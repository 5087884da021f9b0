/*
 * .debug_info and the sections that it refers to, without a file around them. An input is a byte
 * of flags and then, for each section, SEPARATOR, its name, a NUL and its contents. With no sizes
 * or offsets to keep right, a mutation can grow one section and leave the others readable.
 */
#include "debuginfo/dwarf/dwarf.h"

#include "fuzz.h"

#define SEPARATOR "\n--section "
#define MOST_SECTIONS 24
#define FLAG_32_BIT 1
#define FLAG_BIG_ENDIAN 2
#define CODE_ADDRESS 0x1000 /* of the seeds */

struct sections_image {
	struct image image;
	size_t count;
	struct {
		const char *name;
		void *contents;
		size_t size;
	} sections[MOST_SECTIONS];
};

struct own_companions {
	struct companions companions;
	struct image *image;
};

static struct error *find_itself(struct companions *companions, const struct companion *wanted,
				 struct image **ret)
{
	struct image *image = container_of(companions, struct own_companions, companions)->image;
	bool is_right = true;
	struct error *err = wanted->check ? wanted->check(wanted, image, &is_right) : NULL;

	*ret = is_right ? image : NULL;
	return err;
}

static struct error *miss_quietly(struct companions *companions, const char *what)
{
	(void)companions, (void)what;
	return NULL;
}

void look_up_sources(struct image *image, const struct probes *probes)
{
	struct string_pool strings;
	struct naming naming = { &strings, true, true, true, true, true, NULL, NULL };
	struct own_companions own = { { find_itself, miss_quietly }, image };
	struct source_index *index = NULL;
	source_stack frames = { 0 };

	string_pool_init(&strings);
	error_free(source_index_open(image, &naming, &own.companions, &index));
	for (size_t i = 0; index && i < PROBES; i++, frames.len = 0) {
		error_free(index->look_up(index, probes->addresses[i], true, &frames));
		if (frames.len && frames.data[0].file && index->checksum_of)
			index->checksum_of(index, frames.data[0].file);
		if (index->list_tail_calls) {
			struct tail_calls calls = { 0 };

			error_free(index->list_tail_calls(index, probes->addresses[i], &calls));
			vec_free(&calls.list);
		}
	}
	if (index)
		index->destroy(index);
	vec_free(&frames);
	string_pool_deinit(&strings);
}

static struct error *read_section(struct image *image, const char *name, struct span *ret)
{
	const struct sections_image *self = container_of(image, struct sections_image, image);

	*ret = (struct span){ 0 };
	for (size_t i = 0; i < self->count; i++) {
		if (equals(self->sections[i].name, name))
			*ret = (struct span){ self->sections[i].contents, self->sections[i].size };
	}
	return NULL;
}

/* What comes before the next separator. */
static struct cursor take_part(struct cursor *input)
{
	struct cursor ahead = *input;
	struct span rest = cursor_span(&ahead, ahead.left);
	const uint8_t *end = memmem(rest.data, rest.size, SEPARATOR, strlen(SEPARATOR));
	struct cursor part = cursor_slice(input, end ? (size_t)(end - rest.data) : rest.size);

	cursor_skip(input, end ? strlen(SEPARATOR) : 0);
	return part;
}

static void add_section(struct sections_image *self, struct cursor part)
{
	const char *name = cursor_string(&part);
	struct span contents = cursor_span(&part, part.left);

	if (!contents.size)
		return;
	self->sections[self->count].name = name;
	self->sections[self->count].contents = copy_of(contents);
	self->sections[self->count++].size = contents.size;
}

void fuzz_dwarf(struct span input)
{
	static const struct image_ops ops = { .read_section = read_section };
	struct cursor rest = cursor_over(input, false), head = take_part(&rest);
	uint8_t flags = cursor_u8(&head);
	struct sections_image self = { { &ops, .word_size = flags & FLAG_32_BIT ? 4 : 8,
					 .big_endian = flags & FLAG_BIG_ENDIAN,
					 .source_format = SOURCE_FORMAT_DWARF } };
	struct probes probes;

	while (rest.left && self.count < MOST_SECTIONS)
		add_section(&self, take_part(&rest));
	for (size_t i = 0; i < PROBES; i++)
		probes.addresses[i] = CODE_ADDRESS + 3 * i;
	look_up_sources(&self.image, &probes);
	for (size_t i = 0; i < self.count; i++)
		free(self.sections[i].contents);
}
