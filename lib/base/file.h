/* File access. Errors say what went wrong; the caller knows which file to name. */
#pragma once

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/error.h"
#include "base/text.h"

/* A part of an open file, which it borrows. */
struct file_part {
	int fd;
	uint64_t offset, size;
};

/* Opens `path` for reading if it is a regular file. A FIFO or device is never opened. */
struct error *file_open_regular(const char *path, int *fd_ret, struct stat *stat_ret);

/* The times of files are nanoseconds since 1970. Any earlier one is 0. */
static inline uint64_t nanoseconds_of(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t file_modified_at(const struct stat *status)
{
	return nanoseconds_of(status->st_mtim);
}

/* When `fd`, or the `path` relative to it, was created. 0 if its file system does not say. */
uint64_t file_born_at(int fd, const char *path);

static inline bool is_same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static inline struct file_part file_whole(int fd, const struct stat *status)
{
	return (struct file_part){ fd, 0, (uint64_t)status->st_size };
}

/* Reads at least one byte, unless the file is at its end. */
struct error *file_read_some(int fd, void *buffer, size_t room, size_t *got_ret);

/* Reads until `size` bytes or the end of the file. */
struct error *file_read(int fd, void *buffer, size_t size, size_t *got_ret);

/* Reads exactly `size` bytes at `offset`. */
struct error *file_read_at(int fd, void *buffer, size_t size, uint64_t offset);

struct error *file_too_large(size_t limit);

/* Appends the rest of the file to `contents`. More than `limit` bytes are an error. */
struct error *file_read_text(int fd, size_t limit, struct text *contents);

/* The same for the regular file at `path`. */
struct error *file_read_path(const char *path, size_t limit, struct text *contents);

/* Appends all of `part`. */
struct error *file_read_part(struct file_part part, struct text *contents);

/* The whole file, read-only. */
struct error *file_map(int fd, struct span *ret);

/* Accepts an empty span. */
void file_unmap(struct span file);

struct error *file_write(int fd, const void *buffer, size_t size);

/* $TMPDIR, or else /tmp. */
const char *temporary_directory(void);

/* A file without a name, in that directory. */
struct error *file_create_temporary(int *fd_ret);

/* Accepts -1. */
void file_close(int fd);

/* For CLEANUP(). */
static inline void file_close_at_exit(const int *fd)
{
	file_close(*fd);
}
