#include "capture/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/header.h"

#define WINDOW_SIZE (4 * MIB)
#define THREAD_FILE_WINDOW_SIZE (256 * KIB) /* there may be hundreds of these */
#define SPOOL_STEP (256 * KIB)
#define PIPE_SIZE ((int)MIB)
#define MAIN_FILE "data"
#define THREAD_FILE_PREFIX "data."

/* Hands `fd` over to `input`. */
static struct error *keep_fd(struct input *input, int fd)
{
	if (vec_push(&input->fds, fd))
		return NULL;
	close(fd);
	return error_no_memory();
}

static struct merge_input *add_source(struct input *input, struct capture_info *info,
				      const char *name)
{
	if (!vec_push(&input->sources, (struct merge_input){ 0 }))
		return NULL;

	struct merge_input *added = vec_last(&input->sources);
	source_init(&added->source, info, &input->store, name);
	return added;
}

static struct error *add_range(struct input *input, struct capture_info *info, const char *name,
			       int fd, struct file_range range)
{
	struct merge_input *added = add_source(input, info, name);

	if (!added)
		return error_no_memory();
	stream_init_file(&added->source.plain, &input->store, fd, range.start, range.end,
			 name ? THREAD_FILE_WINDOW_SIZE : WINDOW_SIZE);
	return NULL;
}

static struct error *add_pipe(struct input *input, struct capture_info *info, int fd)
{
	struct merge_input *added = add_source(input, info, NULL);

	if (!added)
		return error_no_memory();
	fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE); /* fewer wakeups, where it is allowed */
	stream_init_pipe(&added->source.plain, &input->store, fd, HEADER_START_SIZE);
	return NULL;
}

/* A file-mode capture keeps its description after its data, so it has to be seekable. */
static struct error *spool(struct input *input, struct span start, int *fd, struct stat *status)
{
	uint8_t *buffer = malloc(SPOOL_STEP);
	int copy = -1;
	struct error *err = buffer ? file_create_temporary(&copy) : error_no_memory();

	if (!err)
		err = keep_fd(input, copy);
	for (struct span piece = start; !err && piece.size;) {
		err = file_write(copy, piece.data, piece.size);
		piece.data = buffer;
		if (err)
			err = error_about("cannot copy it to a temporary file", err);
		else
			err = file_read(*fd, buffer, SPOOL_STEP, &piece.size);
	}
	free(buffer);
	*fd = copy;
	return err || fstat(copy, status) == 0 ? err : error_os(errno, NULL);
}

static int is_thread_file(const struct dirent *entry)
{
	const char *number = entry->d_name + strlen(THREAD_FILE_PREFIX);

	return starts_with(entry->d_name, THREAD_FILE_PREFIX) && *number &&
	       !number[strspn(number, "0123456789")];
}

static struct error *add_thread_file(struct input *input, struct capture_info *info,
				     const char *directory, const char *entry)
{
	const char *path = arena_printf(&info->arena, "%s/%s", directory, entry);
	struct stat status;
	int fd;

	if (!path)
		return error_no_memory();

	struct error *err = file_open_regular(path, &fd, &status);
	if (err && !error_is_fatal(err)) {
		struct error *noted = capture_info_add_damage(
			info, "%s: %s: its samples are missing", entry, err->message);

		error_free(err);
		return noted;
	}
	if (!err)
		err = keep_fd(input, fd);
	if (err)
		return err;
	info->size += (uint64_t)status.st_size;
	return add_range(input, info, path_base(path), fd,
			 (struct file_range){ 0, (uint64_t)status.st_size });
}

