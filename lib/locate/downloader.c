#include "locate/downloader.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT 30
#define ABSENCE_SECONDS 600 /* for which "not found" is believed */

struct watched_download {
	struct downloader *downloader;
	const char *subject;
};

void downloader_deinit(struct downloader *downloader)
{
	vec_for_each(client, &downloader->idle_clients)
		http_client_destroy(*client);
	vec_free(&downloader->idle_clients);
	table_deinit(&downloader->under_way);
	pthread_cond_destroy(&downloader->download_ended);
	vec_free(&downloader->servers);
	text_deinit(&downloader->headers);
	arena_deinit(&downloader->arena);
	pthread_mutex_destroy(&downloader->lock);
}

void download_deinit(struct download *download)
{
	text_deinit(&download->request);
	text_deinit(&download->path);
}

bool downloader_add_server(struct downloader *downloader, const char *url, size_t length)
{
	while (length && url[length - 1] == '/')
		length--;
	url = arena_printf(&downloader->arena, "%.*s", (int)length, url);
	if (!url)
		return false;

	const char *host = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
	const char *password_end = memrchr(host, '@', strcspn(host, "/"));
	struct server server = { .url = url, .name = url };

	if (password_end)
		server.name = arena_printf(&downloader->arena, "%.*s%s", (int)(host - url), url,
					   password_end + 1);
	return server.name && vec_push(&downloader->servers, server);
}

void download_append(struct download *download, const char *part)
{
	for (; *part; part++)
		text_printf(&download->request,
			    isalnum((uint8_t)*part) || strchr("/.-_~", *part) ? "%c" : "%%%02X",
			    (uint8_t)*part);
}

struct error *downloader_note_trouble(struct downloader *downloader, struct error *err)
{
	if (!err || err->code == ERROR_NO_MEMORY)
		return err;
	downloader->trouble = arena_strdup(&downloader->arena, err->message);
	error_free(err);
	return error_unless_allocated(downloader->trouble);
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
	const struct watched_download *watched = context;
	const struct locate_options *options = watched->downloader->options;

	pthread_mutex_lock(&watched->downloader->lock);
	options->progress(options->progress_context, watched->subject, bytes, total);
	pthread_mutex_unlock(&watched->downloader->lock);
}

static struct error *transfer(struct downloader *downloader, const struct http_request *request,
			      struct http_result *ret)
{
	struct http_client *client = NULL;
	struct error *err = NULL;

	if (downloader->idle_clients.len)
		client = downloader->idle_clients.data[--downloader->idle_clients.len];
	else
		err = http_client_create(&client);
	downloader->lacks_clients = err;
	if (!err) {
		pthread_mutex_unlock(&downloader->lock);
		err = http_get(client, request, ret);
		pthread_mutex_lock(&downloader->lock);
	}
	if (downloader->lacks_clients || !vec_push(&downloader->idle_clients, client))
		http_client_destroy(client);
	return err;
}

static struct error *blame(struct downloader *downloader, struct server *server,
			   const char *trouble, bool has_timed_out)
{
	if (server->is_given_up)
		return NULL; /* That explains the most. */
	server->is_given_up = has_timed_out;
	server->trouble = arena_printf(
		&downloader->arena, "%s%s", trouble,
		has_timed_out ? " (DEBUGINFOD_TIMEOUT), so it was not asked again" : "");
	return error_unless_allocated(server->trouble);
}

/* A refusal comes at once, but silence would cost time for each file. */
static struct error *get(struct downloader *downloader, struct server *server,
			 const struct download *download, int fd, struct http_result *ret)
{
	CLEANUP(text_deinit) struct text url = { 0 };
	CLEANUP(text_deinit) struct text headers = { 0 }; /* for use without the lock */
	struct watched_download watched = { downloader, download->subject };

	text_printf(&url, "%s%s", server->url, download->request.data);
	text_append(&headers, downloader->headers.data, downloader->headers.len);

	struct http_request request = {
		text_string(&url),
		fd,
		text_string(&headers),
		(uint32_t)min_u64(setting("DEBUGINFOD_TIMEOUT", DEFAULT_TIMEOUT), UINT16_MAX),
		setting("DEBUGINFOD_MAXSIZE", 0),
		setting("DEBUGINFOD_MAXTIME", 0),
		downloader->options->progress ? show_progress : NULL,
		&watched
	};
	struct error *err = request.url && !headers.failed ? transfer(downloader, &request, ret)
							   : error_no_memory();

	if (err || ret->outcome <= HTTP_ABSENT)
		return err;
	return blame(downloader, server, ret->trouble, ret->outcome == HTTP_TIMED_OUT);
}

