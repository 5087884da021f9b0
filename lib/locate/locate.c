#include <errno.h>

#include "base/file.h"
#include "locate/locator.h"

static struct error *check_directory(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return error_os(errno, path);
	return S_ISDIR(status.st_mode) ? NULL : error_os(ENOTDIR, path);
}

struct error *locator_create(const struct locate_options *options, struct locator **ret)
{
	struct locator *locator = malloc(sizeof(*locator));

	if (!locator)
		return error_no_memory();
	*locator = (struct locator){ .options = *options, .lock = PTHREAD_MUTEX_INITIALIZER };
	image_library_init();

	struct error *err = options->symfs ? check_directory(options->symfs) : NULL;
	if (!err && options->kallsyms) {
		err = read_kallsyms(options->kallsyms, KALLSYMS_LIMIT, &locator->given_kallsyms);
		err = err ? error_about(options->kallsyms, err) : NULL;
	}
	if (err)
		locator_destroy(locator);
	else
		*ret = locator;
	return err;
}

void locator_destroy(struct locator *locator)
{
	if (!locator)
		return;
	kallsyms_destroy(locator->given_kallsyms);
	kallsyms_destroy(locator->host_kallsyms);
	error_free(locator->host_kallsyms_error);
	pthread_mutex_destroy(&locator->lock);
	free(locator);
}

void locator_set_kernel(struct locator *locator, const struct recorded_kernel *kernel)
{
	locator->kernel = *kernel;
}

struct error *locate_consider(const struct wanted *wanted, const char *path, struct image *image,
			      struct binary *binary)
{
	char found[BUILD_ID_HEX_SIZE] = "missing", recorded[BUILD_ID_HEX_SIZE];

	if (!wanted->build_id.size || build_id_matches(&wanted->build_id, &image->build_id))
		return binary_accept(binary, path, image);
	if (image->build_id.size)
		build_id_hex(&image->build_id, found);
	image_destroy(image);
	return binary_note(binary, path, VERDICT_REFUSED,
			   "it is another build: its build id is %s, not %s", found,
			   build_id_hex(&wanted->build_id, recorded));
}

static struct error *locate_file(const struct locator *locator, const struct wanted *wanted,
				 struct binary *binary)
{
	const char *symfs = locator->options.symfs;
	const char *path = symfs ? arena_printf(&binary->arena, "%s/%s", symfs,
						wanted->path + (wanted->path[0] == '/'))
				 : wanted->path;
	struct image *image;
	struct stat status;
	int fd;

	if (!path)
		return error_no_memory();

	struct error *err = file_open_regular(path, &fd, &status);
	if (err)
		return binary_note_error(binary, path, err);
	err = image_open(fd, &image);
	file_close(fd);
	return err ? binary_note_error(binary, path, err)
		   : locate_consider(wanted, path, image, binary);
}

struct error *locate(struct locator *locator, const struct wanted *wanted, struct binary *binary)
{
	switch (wanted->kind) {
	case CODE_FILE:
		return locate_file(locator, wanted, binary);
	case CODE_VDSO:
		return locate_vdso(locator, wanted, binary);
	case CODE_KERNEL:
		return locate_kernel(locator, wanted, binary);
	case CODE_MODULE:
		return locate_module(locator, wanted, binary);
	case CODE_ANONYMOUS:
	case CODE_FILELESS:
		break;
	}
	return NULL;
}
