/* Symbols for the kernel, its modules and its vdso. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"
#include "locate/host.h"
#include "locate/locator.h"

#define HOST_VDSO "this machine's vdso"
#define MODULE_ALIGNMENT 4096

struct error *read_kallsyms(const char *path, size_t limit, struct kallsyms **ret)
{
	struct text contents = { 0 };
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

	if (fd < 0)
		return error_os(errno, NULL);

	struct error *err = file_read_text(fd, limit, &contents);
	if (!err)
		err = kallsyms_parse(&contents, ret);
	text_deinit(&contents);
	file_close(fd);
	return err;
}

static struct error *refuse_host(struct binary *binary, const char *path, enum kinship kinship)
{
	return binary_note(binary, path, VERDICT_REFUSED, "%s",
			   kinship == KERNEL_IS_OTHER
				   ? "this machine runs another kernel than the recorded one"
				   : "nothing shows that this machine runs the recorded kernel");
}

/* The list to use and its path. Where there is none, `*ret` is NULL and `binary` says why. */
static struct error *choose_kallsyms(struct locator *locator, struct binary *binary,
				     const struct kallsyms **ret, const char **path_ret)
{
	*ret = locator->given_kallsyms;
	*path_ret = *ret ? locator->options.kallsyms : HOST_KALLSYMS;
	if (*ret)
		return NULL;

	enum kinship kinship = host_kinship(&locator->kernel);
	if (kinship != KERNEL_IS_SAME)
		return refuse_host(binary, HOST_KALLSYMS, kinship);
	if (!locator->kernel.reference_address)
		return binary_note(binary, HOST_KALLSYMS, VERDICT_REFUSED,
				   "the capture does not say where the kernel was loaded");

	pthread_mutex_lock(&locator->lock);
	if (!locator->host_kallsyms && !locator->host_kallsyms_error)
		locator->host_kallsyms_error =
			read_kallsyms(HOST_KALLSYMS, KALLSYMS_LIMIT, &locator->host_kallsyms);
	pthread_mutex_unlock(&locator->lock);
	*ret = locator->host_kallsyms;
	if (error_is_fatal(locator->host_kallsyms_error))
		return error_no_memory();
	return *ret ? NULL
		    : binary_note(binary, HOST_KALLSYMS, VERDICT_REFUSED, "%s",
				  locator->host_kallsyms_error->message);
}

/* How far the recorded kernel lay from where the list has it: every boot picks a new place. */
static uint64_t slide_of(const struct recorded_kernel *kernel, const struct kallsyms *kallsyms)
{
	uint64_t listed = kernel->reference_address
				  ? kallsyms_address_of(kallsyms, kernel->reference_symbol)
				  : 0;

	return listed ? kernel->reference_address - listed : 0;
}

static struct error *accept_view(struct binary *binary, const char *path,
				 const struct kallsyms *kallsyms, struct kallsyms_view view)
{
	struct image *image;
	struct error *err = kallsyms_image(kallsyms, view, &image);

	return err ? err : binary_accept(binary, path, image);
}

struct error *locate_kernel(struct locator *locator, const struct wanted *wanted,
			    struct binary *binary)
{
	const struct kallsyms *kallsyms;
	const char *path;
	struct error *err = choose_kallsyms(locator, binary, &kallsyms, &path);

	(void)wanted;
	if (err || !kallsyms)
		return err;
	return accept_view(binary, path, kallsyms,
			   (struct kallsyms_view){ .end = UINT64_MAX,
						   .slide = slide_of(&locator->kernel, kallsyms) });
}

/* "/lib/modules/…/snd-pcm.ko.xz" and "[snd_pcm]" are both snd_pcm. */
static const char *module_name(const char *path, struct arena *arena)
{
	const char *base = path_base(path) + (path[0] == '[');
	char *name = arena_strndup(arena, base, strcspn(base, ".]"));

	for (char *dash = name; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

struct error *locate_module(struct locator *locator, const struct wanted *wanted,
			    struct binary *binary)
{
	struct kallsyms_view view = { module_name(wanted->path, &binary->arena), wanted->start,
				      wanted->end, 0 };
	const struct kallsyms *kallsyms = NULL;
	const char *path;
	struct error *err = view.module ? choose_kallsyms(locator, binary, &kallsyms, &path)
					: error_no_memory();

	if (err || !kallsyms)
		return err;

	/* Modules do not move with the kernel, so a list from another boot says nothing about them.
	 */
	uint64_t first_code = kallsyms_module_start(kallsyms, view.module);
	uint64_t leeway =
		kallsyms == locator->given_kallsyms ? view.end - view.start : MODULE_ALIGNMENT;
	if (first_code - view.start >= leeway || slide_of(&locator->kernel, kallsyms))
		return binary_note(binary, path, VERDICT_REFUSED,
				   "it does not list this module at its recorded address");
	return accept_view(binary, path, kallsyms, view);
}

struct error *locate_vdso(struct locator *locator, const struct wanted *wanted,
			  struct binary *binary)
{
	enum kinship kinship = host_kinship(&locator->kernel);
	struct image *image;

	if (kinship == KERNEL_IS_OTHER || (kinship == KERNEL_IS_UNPROVEN && !wanted->build_id.size))
		return refuse_host(binary, HOST_VDSO, kinship);
	if (!wanted->build_id.size && (wanted->start <= UINT32_MAX) != (UINTPTR_MAX == UINT32_MAX))
		return binary_note(binary, HOST_VDSO, VERDICT_REFUSED,
				   "the process had another word size");

	struct error *err = host_vdso(&image);
	if (err || !image)
		return binary_note_error(binary, HOST_VDSO, err);
	return locate_consider(wanted, HOST_VDSO, image, binary);
}
