/* Where results go: standard output, a pager, or a file that appears whole or not at all. */
#pragma once

#include <sys/types.h>

#include "base/sink.h"
#include "render/style.h"

struct destination {
	struct writer writer;
	struct sink sink;     /* in place of the writer, for what is not text */
	uint64_t modified_at; /* to give the file, in nanoseconds since 1970; 0 for now */
	struct style style;
	/* Set before it is opened: only the owner may read it, as with perf.data. */
	bool is_private;
	bool is_open;
	const char *path;
	char *final_path, *temporary_path;
	pid_t pager;
};

/* Whether opening `path`, which may be NULL, would put a new file in the place of one. */
bool destination_would_replace(const char *path, struct stat *status_ret);

/* `path` is borrowed; NULL or "-" is standard output, paged if that is a terminal and allowed. */
struct error *destination_open(struct destination *destination, const char *path, bool may_page);

/* Keeps what was written if it `is_whole`, and waits for the pager. Accepts a zeroed one. */
struct error *destination_close(struct destination *destination, bool is_whole);