/* An empty file of this name says that the server lacked the download at the time. */
static const char *absence_path(struct downloader *downloader, const struct server *server,
				const struct download *download)
{
	uint64_t hash = hash_bytes(download->request.data, download->request.len,
				   hash_bytes(server->url, strlen(server->url), 0));

	return arena_printf(&downloader->arena, "%s.absent-%08" PRIx32, download->path.data,
			    (uint32_t)hash);
}

static bool is_recent(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && time(NULL) - status.st_mtime < ABSENCE_SECONDS;
}

static struct error *fetch(struct downloader *downloader, struct server *server,
			   const struct download *download, enum download_result *ret)
{
	const char *absence = absence_path(downloader, server, download);
	CLEANUP(partial_file_deinit) struct partial_file file = { .fd = -1 };
	struct http_result result = { .outcome = HTTP_FAILED };
	bool is_right = false;

	if (!absence || is_recent(absence)) {
		*ret = DOWNLOAD_ABSENT;
		return error_unless_allocated(absence);
	}

	struct error *err = partial_file_init(&file, download->path.data);
	if (!err)
		err = get(downloader, server, download, file.fd, &result);
	if (err || result.outcome > HTTP_ABSENT)
		return err;
	if (result.outcome == HTTP_ABSENT) {
		*ret = DOWNLOAD_ABSENT;
		file.path = absence;
		return partial_file_commit(&file);
	}
	/* A gateway may answer anything with a page to log in. */
	err = download->check(download, &file, result.is_page, &is_right);
	if (!err && is_right && !(err = partial_file_commit(&file)))
		*ret = DOWNLOAD_DONE;
	if (err || is_right)
		return err;
	return blame(downloader, server,
		     result.is_page ? "it answers with a web page, perhaps one to log in"
				    : "it answers with another file",
		     false);
}

static bool may_ask(const struct downloader *downloader, const struct server *server)
{
	return !downloader->lacks_clients && !server->is_given_up;
}

/* Says whether another thread has fetched it meanwhile. */
static bool await_same_download(struct downloader *downloader, uint64_t key, const char *path)
{
	if (!table_get(&downloader->under_way, key))
		return false;
	while (table_get(&downloader->under_way, key))
		pthread_cond_wait(&downloader->download_ended, &downloader->lock);
	return access(path, R_OK) == 0;
}

struct error *download_from(struct downloader *downloader, struct server *server,
			    const struct download *download, enum download_result *ret)
{
	uint64_t key = hash_bytes(download->path.data, download->path.len, 0);

	*ret = DOWNLOAD_FAILED;
	if (download->request.failed || download->path.failed)
		return error_no_memory();
	if (await_same_download(downloader, key, download->path.data))
		*ret = DOWNLOAD_DONE;
	if (*ret == DOWNLOAD_DONE || !may_ask(downloader, server))
		return NULL;
	if (!table_put(&downloader->under_way, key, server))
		return error_no_memory();

	struct error *err = fetch(downloader, server, download, ret);
	table_remove(&downloader->under_way, hash_u64(key), server);
	pthread_cond_broadcast(&downloader->download_ended);
	return downloader_note_trouble(downloader, err);
}

struct error *download_probe(struct downloader *downloader, struct server *server,
			     const struct download *download, bool *is_there_ret)
{
	struct http_result result = { .outcome = HTTP_FAILED };
	struct error *err = error_unless_allocated(!download->request.failed);

	if (!err && may_ask(downloader, server))
		err = get(downloader, server, download, -1, &result);
	*is_there_ret = result.outcome == HTTP_DONE && !result.is_page;
	return downloader_note_trouble(downloader, err);
}

void downloader_explain(struct downloader *downloader, struct search *search)
{
	bool has_trouble = false;

	pthread_mutex_lock(&downloader->lock);
	vec_for_each(server, &downloader->servers) {
		if (server->trouble)
			search_reject(search, server->name, VERDICT_ABSENT, "%s", server->trouble);
		has_trouble |= server->trouble != NULL;
	}
	if (!has_trouble || downloader->servers.len > 1)
		search_reject(search, downloader->protocol, VERDICT_ABSENT, "%s",
			      downloader->trouble ? downloader->trouble : "not found");
	pthread_mutex_unlock(&downloader->lock);
}

bool locator_server_trouble(const struct locator *locator, size_t index, struct server_trouble *ret)
{
	const struct downloader *all[] = { debuginfod_downloader(locator->debuginfod),
					   symbol_stores_downloader(locator->symbol_stores) };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		if (all[i] && index <= all[i]->servers.len) {
			*ret = (struct server_trouble){
				all[i]->protocol,
				index ? all[i]->servers.data[index - 1].name : NULL,
				index ? all[i]->servers.data[index - 1].trouble : all[i]->trouble
			};
			return true;
		}
		index -= all[i] ? all[i]->servers.len + 1 : 0;
	}
	return false;
}
