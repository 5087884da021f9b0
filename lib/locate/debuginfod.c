/*
 * Downloads from the servers in DEBUGINFOD_URLS, into the cache that gdb and others share.
 * elfutils' own client cannot say which server did what, and remembers a refusal as "not found".
 */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "locate/download_cache.h"
#include "locate/http.h"
#include "locate/search.h"

#define DEFAULT_TIMEOUT 30
#define ABSENCE_SECONDS 600 /* for which "not found" is believed */
#define MAX_HEADERS_SIZE (64 * KIB)
#define LONGEST_FILE_NAME 200

struct server {
	const char *url;
	const char *name;    /* that without a password */
	const char *trouble; /* the latest; NULL if there was none */
	bool is_given_up;
	struct build_id probed_build;
	bool has_probed_build; /* it has the debug file of that, and so knows its paths */
};

struct debuginfod {
	const struct locate_options *options;
	pthread_mutex_t lock;
	VEC(struct server) servers;
	struct text cache, headers;
	struct http_client *client;
	const char *trouble; /* of this machine; NULL if there was none */
	bool has_started;
	struct arena arena;
};

/* A file on the servers. */
struct download {
	struct debuginfod *debuginfod;
	struct build_id id;
	const char *source;  /* its path; NULL for a binary */
	const char *subject; /* to show meanwhile */
	struct text request; /* what follows the address of a server */
	struct text path;    /* in the cache */
};

static bool add_server(struct debuginfod *debuginfod, char *url, bool needs_signatures)
{
	size_t length = strlen(url);
	const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
	const char *password_end = memrchr(host, '@', strcspn(host, "/"));

	while (length && url[length - 1] == '/')
		url[--length] = '\0';
	if (ends_with(url, "/buildid"))
		url[length - strlen("/buildid")] = '\0';

	struct server server = {
		url,
		password_end ? arena_printf(&debuginfod->arena, "%.*s%s", (int)(host - url), url,
					    password_end + 1)
			     : url,
		needs_signatures ? "perfsym cannot check the signatures that ima:enforcing asks for"
				 : NULL,
		.is_given_up = needs_signatures
	};
	return server.name && vec_push(&debuginfod->servers, server);
}

static bool add_servers(struct debuginfod *debuginfod, const char *variable)
{
	char *words = arena_strdup(&debuginfod->arena, variable), *rest;
	bool needs_signatures = false;

	for (char *word = words ? strtok_r(words, " \t\n", &rest) : NULL; word;
	     word = strtok_r(NULL, " \t\n", &rest)) {
		if (starts_with(word, "ima:"))
			needs_signatures = equals(word, "ima:enforcing");
		else if (!add_server(debuginfod, word, needs_signatures))
			return false;
	}
	return words;
}

struct error *debuginfod_create(const struct locate_options *options, struct debuginfod **ret)
{
	const char *urls = getenv("DEBUGINFOD_URLS");

	*ret = NULL;
	if (options->no_debuginfod || !urls || !urls[strspn(urls, " ")])
		return NULL;
	*ret = malloc(sizeof(**ret));
	if (!*ret)
		return error_no_memory();
	**ret = (struct debuginfod){ .options = options, .lock = PTHREAD_MUTEX_INITIALIZER };
	append_download_cache(&(*ret)->cache);
	return error_unless_allocated(text_string(&(*ret)->cache) && add_servers(*ret, urls));
}

void debuginfod_destroy(struct debuginfod *debuginfod)
{
	if (!debuginfod)
		return;
	http_client_destroy(debuginfod->client);
	vec_free(&debuginfod->servers);
	text_deinit(&debuginfod->cache);
	text_deinit(&debuginfod->headers);
	arena_deinit(&debuginfod->arena);
	pthread_mutex_destroy(&debuginfod->lock);
	free(debuginfod);
}

/* Consumes a failure of this machine that costs only the downloads. Accepts NULL. */
static struct error *note_own_trouble(struct debuginfod *debuginfod, struct error *err)
{
	if (!err || err->code == ERROR_NO_MEMORY)
		return err;
	debuginfod->trouble = arena_strdup(&debuginfod->arena, err->message);
	error_free(err);
	return error_unless_allocated(debuginfod->trouble);
}

static struct error *start(struct debuginfod *debuginfod)
{
	const char *headers = getenv("DEBUGINFOD_HEADERS_FILE");
	struct error *err = headers && *headers ? file_read_path(headers, MAX_HEADERS_SIZE,
								 &debuginfod->headers)
						: NULL;

	debuginfod->has_started = true;
	if (err)
		return error_about(headers, err);
	if (!debuginfod->cache.len)
		return error_new(
			ERROR_FORMAT,
			"neither HOME nor DEBUGINFOD_CACHE_PATH names a place for its cache");
	prune_download_cache(debuginfod->cache.data);
	return http_client_create(&debuginfod->client);
}

