/*
 * Bytes that wait in a file without a name, so that they cost
 * no memory and leave nothing behind.
 */
#pragma once

#include "base/sink.h"
#include "base/text.h"

struct spool {
	struct sink sink; /* appends */
	uint64_t size;
	int fd; /* -1 until needed */
	struct text pending;
};

void spool_init(struct spool *spool);
void spool_deinit(struct spool *spool);

/* Makes all that was appended readable through `fd`. */
struct error *spool_flush(struct spool *spool);

/* After a flush: takes back what was appended from `size` on. */
void spool_truncate(struct spool *spool, uint64_t size);

/* Flushes it, hands over its file, positioned at the start, and leaves it empty. */
struct error *spool_detach(struct spool *spool, int *fd_ret);

/* What was appended from `offset` on. Readable after the next flush. */
static inline struct file_part spool_since(const struct spool *spool, uint64_t offset)
{
	return (struct file_part){ spool->fd, offset, spool->size - offset };
}

/* A temporary file with just these bytes. */
struct error *spool_bytes(struct span bytes, int *fd_ret);
struct error *spool_file_part(struct file_part part, int *fd_ret);
