/*
 * Downloads from the servers in DEBUGINFOD_URLS. The client library is loaded only then: it brings
 * curl and some thirty other libraries, which would slow every start.
 */
#include <dlfcn.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "locate/search.h"

#ifdef HAVE_ELFUTILS_DEBUGINFOD_H
#include <elfutils/debuginfod.h>
#endif

#define LIBRARY "libdebuginfod.so.1"

struct debuginfod {
	const struct locate_options *options;
	pthread_mutex_t lock;
	const char *subject; /* of the running download */
	char trouble[160];   /* empty if there was none */
	bool has_tried_loading, has_given_up;
	struct text servers; /* that may be asked for the sources of this build: */
	struct build_id servers_build;
#ifdef HAVE_ELFUTILS_DEBUGINFOD_H
	debuginfod_client *client;
	__typeof__(debuginfod_end) *end;
	__typeof__(debuginfod_find_executable) *find_executable, *find_debuginfo;
	__typeof__(debuginfod_find_source) *find_source;
#endif
};

struct error *debuginfod_create(const struct locate_options *options, struct debuginfod **ret)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	*ret = NULL;
	if (options->no_debuginfod || !urls || !urls[strspn(urls, " ")])
		return NULL;
	*ret = malloc(sizeof(**ret));
	if (*ret)
		**ret = (struct debuginfod){ .options = options,
					     .lock = PTHREAD_MUTEX_INITIALIZER };
	return error_unless_allocated(*ret);
}

static void give_up(struct debuginfod *debuginfod, const char *reason)
{
	snprintf(debuginfod->trouble, sizeof(debuginfod->trouble), "%s", reason);
	debuginfod->has_given_up = true;
}

#ifdef HAVE_ELFUTILS_DEBUGINFOD_H

static int on_progress(debuginfod_client *client, long bytes, long total)
{
	__typeof__(debuginfod_get_user_data) *get_user_data =
		dlsym(RTLD_DEFAULT, "debuginfod_get_user_data");
	const struct debuginfod *debuginfod = get_user_data(client);
	const struct locate_options *options = debuginfod->options;

	if (options->progress)
		options->progress(options->progress_context, debuginfod->subject,
				  bytes > 0 ? (uint64_t)bytes : 0, total > 0 ? (uint64_t)total : 0);
	return 0;
}

/* The library stays loaded: curl does not take well to being unloaded. */
static void load(struct debuginfod *debuginfod)
{
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_GLOBAL);

	if (!library) {
		give_up(debuginfod, LIBRARY " is not installed");
		return;
	}

	__typeof__(debuginfod_begin) *begin = dlsym(library, "debuginfod_begin");
	__typeof__(debuginfod_set_user_data) *set_user_data =
		dlsym(library, "debuginfod_set_user_data");
	__typeof__(debuginfod_set_progressfn) *set_progress =
		dlsym(library, "debuginfod_set_progressfn");
	debuginfod->end = dlsym(library, "debuginfod_end");
	debuginfod->find_executable = dlsym(library, "debuginfod_find_executable");
	debuginfod->find_debuginfo = dlsym(library, "debuginfod_find_debuginfo");
	debuginfod->find_source = dlsym(library, "debuginfod_find_source");
	debuginfod->client = set_user_data ? begin() : NULL; /* that one is the newest */
	if (!debuginfod->client) {
		give_up(debuginfod, LIBRARY " does not start");
		return;
	}
	set_user_data(debuginfod->client, debuginfod);
	set_progress(debuginfod->client, on_progress);
}

/* A descriptor, or a negative errno. */
static int request(struct debuginfod *debuginfod, enum download what, const struct build_id *id,
		   const char *name, char **path_ret)
{
	if (what == DOWNLOAD_SOURCE)
		return debuginfod->find_source(debuginfod->client, id->bytes, id->size, name,
					       path_ret);
	return (what == DOWNLOAD_EXECUTABLE ? debuginfod->find_executable
					    : debuginfod->find_debuginfo)(
		debuginfod->client, id->bytes, id->size, path_ret);
}

static void unload(struct debuginfod *debuginfod)
{
	if (debuginfod->client)
		debuginfod->end(debuginfod->client);
}

#else

static void load(struct debuginfod *debuginfod)
{
	give_up(debuginfod, "this perfsym was built without libdebuginfod");
}

#define request(debuginfod, what, id, name, path_ret) ((void)(what), (void)(id), -ENOSYS)
#define unload(debuginfod) ((void)0)

#endif

void debuginfod_destroy(struct debuginfod *debuginfod)
{
	if (!debuginfod)
		return;
	unload(debuginfod);
	text_deinit(&debuginfod->servers);
	pthread_mutex_destroy(&debuginfod->lock);
	free(debuginfod);
}

/* A refusal comes at once, and the cache may still have the next file. Silence costs time for each.
 */
static void note_failure(struct debuginfod *debuginfod, int errnum)
{
	char buffer[80];

	if (errnum == ETIME || errnum == ETIMEDOUT)
		give_up(debuginfod,
			"no answer in time (DEBUGINFOD_TIMEOUT), so it was not asked again");
	else if (errnum != ENOENT && errnum != EFBIG)
		snprintf(debuginfod->trouble, sizeof(debuginfod->trouble), "%s",
			 strerror_r(errnum, buffer, sizeof(buffer)));
}

