#include <errno.h>
#include <unistd.h>

#include "locate/search.h"

void locate_options_deinit(struct locate_options *options)
{
	vec_free(&options->debug_dirs);
	vec_free(&options->source_dirs);
	vec_free(&options->archives);
	vec_free(&options->path_maps);
	vec_free(&options->pe_images);
}

static struct error *check_directory(const char *path)
{
	struct stat status;

	if (!path)
		return NULL;
	if (stat(path, &status) != 0)
		return error_os(errno, path);
	return S_ISDIR(status.st_mode) ? NULL : error_os(ENOTDIR, path);
}

static struct error *check_options(const struct locate_options *options)
{
	struct error *err = check_directory(options->symfs);

	if (!err)
		err = check_directory(options->buildid_dir);
	vec_for_each(directory, &options->debug_dirs)
		err = err ? err : check_directory(*directory);
	vec_for_each(directory, &options->source_dirs)
		err = err ? err : check_directory(*directory);
	if (!err && options->vmlinux && access(options->vmlinux, R_OK) != 0)
		err = error_os(errno, options->vmlinux);
	return err;
}

static struct error *find_cache(struct locator *locator)
{
	const char *home = getenv("HOME");

	locator->cache = locator->options->buildid_dir ? locator->options->buildid_dir
						       : getenv("PERF_BUILDID_DIR");
	if ((locator->cache && *locator->cache) || !home || !*home)
		return NULL;
	locator->cache = arena_printf(&locator->arena, "%s/.debug", home);
	return error_unless_allocated(locator->cache);
}

struct error *locator_create(const struct locate_options *options, struct locator **ret)
{
	struct locator *locator = malloc(sizeof(*locator));

	if (!locator)
		return error_no_memory();
	*locator = (struct locator){ .options = options,
				     .listing_lock = PTHREAD_MUTEX_INITIALIZER,
				     .kallsyms_lock = PTHREAD_MUTEX_INITIALIZER,
				     .archive_lock = PTHREAD_MUTEX_INITIALIZER,
				     .shelf_lock = PTHREAD_MUTEX_INITIALIZER };
	image_library_init();

	struct error *err = check_options(options);
	if (!err)
		err = find_cache(locator);
	if (!err)
		err = debuginfod_create(options, &locator->debuginfod);
	if (!err)
		err = perf_archives_open(locator);
	if (!err && options->kallsyms) {
		err = read_kallsyms(options->kallsyms, &locator->given_kallsyms);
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
	shelf_clear(locator);
	forget_kallsyms(locator, false);
	perf_archives_close(locator, 0);
	vec_free(&locator->archives);
	vec_free(&locator->archive_troubles);
	arena_deinit(&locator->archive_arena);
	vec_free(&locator->kallsyms);
	vec_free(&locator->listing);
	kallsyms_destroy(locator->given_kallsyms);
	debuginfod_destroy(locator->debuginfod);
	arena_deinit(&locator->arena);
	pthread_mutex_destroy(&locator->listing_lock);
	pthread_mutex_destroy(&locator->kallsyms_lock);
	pthread_mutex_destroy(&locator->archive_lock);
	pthread_mutex_destroy(&locator->shelf_lock);
	free(locator);
}

const struct locate_options *locator_options(const struct locator *locator)
{
	return locator->options;
}

void locator_set_recording(struct locator *locator, const struct recording *recording)
{
	locator->recording = *recording;
}

void locator_end_recording(struct locator *locator)
{
	locator->recording = (struct recording){ 0 };
	locator->has_sought_archive = false;
	perf_archives_close(locator, locator->options->archives.len);
	forget_kallsyms(locator, true);
}

static struct error *locate_by_kind(const struct wanted *wanted, struct binary *binary)
{
	switch (wanted->kind) {
	case CODE_FILE:
		return wanted->is_given ? locate_given(binary->locator, wanted->path, binary)
					: locate_file(wanted, binary);
	case CODE_VDSO:
		return locate_vdso(wanted, binary);
	case CODE_KERNEL:
		return locate_kernel(binary);
	case CODE_MODULE:
		return locate_module(wanted, binary);
	case CODE_ANONYMOUS:
	case CODE_JITTED:
		return locate_jit(wanted, binary);
	case CODE_FILELESS:
		break;
	}
	return NULL;
}

struct error *locate(struct locator *locator, const struct wanted *wanted, struct binary **binary)
{
	(*binary)->locator = locator;
	(*binary)->wanted = wanted;
	(*binary)->recorded_path = wanted->path;

	struct error *err = locate_by_kind(wanted, *binary);
	(*binary)->is_left_out =
		!(*binary)->code.image && next_bundled(*binary, BUNDLED_LEFT_OUT, NULL);
	return err ? err : shelf_exchange(binary);
}

struct error *locate_is_at_hand(struct locator *locator, const struct wanted *wanted, bool *ret)
{
	struct binary trial = { .locator = locator,
				.wanted = wanted,
				.recorded_path = wanted->path,
				.is_trial = true };
	struct error *err = locator->debuginfod ? locate_by_kind(wanted, &trial) : NULL;

	*ret = !locator->debuginfod || trial.code.image;
	binary_deinit(&trial);
	return err;
}

struct error *locate_given(struct locator *locator, const char *path, struct binary *binary)
{
	struct search search = { .binary = binary, .role = ROLE_CODE };

	binary->locator = locator;
	binary->recorded_path = path;
	search_bundle(&search, "");
	search_under(&search, locator->options->symfs, "%s", path);
	search_at(&search, "%s", path);

	struct error *err = search_end(&search, &binary->code);
	if (err || binary->code.image)
		return err;

	const struct attempt *attempt = vec_last(&binary->attempts);
	return attempt->reason ? error_new(ERROR_FORMAT, "%s: %s", path, attempt->reason)
			       : error_os(ENOENT, path);
}
