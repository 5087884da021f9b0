/* A line on the terminal that shows how far a long run has come. */
#pragma once

#include <pthread.h>

#include "base/util.h"

/* A zeroed one never shows. Any thread may update it. */
struct progress {
	pthread_mutex_t lock;
	bool is_started, is_enabled, is_shown;
	uint64_t next_update;
};

/* It shows only if standard error is a terminal, and never in a short run. */
void progress_start(struct progress *progress, bool is_wanted);

/* `context` is the struct progress; `total` is 0 if unknown. */
void progress_of_reading(void *context, uint64_t bytes, uint64_t total);
void progress_of_download(void *context, const char *name, uint64_t bytes, uint64_t total);

/* Removes the line for good. */
void progress_stop(struct progress *progress);
