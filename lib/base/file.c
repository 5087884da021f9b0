#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define READ_STEP (64 * KIB)

static struct error *not_regular(void)
{
	return error_new(ERROR_FORMAT, "not a regular file");
}

struct error *file_open_regular(const char *path, int *fd_ret, struct stat *stat_ret)
{
	if (stat(path, stat_ret) != 0)
		return error_os(errno, NULL);
	if (!S_ISREG(stat_ret->st_mode))
		return not_regular();

	/* The flags and the second look cover a file that is swapped in between. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return error_os(errno, NULL);
	if (fstat(fd, stat_ret) != 0 || !S_ISREG(stat_ret->st_mode)) {
		close(fd);
		return not_regular();
	}
	*fd_ret = fd;
	return NULL;
}

uint64_t file_born_at(int fd, const char *path)
{
	struct statx status;

	if (statx(fd, path, AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
	    !(status.stx_mask & STATX_BTIME))
		return 0;
	return nanoseconds_of(
		(struct timespec){ status.stx_btime.tv_sec, status.stx_btime.tv_nsec });
}

struct error *file_read_some(int fd, void *buffer, size_t room, size_t *got_ret)
{
	ssize_t got;

	do {
		got = read(fd, buffer, room);
	} while (got < 0 && errno == EINTR);
	*got_ret = got < 0 ? 0 : (size_t)got;
	return got < 0 ? error_os(errno, NULL) : NULL;
}

struct error *file_read(int fd, void *buffer, size_t size, size_t *got_ret)
{
	struct error *err = NULL;
	size_t got = 1;

	for (*got_ret = 0; !err && got && *got_ret < size; *got_ret += got)
		err = file_read_some(fd, (uint8_t *)buffer + *got_ret, size - *got_ret, &got);
	return err;
}

struct error *file_read_at(int fd, void *buffer, size_t size, uint64_t offset)
{
	for (size_t done = 0; done < size;) {
		ssize_t got =
			pread(fd, (uint8_t *)buffer + done, size - done, (off_t)(offset + done));

		if (got == 0)
			return error_new(ERROR_FORMAT, "the file ends too early");
		if (got > 0)
			done += (size_t)got;
		else if (errno != EINTR)
			return error_os(errno, NULL);
	}
	return NULL;
}

struct error *file_too_large(size_t limit)
{
	return error_new(ERROR_FORMAT, "it is larger than the limit of %zu bytes", limit);
}

struct error *file_read_text(int fd, size_t limit, struct text *contents)
{
	size_t start = contents->len;

	/* Files in /proc have no size, so ask for more until none comes. */
	for (size_t got = READ_STEP; got == READ_STEP;) {
		if (!vec_reserve(contents, READ_STEP))
			return error_no_memory();

		struct error *err = file_read(fd, contents->data + contents->len, READ_STEP, &got);
		contents->len += got;
		if (err || contents->len - start > limit) {
			contents->len = start;
			return err ? err : file_too_large(limit);
		}
	}
	return error_unless_allocated(text_string(contents));
}

struct error *file_read_path(const char *path, size_t limit, struct text *contents)
{
	struct stat status;
	int fd = -1;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err)
		err = file_read_text(fd, limit, contents);
	file_close(fd);
	return err;
}

struct error *file_read_part(struct file_part part, struct text *contents)
{
	if (part.size >= SIZE_MAX || !vec_reserve(contents, (size_t)part.size + 1))
		return error_no_memory();

	struct error *err = file_read_at(part.fd, contents->data + contents->len, (size_t)part.size,
					 part.offset);
	contents->len += err ? 0 : (size_t)part.size;
	return err ? err : error_unless_allocated(text_string(contents));
}

struct error *file_map(int fd, struct span *ret)
{
	struct stat status;
	void *data = fstat(fd, &status) == 0
			     ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0)
			     : MAP_FAILED;

	if (data == MAP_FAILED)
		return error_os(errno, NULL);
	*ret = (struct span){ data, (size_t)status.st_size };
	return NULL;
}

void file_unmap(struct span file)
{
	if (file.size)
		munmap((void *)(uintptr_t)file.data, file.size);
}

struct error *file_write(int fd, const void *buffer, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = write(fd, (const uint8_t *)buffer + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return error_os(errno, NULL);
	}
	return NULL;
}

const char *temporary_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : "/tmp";
}

struct error *file_create_temporary(int *fd_ret)
{
	const char *directory = temporary_directory();
	struct error *err = NULL;
	char *path;
	if (asprintf(&path, "%s/perfsym-XXXXXX", directory) < 0)
		return error_no_memory();
	*fd_ret = mkostemp(path, O_CLOEXEC);
	if (*fd_ret < 0)
		err = error_resource("cannot create a temporary file", error_os(errno, directory));
	else
		unlink(path);
	free(path);
	return err;
}

void file_close(int fd)
{
	if (fd >= 0)
		close(fd);
}
