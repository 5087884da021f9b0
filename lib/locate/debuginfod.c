/*
 * Downloads from the servers in DEBUGINFOD_URLS, into the cache that gdb and others share.
 * elfutils' own client cannot say which server did what, and remembers a refusal as "not found".
 */
#include <inttypes.h>

#include "locate/downloader.h"

#define MAX_HEADERS_SIZE (64 * KIB)
#define LONGEST_FILE_NAME 200

/* The build that a server was last asked about for the sake of a source. */
struct probe {
	struct build_id id;
	bool has_debug_file; /* and so knows its paths */
};

struct debuginfod {
	struct downloader downloader;
	VEC(struct probe) probes; /* by server */
	struct text cache;
	bool has_started, is_usable;
};

struct build_download {
	struct download download;
	struct build_id id;
	bool is_source, is_debug_file;
};

static bool add_server(struct debuginfod *debuginfod, const char *url, bool needs_signatures)
{
	const char *suffix = ends_with(url, "/buildid/")  ? "/buildid/"
			     : ends_with(url, "/buildid") ? "/buildid"
							  : "";

	if (!downloader_add_server(&debuginfod->downloader, url, strlen(url) - strlen(suffix)))
		return false;

	struct server *server = vec_last(&debuginfod->downloader.servers);
	server->is_given_up = needs_signatures;
	server->trouble =
		needs_signatures ? "perfsym cannot check the signatures that ima:enforcing asks for"
				 : NULL;
	return vec_push(&debuginfod->probes, (struct probe){ 0 });
}

static bool add_servers(struct debuginfod *debuginfod, const char *variable)
{
	char *words = arena_strdup(&debuginfod->downloader.arena, variable), *rest;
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
	**ret = (struct debuginfod){ .downloader = downloader_for(options, "debuginfod") };
	append_download_cache(&(*ret)->cache);
	return error_unless_allocated(text_string(&(*ret)->cache) && add_servers(*ret, urls));
}

void debuginfod_destroy(struct debuginfod *debuginfod)
{
	if (!debuginfod)
		return;
	downloader_deinit(&debuginfod->downloader);
	vec_free(&debuginfod->probes);
	text_deinit(&debuginfod->cache);
	free(debuginfod);
}

const struct downloader *debuginfod_downloader(const struct debuginfod *debuginfod)
{
	return debuginfod ? &debuginfod->downloader : NULL;
}

static struct error *start(struct debuginfod *debuginfod)
{
	const char *headers = getenv("DEBUGINFOD_HEADERS_FILE");
	struct error *err = headers && *headers ? file_read_path(headers, MAX_HEADERS_SIZE,
								 &debuginfod->downloader.headers)
						: NULL;

	debuginfod->has_started = true;
	if (err)
		return error_about(headers, err);
	if (!debuginfod->cache.len)
		return error_new(
			ERROR_FORMAT,
			"neither HOME nor DEBUGINFOD_CACHE_PATH names a place for its cache");
	prune_download_cache(debuginfod->cache.data);
	debuginfod->is_usable = true;
	return NULL;
}

static struct error *is_wanted_binary(const struct build_download *wanted, int fd, bool *ret)
{
	struct image *image = NULL;
	struct error *err = error_keep_fatal(image_open(fd, &image));

	*ret = image && build_id_matches(&image->build_id, &wanted->id) &&
	       (!wanted->is_debug_file || image->has_all_symbols || has_source_info(image));
	image_destroy(image);
	return err;
}

static struct error *check(const struct download *download, struct partial_file *file, bool is_page,
			   bool *is_right_ret)
{
	const struct build_download *wanted =
		container_of(download, const struct build_download, download);

	*is_right_ret = !is_page;
	return wanted->is_source ? NULL : is_wanted_binary(wanted, file->fd, is_right_ret);
}

static struct error *is_cached(const struct build_download *wanted, bool *ret)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	struct stat status;
	struct error *err = file_open_regular(wanted->download.path.data, &fd, &status);

	*ret = !err && status.st_size;
	return *ret && !wanted->is_source ? is_wanted_binary(wanted, fd, ret)
					  : error_keep_fatal(err);
}

static void build_download_deinit(struct build_download *wanted)
{
	download_deinit(&wanted->download);
}

