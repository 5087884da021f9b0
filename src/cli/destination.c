#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/signals.h"

/* LESS: quit if it all fits, pass colours, leave the text on the screen. */
#define PAGER_SCRIPT                                                                               \
	"export LESS=\"${LESS-FRX}\"; set -- ${PAGER-less}; "                                      \
	"if command -v \"$1\" >/dev/null; then eval \"${PAGER-less}\"; else cat; fi"

/* Without a pager the text still arrives, so failures here are silent. */
static void start_pager(struct destination *destination)
{
	const char *pager = getenv("PAGER");
	char shell[] = "sh", flag[] = "-c", script[] = PAGER_SCRIPT;
	posix_spawn_file_actions_t actions;
	int ends[2];

	if ((pager && (!*pager || equals(pager, "cat"))) ||
	    posix_spawn_file_actions_init(&actions) != 0)
		return;
	if (pipe2(ends, O_CLOEXEC) == 0) {
		if (posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO) == 0 &&
		    posix_spawn(&destination->pager, "/bin/sh", &actions, NULL,
				(char *[]){ shell, flag, script, NULL }, environ) == 0)
			destination->writer.fd = ends[1];
		else
			close(ends[1]);
		close(ends[0]);
	}
	posix_spawn_file_actions_destroy(&actions);
}

static mode_t default_file_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* Standard output or standard error, if it is that file; else -1. */
static int descriptor_of(const struct stat *file)
{
	struct stat status;

	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fstat(fd, &status) == 0 && is_same_inode(&status, file))
			return fd;
	}
	return -1;
}

/* Neither a device, a pipe, nor the file behind /dev/stdout is replaced: it is written to. */
bool destination_would_replace(const char *path, struct stat *status_ret)
{
	return path && !equals(path, "-") && stat(path, status_ret) == 0 &&
	       S_ISREG(status_ret->st_mode) && descriptor_of(status_ret) < 0;
}

static struct error *open_temporary(struct destination *destination, mode_t mode, int *fd_ret)
{
	if (asprintf(&destination->temporary_path, "%s.XXXXXX", destination->final_path) < 0) {
		destination->temporary_path = NULL;
		return error_no_memory();
	}
	*fd_ret = signals_create_leftover(destination->temporary_path);
	if (*fd_ret < 0)
		return error_os(errno, NULL);
	if (!destination->is_private)
		fchmod(*fd_ret, mode);
	return NULL;
}

static struct error *open_file(struct destination *destination, const char *path, int *fd_ret)
{
	struct stat status;
	bool replaces = destination_would_replace(path, &status);

	if (!replaces && stat(path, &status) == 0) {
		*fd_ret = descriptor_of(&status) >= 0
				  ? fcntl(descriptor_of(&status), F_DUPFD_CLOEXEC, 0)
				  : open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
		return *fd_ret < 0 ? error_os(errno, NULL) : NULL;
	}
	destination->final_path = replaces ? realpath(path, NULL) : strdup(path);
	if (!destination->final_path)
		return error_os(errno, NULL);
	return open_temporary(destination, replaces ? status.st_mode & 0777 : default_file_mode(),
			      fd_ret);
}

static const char *name_of(const struct destination *destination)
{
	return destination->path ? destination->path : "standard output";
}

static struct error *write_bytes(struct sink *sink, struct span bytes)
{
	const struct destination *destination = container_of(sink, struct destination, sink);
	struct error *err = file_write(destination->writer.fd, bytes.data, bytes.size);

	return err ? error_about(name_of(destination), err) : NULL;
}

/* A shell has made the file of a redirection readable for everyone. */
static void make_private(int fd)
{
	struct stat status;

	if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
		fchmod(fd, status.st_mode & S_IRWXU);
}

struct error *destination_open(struct destination *destination, const char *path, bool may_page)
{
	destination->path = path && !equals(path, "-") ? path : NULL;

	int fd = STDOUT_FILENO;
	struct error *err = destination->path ? open_file(destination, path, &fd) : NULL;
	if (err)
		return error_about(path, err);
	if (destination->is_private && !destination->temporary_path)
		make_private(fd);
	writer_init(&destination->writer, fd);
	destination->sink.write = write_bytes;
	destination->style = style_of(fd);
	destination->is_open = true;
	if (may_page && !destination->path && destination->style.is_terminal)
		start_pager(destination);
	return NULL;
}

static struct error *close_file(struct destination *destination, struct error *err, bool is_whole)
{
	struct timespec time = { (time_t)(destination->modified_at / NS_PER_SECOND),
				 (long)(destination->modified_at % NS_PER_SECOND) };

	if (destination->temporary_path && destination->modified_at)
		futimens(destination->writer.fd,
			 (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, time });
	if (close(destination->writer.fd) != 0 && !err)
		err = error_os(errno, NULL);
	if (!destination->temporary_path)
		return err;
	if (!err && is_whole && rename(destination->temporary_path, destination->final_path) != 0)
		err = error_os(errno, NULL);
	if (err || !is_whole)
		unlink(destination->temporary_path);
	return err;
}

static struct error *close_pager(struct destination *destination, struct error *err)
{
	/*
	 * Ctrl-C is the pager's now: dying first would leave it
	 * fighting the shell for the terminal.
	 */
	signal(SIGINT, SIG_IGN);
	close(destination->writer.fd);
	while (waitpid(destination->pager, NULL, 0) < 0 && errno == EINTR)
		continue;
	if (!err || err->errnum != EPIPE)
		return err;
	error_free(err); /* The user has seen enough. */
	return NULL;
}

struct error *destination_close(struct destination *destination, bool is_whole)
{
	struct error *err = destination->is_open ? writer_finish(&destination->writer) : NULL;

	if (destination->is_open && destination->path)
		err = close_file(destination, err, is_whole);
	else if (destination->is_open && destination->writer.fd != STDOUT_FILENO)
		err = close_pager(destination, err);
	signals_forget_leftover();
	free(destination->final_path);
	free(destination->temporary_path);
	return err ? error_about(name_of(destination), err) : NULL;
}
