/* Downloads into a cache, from servers of any protocol, and what went wrong with each. */
#pragma once

#include "locate/download_cache.h"
#include "locate/http.h"
#include "locate/search.h"

struct server {
	const char *url;
	const char *name;    /* that without a password */
	const char *trouble; /* the latest; NULL if there was none */
	bool is_given_up;
};

/*
 * All but its first two members belong to whoever holds the lock. A download lets go of it while it
 * waits for the server, so that those of several threads run side by side.
 */
struct downloader {
	const struct locate_options *options;
	const char *protocol; /* for messages */
	pthread_mutex_t lock;
	VEC(struct server) servers;
	struct text headers;
	VEC(struct http_client *) idle_clients;
	bool lacks_clients;
	struct table under_way; /* the downloads, by the hash of their path */
	pthread_cond_t download_ended;
	const char *trouble; /* of this machine; NULL if there was none */
	struct arena arena;
};

/* A file on the servers. */
struct download {
	const char *subject; /* to show meanwhile */
	struct text request; /* what follows the address of a server */
	struct text path;    /* in the cache */

	/* Whether what has come is the file. It may first replace that by what it unpacks to. */
	struct error *(*check)(const struct download *download, struct partial_file *file,
			       bool is_page, bool *is_right_ret);
};

static inline struct downloader downloader_for(const struct locate_options *options,
					       const char *protocol)
{
	return (struct downloader){ options, protocol, .lock = PTHREAD_MUTEX_INITIALIZER,
				    .download_ended = PTHREAD_COND_INITIALIZER };
}

void downloader_deinit(struct downloader *downloader);
void download_deinit(struct download *download);

/* The first `length` bytes of `url`. False if memory ran out. */
MUST_CHECK bool downloader_add_server(struct downloader *downloader, const char *url,
				      size_t length);

/* Appends a part of a path to the request. */
void download_append(struct download *download, const char *part);

enum download_result {
	DOWNLOAD_FAILED,
	DOWNLOAD_ABSENT,
	DOWNLOAD_DONE, /* the file is in the cache now */
};

/* Only a lack of memory is an error, here and below. */
struct error *download_from(struct downloader *downloader, struct server *server,
			    const struct download *download, enum download_result *ret);

/* Says whether the server has the file, and downloads nothing. */
struct error *download_probe(struct downloader *downloader, struct server *server,
			     const struct download *download, bool *is_there_ret);

/* Consumes a failure of this machine that costs only the downloads. Accepts NULL. */
struct error *downloader_note_trouble(struct downloader *downloader, struct error *err);

/* Records why the search has got nothing. It takes the lock itself. */
void downloader_explain(struct downloader *downloader, struct search *search);
