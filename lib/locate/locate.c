#include <errno.h>
#include <unistd.h>

#include "locate/host.h"
#include "locate/process.h"

void locate_options_deinit(struct locate_options *options)
{
	vec_free(&options->debug_dirs);
	vec_free(&options->source_dirs);
	vec_free(&options->archives);
	vec_free(&options->symbol_paths);
	vec_free(&options->path_maps);
	vec_free(&options->pe_images);
	vec_free(&options->perf_maps);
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
	for (size_t i = 0; !err && i < options->debug_dirs.len; i++)
		err = check_directory(options->debug_dirs.data[i]);
	for (size_t i = 0; !err && i < options->source_dirs.len; i++)
		err = check_directory(options->source_dirs.data[i]);
	for (size_t i = 0; !err && i < options->perf_maps.len; i++) {
		if (access(options->perf_maps.data[i].path, R_OK) != 0)
			err = error_os(errno, options->perf_maps.data[i].path);
	}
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
	*locator =
		(struct locator){ .options = options,
				  .listing_lock = PTHREAD_MUTEX_INITIALIZER,
				  .kallsyms_lock = PTHREAD_MUTEX_INITIALIZER,
				  .archive_lock = PTHREAD_MUTEX_INITIALIZER,
				  .inherited_lock = PTHREAD_MUTEX_INITIALIZER,
				  .strays = { .lock = PTHREAD_MUTEX_INITIALIZER },
				  .clocks_lock = PTHREAD_MUTEX_INITIALIZER,
				  .binaries = { .lock = PTHREAD_MUTEX_INITIALIZER,
						.keeps_unused = options->has_several_captures } };
	image_library_init();

	struct error *err = check_options(options);
	if (!err)
		err = find_cache(locator);
	if (!err)
		err = debuginfod_create(options, &locator->debuginfod);
	if (!err)
		err = symbol_stores_create(options, &locator->symbol_stores);
	if (!err)
		err = perf_archives_open(locator);
	if (!err && options->kallsyms) {
		err = read_kallsyms(locator, options->kallsyms, &locator->given_kallsyms);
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
	forget_inherited_maps(locator);
	stray_maps_deinit(&locator->strays);
	binary_cache_deinit(&locator->binaries);
	forget_kallsyms(locator, false);
	perf_archives_close(locator, 0);
	vec_free(&locator->archives);
	vec_free(&locator->archive_troubles);
	arena_deinit(&locator->archive_arena);
	vec_free(&locator->kallsyms);
	vec_free(&locator->listing);
	kallsyms_destroy(locator->given_kallsyms);
	debuginfod_destroy(locator->debuginfod);
	symbol_stores_destroy(locator->symbol_stores);
	arena_deinit(&locator->arena);
	pthread_mutex_destroy(&locator->listing_lock);
	pthread_mutex_destroy(&locator->kallsyms_lock);
	pthread_mutex_destroy(&locator->archive_lock);
	pthread_mutex_destroy(&locator->inherited_lock);
	pthread_mutex_destroy(&locator->clocks_lock);
	free(locator);
}

const struct locate_options *locator_options(const struct locator *locator)
{
	return locator->options;
}

void locator_set_recording(struct locator *locator, const struct recording *recording)
{
	locator->recording = *recording;
	locator->has_clocks = false;
}

struct wall_clock locator_clock(struct locator *locator)
{
	struct wall_clock clock = { .recording = &locator->recording };

	pthread_mutex_lock(&locator->clocks_lock);
	if (!locator->has_clocks)
		locator->clocks = host_clocks(&locator->recording);
	locator->has_clocks = true;
	clock.host = locator->clocks;
	pthread_mutex_unlock(&locator->clocks_lock);
	host_read_clocks(&clock.host); /* A recording that comes through a pipe may still go on. */
	return clock;
}

struct wall_clock locator_clock_for(struct locator *locator, const struct code_identity *code,
				    const struct file_facts *file)
{
	struct wall_clock clock = locator_clock(locator);

	if (!clock.host.made_recording || !may_be_overwritten(code, &clock, file))
		return clock;
	pthread_mutex_lock(&locator->clocks_lock);
	if (!locator->has_tried_perf_clock) {
		locator->perf_clock.shown = host_read_perf_clock();
		host_read_clocks(&clock.host);
		locator->perf_clock.awake = clock.host.awake;
	}
	locator->has_tried_perf_clock = true;
	clock.host.perf_clock = locator->perf_clock;
	pthread_mutex_unlock(&locator->clocks_lock);
	return clock;
}

uint64_t locator_recording_end(struct locator *locator)
{
	struct wall_clock clock = locator_clock(locator);

	return locator->recording.written_at ? wall_clock_end(&clock, 0) : 0;
}

void locator_note_input(const struct locator *locator, const struct stat *file)
{
	if (locator->options->note_input)
		locator->options->note_input(locator->options->input_context, file);
}

void locator_end_recording(struct locator *locator)
{
	forget_inherited_maps(locator);
	locator_set_anonymous_ranges(locator, NULL);
	locator->recording = (struct recording){ 0 };
	locator->has_sought_archive = false;
	perf_archives_close(locator, locator->options->archives.len);
	forget_kallsyms(locator, true);
}

static struct error *search_given(struct lookup *lookup)
{
	struct search search = { .lookup = lookup, .role = ROLE_CODE };
	const char *path = lookup->recorded_path;

	search_bundle(&search, "");
	search_under(&search, lookup->locator->options->symfs, "%s", path);
	search_at(&search, "%s", path);
	lookup->is_local = !search.found.member;

	struct error *err = search_end(&search, &lookup->code);
	if (err || lookup->code.image)
		return err;

	const struct attempt *attempt = vec_last(&lookup->log.list);
	return attempt->reason ? error_new(ERROR_FORMAT, "%s: %s", path, attempt->reason)
			       : error_os(ENOENT, path);
}

static struct error *search_by_kind(struct lookup *lookup)
{
	switch (lookup->identity->kind) {
	case CODE_FILE:
		return lookup->identity->is_given ? search_given(lookup) : locate_file(lookup);
	case CODE_VDSO:
		return locate_vdso(lookup);
	case CODE_KERNEL:
		return locate_kernel(lookup);
	case CODE_MODULE:
		return locate_module(lookup);
	case CODE_ANONYMOUS:
	case CODE_JITTED:
		return locate_jit(lookup);
	case CODE_FILELESS:
		break;
	}
	return NULL;
}

/* `err` is the outcome of the search for the code. */
static struct error *attach_binary(struct lookup *lookup, struct error *err)
{
	if (!err && lookup->code.image)
		return binary_cache_attach(&lookup->locator->binaries, lookup);
	image_destroy(lookup->code.image);
	lookup->code.image = NULL;
	return err;
}

struct error *locate(struct locator *locator, const struct code_identity *identity,
		     struct lookup *lookup)
{
	*lookup = (struct lookup){ .locator = locator,
				   .identity = identity,
				   .recorded_path = identity->path };

	struct error *err = find_container(lookup) ? search_by_kind(lookup) : error_no_memory();
	if (!err && !lookup->code.image && identity->parent)
		return locate_inherited_map(lookup);
	lookup->is_left_out = !lookup->code.image && next_bundled(lookup, BUNDLED_LEFT_OUT, NULL);
	return attach_binary(lookup, err);
}

struct error *locate_is_at_hand(struct locator *locator, const struct code_identity *identity,
				bool *ret)
{
	struct lookup trial = { .locator = locator,
				.identity = identity,
				.recorded_path = identity->path,
				.is_trial = true };
	struct error *err = locator->debuginfod ? search_by_kind(&trial) : NULL;

	*ret = !locator->debuginfod || trial.code.image;
	image_destroy(trial.code.image);
	lookup_deinit(&trial);
	return err;
}

struct error *locate_given(struct locator *locator, const char *path, struct lookup *lookup)
{
	*lookup = (struct lookup){ .locator = locator, .recorded_path = path };
	return attach_binary(lookup, search_given(lookup));
}
