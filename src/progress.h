/* A line on the terminal that shows how far a long run has come. */
#pragma once

#include "base/util.h"

/* A zeroed one never shows. */
struct progress {
	bool is_enabled, is_shown;
	uint64_t next_update;
};

/* Enables it if standard error is a terminal. Short runs show nothing. */
void progress_start(struct progress *progress);

/* `context` is the struct progress; `total` is 0 if unknown. */
void progress_update(void *context, uint64_t bytes_read, uint64_t total);

/* Removes the line for good. */
void progress_stop(struct progress *progress);