/* `perf record --threads` gives each of its threads a file of bare records. */
static struct error *add_thread_files(struct input *input, struct capture_info *info,
				      const char *directory, bool expected)
{
	size_t first = input->sources.len;
	struct dirent **entries;
	struct error *err = NULL;
	int count = scandir(directory, &entries, is_thread_file, versionsort);

	if (count < 0)
		return error_os(errno, NULL);
	if (count ? strtol(entries[count - 1]->d_name + strlen(THREAD_FILE_PREFIX), NULL, 10) >=
			    count
		  : expected)
		err = capture_info_add_damage(
			info,
			"files named data.N are missing from its directory, and their samples with them");
	for (int i = 0; i < count; i++) {
		if (!err)
			err = add_thread_file(input, info, directory, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	for (size_t i = first; i < input->sources.len; i++)
		input->sources.data[i].is_one_ring =
			info->cpus_online && (uint32_t)count >= info->cpus_online;
	info->layout = LAYOUT_DIRECTORY;
	return err;
}

static const char *directory_of(struct capture_info *info, const char *path)
{
	size_t length = (size_t)(path_base(path) - path);

	return length ? arena_strndup(&info->arena, path, length - (length > 1)) : ".";
}

static struct error *open_file_mode(struct input *input, struct metadata *metadata, int fd,
				    const char *path, bool in_directory)
{
	struct capture_info *info = &metadata->info;
	struct file_layout layout;
	struct error *err = header_read(fd, info->size, metadata, &layout);

	if (!err && layout.initial_maps.end > layout.initial_maps.start)
		err = add_range(input, info, NULL, fd, layout.initial_maps);
	if (!err)
		err = add_range(input, info, NULL, fd, layout.data);
	if (err)
		return err;
	vec_last(&input->sources)->source.may_end_early =
		info->damage.len && layout.data.end == info->size;
	if (!in_directory && !layout.has_thread_files)
		return NULL;
	if (!equals(path_base(path), MAIN_FILE))
		return capture_info_add_damage(
			info,
			"it is one file of a directory that perf record --threads wrote: the samples are in the others");

	const char *directory = directory_of(info, path);
	return directory ? add_thread_files(input, info, directory, layout.has_thread_files)
			 : error_no_memory();
}

static struct error *open_descriptor(struct input *input, struct metadata *metadata, int fd,
				     const char *path, bool in_directory)
{
	struct capture_info *info = &metadata->info;
	uint8_t bytes[HEADER_START_SIZE];
	struct span start = { bytes, 0 };
	struct stat status;

	if (fstat(fd, &status) != 0)
		return error_os(errno, NULL);
	if (isatty(fd))
		return error_new(ERROR_FORMAT, "not a perf.data capture: it is a terminal");

	if (S_ISREG(status.st_mode))
		info->written_at = file_modified_at(&status);

	bool seekable = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	struct error *err = file_read(fd, bytes, sizeof(bytes), &start.size);
	if (!err)
		err = header_identify(start, info);
	if (!err && !seekable && info->layout == LAYOUT_PIPE)
		return add_pipe(input, info, fd);
	if (!err && !seekable)
		err = spool(input, start, &fd, &status);
	if (err)
		return err;
	info->size = (uint64_t)status.st_size;
	if (info->layout == LAYOUT_PIPE)
		return add_range(input, info, NULL, fd,
				 (struct file_range){ HEADER_START_SIZE, info->size });
	return open_file_mode(input, metadata, fd, path, in_directory);
}

struct error *input_open(struct input *input, const char *path, struct metadata *metadata)
{
	struct stat status;

	*input = (struct input){ 0 };
	chunk_store_init(&input->store);
	if (equals(path, "-"))
		return open_descriptor(input, metadata, STDIN_FILENO, path, false);

	metadata->info.directory = directory_of(&metadata->info, path);

	bool is_directory = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
	if (is_directory)
		path = arena_printf(&metadata->info.arena, "%s/" MAIN_FILE, path);
	if (!path || !metadata->info.directory)
		return error_no_memory();

	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0 && is_directory && errno == ENOENT)
		return error_new(
			ERROR_FORMAT,
			"not a perf.data capture: a directory without a file named " MAIN_FILE);
	if (fd < 0)
		return error_os(errno, NULL);

	struct error *err = keep_fd(input, fd);
	return err ? err : open_descriptor(input, metadata, fd, path, is_directory);
}

void input_close(struct input *input)
{
	vec_for_each(source, &input->sources)
		source_deinit(&source->source);
	vec_for_each(fd, &input->fds)
		close(*fd);
	vec_free(&input->sources);
	vec_free(&input->fds);
	chunk_store_deinit(&input->store);
}

uint64_t input_position(const struct input *input)
{
	uint64_t position = 0;

	vec_for_each(source, &input->sources)
		position += source->source.plain.offset;
	return position;
}