static uint64_t setting(const char *name, uint64_t fallback)
{
	const char *value = getenv(name);

	return value && *value
		       ? (uint64_t)(strtoll(value, NULL, 10) > 0) * strtoull(value, NULL, 10)
		       : fallback;
}

static void show_progress(void *context, uint64_t bytes, uint64_t total)
{
	const struct download *download = context;
	const struct locate_options *options = download->debuginfod->options;

	options->progress(options->progress_context, download->subject, bytes, total);
}

static struct error *note_trouble(struct debuginfod *debuginfod, struct server *server,
				  const char *trouble)
{
	server->trouble = arena_printf(
		&debuginfod->arena, "%s%s", trouble,
		server->is_given_up ? " (DEBUGINFOD_TIMEOUT), so it was not asked again" : "");
	return error_unless_allocated(server->trouble);
}

/* A refusal comes at once, but silence would cost time for each file. */
static struct error *get(struct download *download, struct server *server, int fd,
			 struct http_result *ret)
{
	struct debuginfod *debuginfod = download->debuginfod;
	CLEANUP(text_deinit) struct text url = { 0 };

	text_printf(&url, "%s%s", server->url, download->request.data);

	struct http_request request = {
		text_string(&url),
		fd,
		text_string(&debuginfod->headers),
		(uint32_t)min_u64(setting("DEBUGINFOD_TIMEOUT", DEFAULT_TIMEOUT), UINT16_MAX),
		setting("DEBUGINFOD_MAXSIZE", 0),
		setting("DEBUGINFOD_MAXTIME", 0),
		debuginfod->options->progress ? show_progress : NULL,
		download
	};
	struct error *err =
		request.url ? http_get(debuginfod->client, &request, ret) : error_no_memory();

	if (err || ret->outcome <= HTTP_ABSENT)
		return err;
	server->is_given_up = ret->outcome == HTTP_TIMED_OUT;
	return note_trouble(debuginfod, server, ret->trouble);
}

/* A gateway may answer anything with a page to log in. */
static struct error *is_wanted_binary(const struct download *download, int fd, bool *ret)
{
	struct image *image = NULL;
	struct error *err = error_keep_fatal(image_open(fd, &image));

	*ret = image && build_id_matches(&image->build_id, &download->id) &&
	       (!ends_with(download->path.data, "/debuginfo") || image->has_all_symbols ||
		has_source_info(image));
	image_destroy(image);
	return err;
}

static struct error *is_cached(const struct download *download, bool *ret)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	struct stat status;
	struct error *err = file_open_regular(download->path.data, &fd, &status);

	*ret = !err && status.st_size;
	return *ret && !download->source ? is_wanted_binary(download, fd, ret)
					 : error_keep_fatal(err);
}

/* An empty file of this name says that the server lacked the download at the time. */
static const char *absence_path(const struct download *download, const struct server *server)
{
	return arena_printf(&download->debuginfod->arena, "%s.absent-%08" PRIx32,
			    download->path.data,
			    (uint32_t)hash_bytes(server->url, strlen(server->url), 0));
}

static bool is_recent(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && time(NULL) - status.st_mtime < ABSENCE_SECONDS;
}

static struct error *fetch_from(struct download *download, struct server *server, bool *is_done_ret)
{
	const char *absence = absence_path(download, server);
	CLEANUP(partial_file_deinit) struct partial_file file = { .fd = -1 };
	struct http_result result;

	if (!absence || is_recent(absence))
		return error_unless_allocated(absence);

	struct error *err = partial_file_init(&file, download->path.data);
	if (!err)
		err = get(download, server, file.fd, &result);
	if (err || result.outcome > HTTP_ABSENT)
		return err;
	if (result.outcome == HTTP_ABSENT) {
		file.path = absence;
		return partial_file_commit(&file);
	}
	*is_done_ret = !result.is_page;
	if (!download->source && (err = is_wanted_binary(download, file.fd, is_done_ret)))
		return err;
	return *is_done_ret
		       ? partial_file_commit(&file)
		       : note_trouble(download->debuginfod, server,
				      result.is_page
					      ? "it answers with a web page, perhaps one to log in"
					      : "it answers with another file");
}

static void download_deinit(struct download *download)
{
	text_deinit(&download->request);
	text_deinit(&download->path);
}

/* `kind` is "debuginfo", "executable" or "source". */
static struct download download_of(struct debuginfod *debuginfod, const struct build_id *id,
				   const char *kind, const char *subject)
{
	struct download download = { debuginfod, build_id_unpadded(id),
				     .subject = path_base(subject) };
	char hex[BUILD_ID_HEX_SIZE];

	text_printf(&download.request, "/buildid/%s/%s", build_id_hex(&download.id, hex), kind);
	text_printf(&download.path, "%s/%s/%s", debuginfod->cache.data, hex, kind);
	return download;
}

