#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "output/quantity.h"

#define FIRST_DELAY (NS_PER_SECOND / 2)
#define INTERVAL (NS_PER_SECOND / 10)
#define CLEAR_LINE "\r\033[K"

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

void progress_start(struct progress *progress)
{
	const char *terminal = getenv("TERM");

	progress->is_enabled = isatty(STDERR_FILENO) && !(terminal && equals(terminal, "dumb"));
	progress->next_update = now() + FIRST_DELAY;
}

void progress_update(void *context, uint64_t bytes_read, uint64_t total)
{
	struct progress *progress = context;
	char size[QUANTITY_SIZE];

	if (!progress->is_enabled || now() < progress->next_update)
		return;
	progress->next_update = now() + INTERVAL;
	progress->is_shown = true;
	if (total)
		fprintf(stderr, CLEAR_LINE "perfsym: read %.0f%% of %s",
			percent_of(bytes_read, total), format_size(total, size));
	else
		fprintf(stderr, CLEAR_LINE "perfsym: read %s", format_size(bytes_read, size));
}

void progress_stop(struct progress *progress)
{
	if (progress->is_shown)
		fputs(CLEAR_LINE, stderr);
	*progress = (struct progress){ 0 };
}
