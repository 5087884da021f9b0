#include "locate/http.h"

#include "base/file.h"

#ifdef HAVE_CURL_CURL_H

#include <curl/curl.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/lines.h"

#define LEAST_SPEED 1024L /* in bytes a second */
#define MAX_REDIRECTS 8L

/* clang-format off */
#define CURL_FUNCTIONS(X) \
	X(easy_init) X(easy_cleanup) X(easy_reset) X(easy_setopt) X(easy_getinfo) X(easy_perform) \
	X(easy_strerror) X(slist_append) X(slist_free_all)
/* clang-format on */

struct http_client {
	CURL *handle; /* which keeps connections open */
#define MEMBER(name) __typeof__(curl_##name) *name;
	CURL_FUNCTIONS(MEMBER)
};

struct transfer {
	const struct http_request *request;
	uint64_t size;
	struct error *error;
};

/* The library stays loaded: it does not take well to being unloaded. */
struct error *http_client_create(struct http_client **ret)
{
	void *library = dlopen("libcurl.so.4", RTLD_LAZY);
	struct http_client client = { 0 };
	bool is_whole = library || (library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY));

#define LOAD(name) is_whole = is_whole && (client.name = dlsym(library, "curl_" #name));
	CURL_FUNCTIONS(LOAD)
	if (!is_whole)
		return error_new(ERROR_FORMAT, "libcurl.so.4 is not installed");
	*ret = malloc(sizeof(client));
	if (!*ret)
		return error_no_memory();
	client.handle = client.easy_init();
	**ret = client;
	return error_unless_allocated(client.handle);
}

void http_client_destroy(struct http_client *client)
{
	if (client)
		client->easy_cleanup(client->handle);
	free(client);
}

static bool is_too_large(const struct transfer *transfer)
{
	return transfer->request->max_size && transfer->size > transfer->request->max_size;
}

static size_t on_data(const char *data, size_t item_size, size_t count, void *context)
{
	struct transfer *transfer = context;

	transfer->size += item_size * count;
	if (transfer->request->fd < 0 || is_too_large(transfer))
		return 0;
	transfer->error = file_write(transfer->request->fd, data, item_size * count);
	return transfer->error ? 0 : item_size * count;
}

static int on_progress(void *context, curl_off_t total, curl_off_t bytes, curl_off_t sent_total,
		       curl_off_t sent)
{
	const struct http_request *request = ((const struct transfer *)context)->request;

	(void)sent_total, (void)sent;
	request->progress(request->context, (uint64_t)bytes, (uint64_t)total);
	return 0;
}

static void configure(const struct http_client *client, struct transfer *transfer,
		      struct curl_slist *headers)
{
	const struct http_request *request = transfer->request;
	CURL *handle = client->handle;

	client->easy_reset(handle);
	client->easy_setopt(handle, CURLOPT_URL, request->url);
	client->easy_setopt(handle, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
	client->easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
	client->easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "");
	client->easy_setopt(handle, CURLOPT_PATH_AS_IS, 1L);
	client->easy_setopt(handle, CURLOPT_FOLLOWLOCATION, 1L);
	client->easy_setopt(handle, CURLOPT_MAXREDIRS, MAX_REDIRECTS);
	client->easy_setopt(handle, CURLOPT_FAILONERROR, 1L);
	client->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
	client->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)request->patience);
	client->easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)request->patience);
	client->easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, LEAST_SPEED);
	client->easy_setopt(handle, CURLOPT_TIMEOUT,
			    (long)min_u64(request->max_seconds, INT32_MAX / 1000));
	client->easy_setopt(handle, CURLOPT_WRITEFUNCTION, on_data);
	client->easy_setopt(handle, CURLOPT_WRITEDATA, transfer);
	client->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
	client->easy_setopt(handle, CURLOPT_XFERINFODATA, transfer);
	client->easy_setopt(handle, CURLOPT_NOPROGRESS, (long)!request->progress);
}

static void explain(const struct http_client *client, const struct transfer *transfer,
		    CURLcode code, struct http_result *result)
{
	long status = 0, errnum = 0;
	double seconds = 0;
	const char *type = NULL;
	char buffer[80];

	client->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
	client->easy_getinfo(client->handle, CURLINFO_OS_ERRNO, &errnum);
	client->easy_getinfo(client->handle, CURLINFO_CONTENT_TYPE, &type);
	client->easy_getinfo(client->handle, CURLINFO_TOTAL_TIME, &seconds);
	*result = (struct http_result){ HTTP_FAILED, type && starts_with(type, "text/html"), "" };

#define SAY(...) snprintf(result->trouble, sizeof(result->trouble), __VA_ARGS__)
	if (code == CURLE_OK || (code == CURLE_WRITE_ERROR && transfer->request->fd < 0)) {
		result->outcome = HTTP_DONE;
	} else if (code == CURLE_FILE_COULDNT_READ_FILE || status == 404 || status == 410) {
		result->outcome = HTTP_ABSENT;
	} else if (code == CURLE_OPERATION_TIMEDOUT && transfer->request->max_seconds &&
		   seconds + 0.1 >= (double)transfer->request->max_seconds) {
		SAY("a download takes longer than the limit of %" PRIu64 " s",
		    transfer->request->max_seconds);
	} else if (code == CURLE_OPERATION_TIMEDOUT) {
		result->outcome = HTTP_TIMED_OUT;
		SAY("%s", transfer->size ? "it is too slow" : "no answer in time");
	} else if (code == CURLE_HTTP_RETURNED_ERROR) {
		SAY("it %s (HTTP status %ld)", status < 500 ? "refuses" : "fails", status);
	} else if (is_too_large(transfer)) {
		SAY("a file is larger than the limit of %" PRIu64 " bytes",
		    transfer->request->max_size);
	} else {
		SAY("%s", code == CURLE_COULDNT_CONNECT && errnum
				  ? strerror_r((int)errnum, buffer, sizeof(buffer))
				  : client->easy_strerror(code));
	}
}

/* False if memory ran out. */
static bool list_headers(const struct http_client *client, const char *text,
			 struct curl_slist **list)
{
	CLEANUP(text_deinit) struct text copy = { 0 };

	text_puts(&copy, text ? text : "");
	if (!text_string(&copy))
		return false;

	struct line_reader lines = lines_of(copy.data, copy.len);
	for (const char *line; (line = next_line(&lines));) {
		struct curl_slist *longer = client->slist_append(*list, line);

		if (!longer)
			return false;
		*list = longer;
	}
	return true;
}

struct error *http_get(struct http_client *client, const struct http_request *request,
		       struct http_result *ret)
{
	struct transfer transfer = { .request = request };
	struct curl_slist *headers = NULL;

	if (list_headers(client, request->headers, &headers)) {
		configure(client, &transfer, headers);
		explain(client, &transfer, client->easy_perform(client->handle), ret);
	} else {
		transfer.error = error_no_memory();
	}
	client->slist_free_all(headers);
	return transfer.error;
}

#else

struct error *http_client_create(struct http_client **ret)
{
	(void)ret;
	return error_new(ERROR_FORMAT, "this perfsym was built without libcurl");
}

/* As no client can be made, the rest is never called on one. */

void http_client_destroy(struct http_client *client)
{
	(void)client;
}

struct error *http_get(struct http_client *client, const struct http_request *request,
		       struct http_result *ret)
{
	(void)client, (void)request, (void)ret;
	__builtin_unreachable();
}

#endif
