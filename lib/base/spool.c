#include "base/spool.h"

#include <unistd.h>

#include "base/file.h"

#define BUFFER_SIZE (64 * KIB)

static struct error *store(struct spool *spool, const void *bytes, size_t size)
{
	struct error *err = spool->fd < 0 ? file_create_temporary(&spool->fd) : NULL;

	if (err)
		return err;
	err = file_write(spool->fd, bytes, size);
	return err ? error_resource("cannot write a temporary file", err) : NULL;
}

struct error *spool_flush(struct spool *spool)
{
	struct error *err = store(spool, spool->pending.data, spool->pending.len);

	text_clear(&spool->pending);
	return err;
}

static struct error *append(struct sink *sink, struct span bytes)
{
	struct spool *spool = container_of(sink, struct spool, sink);
	struct error *err =
		spool->pending.len + bytes.size > BUFFER_SIZE ? spool_flush(spool) : NULL;

	spool->size += bytes.size;
	if (err || bytes.size >= BUFFER_SIZE)
		return err ? err : store(spool, bytes.data, bytes.size);
	text_append(&spool->pending, (const char *)bytes.data, bytes.size);
	return error_unless_allocated(!spool->pending.failed);
}

void spool_init(struct spool *spool)
{
	*spool = (struct spool){ .sink.write = append, .fd = -1 };
}

void spool_deinit(struct spool *spool)
{
	file_close(spool->fd);
	text_deinit(&spool->pending);
	spool_init(spool);
}

void spool_truncate(struct spool *spool, uint64_t size)
{
	lseek(spool->fd, (off_t)size, SEEK_SET);
	spool->size = size;
}

struct error *spool_detach(struct spool *spool, int *fd_ret)
{
	struct error *err = spool_flush(spool);

	if (!err) {
		lseek(spool->fd, 0, SEEK_SET);
		*fd_ret = spool->fd;
		spool->fd = -1;
	}
	spool_deinit(spool);
	return err;
}

static struct error *detach_unless(struct error *err, struct spool *spool, int *fd_ret)
{
	if (!err)
		return spool_detach(spool, fd_ret);
	spool_deinit(spool);
	return err;
}

struct error *spool_bytes(struct span bytes, int *fd_ret)
{
	struct spool spool;

	spool_init(&spool);
	return detach_unless(sink_write(&spool.sink, bytes.data, bytes.size), &spool, fd_ret);
}

struct error *spool_file_part(struct file_part part, int *fd_ret)
{
	struct spool spool;

	spool_init(&spool);
	return detach_unless(sink_copy(&spool.sink, part), &spool, fd_ret);
}
