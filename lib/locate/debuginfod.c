/*
 * Downloads from the servers in DEBUGINFOD_URLS. The client library is loaded only then: it brings
 * curl and some thirty other libraries, which would slow every start.
 */
#include <dlfcn.h>
#include <errno.h>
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
	else if (errnum != ENOENT)
		snprintf(debuginfod->trouble, sizeof(debuginfod->trouble), "%s",
			 strerror_r(errnum, buffer, sizeof(buffer)));
}

char *debuginfod_download(struct debuginfod *debuginfod, enum download what,
			  const struct build_id *id, const char *name)
{
	struct build_id exact = build_id_unpadded(id);
	char *path = NULL;

	pthread_mutex_lock(&debuginfod->lock);
	if (!debuginfod->has_tried_loading)
		load(debuginfod);
	debuginfod->has_tried_loading = true;
	debuginfod->subject = path_base(name);
	if (!debuginfod->has_given_up) {
		int fd = request(debuginfod, what, &exact, name, &path);

		if (fd >= 0)
			close(fd);
		else
			note_failure(debuginfod, -fd);
	}
	pthread_mutex_unlock(&debuginfod->lock);
	return path;
}

void search_debuginfod(struct search *search, enum download what)
{
	struct debuginfod *debuginfod = search->binary->locator->debuginfod;

	if (search_is_over(search) || !debuginfod || !search->build_id.size ||
	    search->binary->is_trial)
		return;

	char *path = debuginfod_download(debuginfod, what, &search->build_id,
					 search->binary->recorded_path);
	if (path)
		search_at(search, "%s", path);
	else
		search_reject(search, "debuginfod", VERDICT_ABSENT, "not found");
	free(path);
}

const char *locator_server_trouble(const struct locator *locator)
{
	return locator->debuginfod && locator->debuginfod->trouble[0] ? locator->debuginfod->trouble
								      : NULL;
}