/* `kind` is "debuginfo", "executable" or "source". */
static struct build_download download_of(const struct debuginfod *debuginfod,
					 const struct build_id *id, const char *kind,
					 const char *subject)
{
	struct build_download wanted = { { .subject = path_base(subject), .check = check },
					 build_id_unpadded(id),
					 equals(kind, "source"),
					 equals(kind, "debuginfo") };
	char hex[BUILD_ID_HEX_SIZE];

	text_printf(&wanted.download.request, "/buildid/%s/%s", build_id_hex(&wanted.id, hex),
		    kind);
	text_printf(&wanted.download.path, "%s/%s/%s", debuginfod->cache.data, hex, kind);
	return wanted;
}

/* The cache does not tell which server has filled it, so this asks. */
static struct error *may_know_sources(struct debuginfod *debuginfod, size_t server,
				      const struct build_id *id, bool *ret)
{
	CLEANUP(build_download_deinit)
	struct build_download debug_file = download_of(debuginfod, id, "debuginfo", "sources");
	struct probe *probe = &debuginfod->probes.data[server];
	struct error *err = NULL;

	if (!build_id_matches(&probe->id, id))
		err = download_probe(&debuginfod->downloader,
				     &debuginfod->downloader.servers.data[server],
				     &debug_file.download, &probe->has_debug_file);
	probe->id = *id;
	*ret = probe->has_debug_file;
	return err;
}

static struct error *ask_servers(struct debuginfod *debuginfod, const struct build_download *wanted,
				 bool *is_done_ret)
{
	struct downloader *downloader = &debuginfod->downloader;
	struct error *err = debuginfod->has_started
				    ? NULL
				    : downloader_note_trouble(downloader, start(debuginfod));

	for (size_t i = 0;
	     debuginfod->is_usable && !err && !*is_done_ret && i < downloader->servers.len; i++) {
		enum download_result result = DOWNLOAD_FAILED;
		bool may_ask = true;

		if (wanted->is_source)
			err = may_know_sources(debuginfod, i, &wanted->id, &may_ask);
		if (may_ask && !err)
			err = download_from(downloader, &downloader->servers.data[i],
					    &wanted->download, &result);
		*is_done_ret = result == DOWNLOAD_DONE;
	}
	return err;
}

/* Says whether the file is in the cache now. */
static struct error *fetch(struct debuginfod *debuginfod, struct build_download *wanted,
			   bool *is_done_ret)
{
	*is_done_ret = false;
	if (!text_string(&wanted->download.request) || !text_string(&wanted->download.path))
		return error_no_memory();
	pthread_mutex_lock(&debuginfod->downloader.lock);

	struct error *err = debuginfod->cache.len ? is_cached(wanted, is_done_ret) : NULL;
	if (!err && !*is_done_ret)
		err = ask_servers(debuginfod, wanted, is_done_ret);
	pthread_mutex_unlock(&debuginfod->downloader.lock);
	return err;
}

void search_debuginfod(struct search *search, enum download_kind what)
{
	struct debuginfod *debuginfod = search->lookup->locator->debuginfod;
	bool is_done;

	if (search_is_over(search) || !debuginfod || !search->build_id.size ||
	    search->lookup->is_trial)
		return;

	CLEANUP(build_download_deinit)
	struct build_download wanted =
		download_of(debuginfod, &search->build_id,
			    what == DOWNLOAD_EXECUTABLE ? "executable" : "debuginfo",
			    search->lookup->recorded_path);
	search_fail(search, fetch(debuginfod, &wanted, &is_done));
	if (is_done)
		search_at(search, "%s", wanted.download.path.data);
	else
		downloader_explain(&debuginfod->downloader, search);
	search->found.is_downloaded = search->found.image;
}

struct error *debuginfod_download_source(struct debuginfod *debuginfod, const struct lookup *lookup,
					 const char *name, struct text *path)
{
	CLEANUP(build_download_deinit)
	struct build_download wanted =
		download_of(debuginfod, &lookup->code.image->build_id, "source", name);
	bool is_done;

	/* A server takes a relative path, as reproducible builds have them, after a slash too. */
	download_append(&wanted.download, name[0] == '/' ? "" : "/");
	download_append(&wanted.download, name);
	text_printf(&wanted.download.path, "-%016" PRIx64 "-%.*s",
		    hash_bytes(name, strlen(name), 0), LONGEST_FILE_NAME, path_base(name));

	struct error *err = fetch(debuginfod, &wanted, &is_done);
	if (is_done)
		text_puts(path, wanted.download.path.data);
	return err;
}
