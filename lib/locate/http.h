/*
 * Downloads, through libcurl. That is loaded only when first needed: it brings some thirty other
 * libraries, which would slow every start.
 */
#pragma once

#include "base/error.h"

struct http_client;

struct http_request {
	const char *url;
	int fd;		     /* for the body; with -1 it only asks whether there is one */
	const char *headers; /* a line each; may be NULL */
	uint32_t patience;   /* the seconds for which the server may send next to nothing */
	uint64_t max_size, max_seconds; /* 0 without a limit */
	void (*progress)(void *context, uint64_t bytes, uint64_t total);
	void *context;
};

enum http_outcome {
	HTTP_DONE,
	HTTP_ABSENT,
	HTTP_FAILED, /* at once, so the next request may as well be tried */
	HTTP_TIMED_OUT,
};

struct http_result {
	enum http_outcome outcome;
	bool is_page;	   /* the body is HTML */
	char trouble[160]; /* what the server did, unless it is done or absent */
};

/* It belongs to one thread at a time. Fails if there is no libcurl. */
struct error *http_client_create(struct http_client **ret);

/* Accepts NULL. */
void http_client_destroy(struct http_client *client);

/* Only a failure of this machine is an error. */
struct error *http_get(struct http_client *client, const struct http_request *request,
		       struct http_result *ret);
