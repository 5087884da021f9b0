#include "cli/progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "render/quantity.h"
#include "render/utf8.h"
#include "render/writer.h"

#define FIRST_DELAY (NS_PER_SECOND / 2)
#define INTERVAL (NS_PER_SECOND / 10)
#define LONGEST_NAME 30
#define CLEAR_LINE "\r\033[K"

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

void progress_start(struct progress *progress, bool is_wanted)
{
	const char *terminal = getenv("TERM");

	*progress = (struct progress){
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.is_started = true,
		.is_enabled = is_wanted && isatty(STDERR_FILENO) &&
			      !(terminal && equals(terminal, "dumb")),
		.next_update = now() + FIRST_DELAY,
	};
}

static void draw(const char *verb, const char *name, uint64_t bytes, uint64_t total)
{
	char size[QUANTITY_SIZE];
	struct writer out;

	writer_init(&out, STDERR_FILENO);
	put_format(&out, CLEAR_LINE "perfsym: %s ", verb);
	put_safe(&out, last_columns(name, LONGEST_NAME));
	put(&out, *name ? ": " : "");
	if (total)
		put_format(&out, "%.0f%% of ", percent_of(bytes, total));
	put(&out, format_size(total ? total : bytes, size));
	error_free(writer_finish(&out));
}

static void update(struct progress *progress, const char *verb, const char *name, uint64_t bytes,
		   uint64_t total)
{
	pthread_mutex_lock(&progress->lock);
	if (progress->is_enabled && now() >= progress->next_update) {
		progress->next_update = now() + INTERVAL;
		progress->is_shown = true;
		draw(verb, name, bytes, total);
	}
	pthread_mutex_unlock(&progress->lock);
}

void progress_of_reading(void *context, uint64_t bytes, uint64_t total)
{
	update(context, "read", "", bytes, total);
}

void progress_of_download(void *context, const char *name, uint64_t bytes, uint64_t total)
{
	update(context, "downloading for", name, bytes, total);
}

void progress_stop(struct progress *progress)
{
	if (!progress->is_started)
		return;
	pthread_mutex_lock(&progress->lock);
	if (progress->is_shown)
		fputs(CLEAR_LINE, stderr);
	progress->is_shown = progress->is_enabled = false;
	pthread_mutex_unlock(&progress->lock);
}
