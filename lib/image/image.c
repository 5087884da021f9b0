#include "image/image.h"

#include "base/file.h"
#include "image/elf.h"

#define LONGEST_MAGIC 8

static const struct {
	const char *magic;
	struct error *(*open)(int fd, struct image **ret);
} formats[] = {
	{ ELFMAG, elf_image_open },
};

void image_library_init(void)
{
	elf_version(EV_CURRENT);
}

struct error *image_open(int fd, struct image **ret)
{
	char start[LONGEST_MAGIC + 1] = "";
	struct error *err = file_read_at(fd, start, LONGEST_MAGIC, 0);

	if (err)
		return err;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (starts_with(start, formats[i].magic))
			return formats[i].open(fd, ret);
	}
	return error_new(ERROR_FORMAT, "not a binary of a known format");
}

void image_destroy(struct image *image)
{
	if (image)
		image->ops->destroy(image);
}