/* The cache does not tell which server has filled it, so this asks, and downloads nothing. */
static struct error *may_know_sources(const struct download *source, struct server *server,
				      bool *ret)
{
	CLEANUP(download_deinit)
	struct download probe =
		download_of(source->debuginfod, &source->id, "debuginfo", "sources");
	struct http_result result = { .outcome = HTTP_FAILED };
	struct error *err = NULL;

	if (!build_id_matches(&server->probed_build, &source->id)) {
		err = text_string(&probe.request) ? get(&probe, server, -1, &result)
						  : error_no_memory();
		server->probed_build = source->id;
		server->has_probed_build = result.outcome == HTTP_DONE && !result.is_page;
	}
	*ret = server->has_probed_build;
	return err;
}

static struct error *ask_servers(struct download *download, bool *is_done_ret)
{
	struct debuginfod *debuginfod = download->debuginfod;
	struct error *err = debuginfod->has_started ? NULL : start(debuginfod);

	vec_for_each(server, &debuginfod->servers) {
		bool may_ask = !err && !*is_done_ret && debuginfod->client && !server->is_given_up;

		if (may_ask && download->source)
			err = may_know_sources(download, server, &may_ask);
		if (may_ask && !err)
			err = fetch_from(download, server, is_done_ret);
	}
	*is_done_ret &= !err;
	return note_own_trouble(debuginfod, err);
}

/* Says whether the file is in the cache now. */
static struct error *fetch(struct download *download, bool *is_done_ret)
{
	*is_done_ret = false;
	if (!text_string(&download->request) || !text_string(&download->path))
		return error_no_memory();
	pthread_mutex_lock(&download->debuginfod->lock);

	struct error *err =
		download->debuginfod->cache.len ? is_cached(download, is_done_ret) : NULL;
	if (!err && !*is_done_ret)
		err = ask_servers(download, is_done_ret);
	pthread_mutex_unlock(&download->debuginfod->lock);
	return err;
}

static void note_servers(struct search *search, struct debuginfod *debuginfod)
{
	bool has_trouble = false;

	pthread_mutex_lock(&debuginfod->lock);
	vec_for_each(server, &debuginfod->servers) {
		if (server->trouble)
			search_reject(search, server->name, VERDICT_ABSENT, "%s", server->trouble);
		has_trouble |= server->trouble != NULL;
	}
	if (!has_trouble || debuginfod->servers.len > 1)
		search_reject(search, "debuginfod", VERDICT_ABSENT, "%s",
			      debuginfod->trouble ? debuginfod->trouble : "not found");
	pthread_mutex_unlock(&debuginfod->lock);
}

void search_debuginfod(struct search *search, enum download_kind what)
{
	struct debuginfod *debuginfod = search->lookup->locator->debuginfod;
	bool is_done;

	if (search_is_over(search) || !debuginfod || !search->build_id.size ||
	    search->lookup->is_trial)
		return;

	CLEANUP(download_deinit)
	struct download download =
		download_of(debuginfod, &search->build_id,
			    what == DOWNLOAD_EXECUTABLE ? "executable" : "debuginfo",
			    search->lookup->recorded_path);
	search_fail(search, fetch(&download, &is_done));
	if (is_done)
		search_at(search, "%s", download.path.data);
	else
		note_servers(search, debuginfod);
	search->found.is_downloaded = search->found.image;
}

/* A server takes a relative path, as reproducible builds have them, after a slash too. */
static void append_source(struct download *download, const char *source)
{
	download->source = source;
	text_puts(&download->request, source[0] == '/' ? "" : "/");
	for (const char *at = source; *at; at++)
		text_printf(&download->request,
			    isalnum((uint8_t)*at) || strchr("/.-_~", *at) ? "%c" : "%%%02X",
			    (uint8_t)*at);
	text_printf(&download->path, "-%016" PRIx64 "-%.*s", hash_bytes(source, strlen(source), 0),
		    LONGEST_FILE_NAME, path_base(source));
}

struct error *debuginfod_download_source(struct debuginfod *debuginfod, const struct lookup *lookup,
					 const char *name, struct text *path)
{
	CLEANUP(download_deinit)
	struct download download =
		download_of(debuginfod, &lookup->code.image->build_id, "source", name);
	bool is_done;

	append_source(&download, name);

	struct error *err = fetch(&download, &is_done);
	if (is_done)
		text_puts(path, download.path.data);
	return err;
}

bool locator_server_trouble(const struct locator *locator, size_t index, struct server_trouble *ret)
{
	const struct debuginfod *debuginfod = locator->debuginfod;

	if (!debuginfod || index > debuginfod->servers.len)
		return false;
	*ret = index ? (struct server_trouble){ debuginfod->servers.data[index - 1].name,
						debuginfod->servers.data[index - 1].trouble }
		     : (struct server_trouble){ NULL, debuginfod->trouble };
	return true;
}
