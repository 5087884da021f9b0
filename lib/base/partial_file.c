#include "base/partial_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"

/* What goes wrong here shows when the file is made. */
static void make_folders_for(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, S_IRWXU);
		*slash = '/';
	}
}

struct error *partial_file_init(struct partial_file *file, const char *path)
{
	*file = (struct partial_file){ .path = path, .fd = -1 };
	text_printf(&file->temporary_path, "%s.XXXXXX", path);
	if (!text_string(&file->temporary_path))
		return error_no_memory();
	make_folders_for(file->temporary_path.data);
	file->fd = mkostemp(file->temporary_path.data, O_CLOEXEC);
	return file->fd < 0 ? error_os(errno, path) : NULL;
}

struct error *partial_file_commit(struct partial_file *file)
{
	if (rename(file->temporary_path.data, file->path) != 0)
		return error_os(errno, file->path);
	text_clear(&file->temporary_path);
	return NULL;
}

void partial_file_deinit(struct partial_file *file)
{
	if (file->fd >= 0 && file->temporary_path.len)
		unlink(file->temporary_path.data);
	file_close(file->fd);
	text_deinit(&file->temporary_path);
}