/* Sets `*path_ret` to the local copy, to be freed, or returns a negative errno. For a source,
 * `name` is its path. */
static int ask(struct debuginfod *debuginfod, enum download what, const struct build_id *id,
	       const char *name, char **path_ret)
{
	struct build_id exact = build_id_unpadded(id);
	int result = -ENOSYS;

	pthread_mutex_lock(&debuginfod->lock);
	if (!debuginfod->has_tried_loading)
		load(debuginfod);
	debuginfod->has_tried_loading = true;
	debuginfod->subject = path_base(name);
	if (!debuginfod->has_given_up) {
		result = request(debuginfod, what, &exact, name, path_ret);
		if (result >= 0)
			close(result);
		else
			note_failure(debuginfod, -result);
	}
	pthread_mutex_unlock(&debuginfod->lock);
	return result;
}

void search_debuginfod(struct search *search, enum download what)
{
	struct debuginfod *debuginfod = search->lookup->locator->debuginfod;

	if (search_is_over(search) || !debuginfod || !search->build_id.size ||
	    search->lookup->is_trial)
		return;

	char *path = NULL;
	ask(debuginfod, what, &search->build_id, search->lookup->recorded_path, &path);
	if (path)
		search_at(search, "%s", path);
	else
		search_reject(search, "debuginfod", VERDICT_ABSENT, "not found");
	search->found.is_downloaded = search->found.image;
	free(path);
}

/*
 * The client asks all servers at once, and is steered only through the environment. The C library
 * never frees a value there, so the old one stays valid.
 */
struct override {
	const char *name;
	char *old_value;
};

static void set_variable(const char *name, const char *value)
{
	if (value)
		setenv(name, value, true);
	else
		unsetenv(name);
}

static struct override override_variable(const char *name, const char *value)
{
	struct override override = { name, getenv(name) };

	set_variable(name, value);
	return override;
}

static void restore_variable(const struct override *override)
{
	set_variable(override->name, override->old_value);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

/* The cache does not tell which server filled it, so this uses an empty one, and downloads nothing.
 */
static struct error *knows_build(struct debuginfod *debuginfod, const char *url,
				 const struct build_id *id, bool *ret)
{
	CLEANUP(text_deinit) struct text cache = { 0 };

	text_printf(&cache, "%s/perfsym-XXXXXX", temporary_directory());
	if (!text_string(&cache))
		return error_no_memory();
	if (!mkdtemp(cache.data))
		return error_resource("cannot create a temporary folder",
				      error_os(errno, temporary_directory()));

	CLEANUP(restore_variable) struct override urls = override_variable("DEBUGINFOD_URLS", url);
	CLEANUP(restore_variable)
	struct override place = override_variable("DEBUGINFOD_CACHE_PATH", cache.data);
	CLEANUP(restore_variable)
	struct override size = override_variable("DEBUGINFOD_MAXSIZE", "1");
	char *path = NULL;
	int result = ask(debuginfod, DOWNLOAD_DEBUG_FILE, id, "sources", &path);

	*ret = path || result == -EFBIG;
	free(path);
	nftw(cache.data, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
	return NULL;
}

/* Sets `servers` to those that have the build's debug file, and so know its paths already. */
static struct error *find_servers(struct debuginfod *debuginfod, const struct lookup *lookup)
{
	CLEANUP(text_deinit) struct text urls = { 0 };
	const char *variable = getenv("DEBUGINFOD_URLS");
	char *rest;

	text_clear(&debuginfod->servers);
	text_puts(&urls, variable ? variable : "");
	if (!text_string(&urls))
		return error_no_memory();

	for (char *url = strtok_r(urls.data, " ", &rest); url; url = strtok_r(NULL, " ", &rest)) {
		bool knows = false;
		struct error *err =
			knows_build(debuginfod, url, &lookup->code.image->build_id, &knows);

		if (err)
			return err;
		if (knows)
			text_printf(&debuginfod->servers, "%s ", url);
	}
	debuginfod->servers_build = lookup->code.image->build_id;
	return error_unless_allocated(text_string(&debuginfod->servers));
}

struct error *debuginfod_download_source(struct debuginfod *debuginfod, const struct lookup *lookup,
					 const char *name, char **path_ret)
{
	const struct build_id *id = &lookup->code.image->build_id;
	struct error *err = build_id_matches(&debuginfod->servers_build, id)
				    ? NULL
				    : find_servers(debuginfod, lookup);

	*path_ret = NULL;
	if (err || !debuginfod->servers.len)
		return err;

	CLEANUP(restore_variable)
	struct override urls = override_variable("DEBUGINFOD_URLS", debuginfod->servers.data);
	ask(debuginfod, DOWNLOAD_SOURCE, id, name, path_ret);
	return NULL;
}

const char *locator_server_trouble(const struct locator *locator)
{
	return locator->debuginfod && locator->debuginfod->trouble[0] ? locator->debuginfod->trouble
								      : NULL;
}
