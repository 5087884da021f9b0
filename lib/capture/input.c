#include "capture/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "capture/pprof.h"

#define WINDOW_SIZE (4 * MIB)
#define THREAD_FILE_WINDOW_SIZE (256 * KIB) /* there may be hundreds of these */
#define PIPE_SIZE ((int)MIB)
#define THREAD_FILE_PREFIX "data."

/* Hands `fd` over to `input`. */
static struct error *keep_fd(struct input *input, int fd)
{
	if (vec_push(&input->fds, fd))
		return NULL;
	close(fd);
	return error_no_memory();
}

static struct merge_input *add_reader(struct input *input, const char *name)
{
	if (!vec_push(&input->readers, (struct merge_input){ 0 }))
		return NULL;

	struct merge_input *added = vec_last(&input->readers);
	record_reader_init(&added->reader, &input->metadata->info, &input->store, name);
	return added;
}

static struct error *add_range(struct input *input, const char *name, int fd,
			       struct file_range range)
{
	struct merge_input *added = add_reader(input, name);

	if (!added)
		return error_no_memory();
	stream_init_file(&added->reader.plain, &input->store, fd, range.start, range.end,
			 name ? THREAD_FILE_WINDOW_SIZE : WINDOW_SIZE);
	return NULL;
}

static struct error *add_pipe(struct input *input)
{
	struct merge_input *added = add_reader(input, NULL);

	if (!added)
		return error_no_memory();
	fcntl(input->unpacker.fd, F_SETPIPE_SZ, PIPE_SIZE); /* fewer wakeups, where it is allowed */
	stream_init_pipe(&added->reader.plain, &input->store, &input->unpacker);
	return stream_skip(&added->reader.plain, HEADER_START_SIZE, NULL);
}

bool is_thread_file_name(const char *name)
{
	const char *number =
		starts_with(name, THREAD_FILE_PREFIX) ? name + strlen(THREAD_FILE_PREFIX) : "";

	return *number && !number[strspn(number, "0123456789")];
}

static int is_thread_file(const struct dirent *entry)
{
	return is_thread_file_name(entry->d_name);
}

static struct error *open_thread_file(struct input *input, const char *directory, const char *entry)
{
	struct capture_info *info = &input->metadata->info;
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
	return err ? err
		   : error_unless_allocated(vec_push(
			     &input->files,
			     (struct capture_file){ path_base(path), file_whole(fd, &status) }));
}

static struct error *open_thread_files(struct input *input, const char *directory)
{
	struct dirent **entries;
	struct error *err = NULL;
	int count = directory ? scandir(directory, &entries, is_thread_file, versionsort) : -1;

	if (count < 0)
		return directory ? error_os(errno, NULL) : error_no_memory();
	for (int i = 0; i < count; i++) {
		if (!err)
			err = open_thread_file(input, directory, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return err;
}

/* `perf record --threads` gives each of its threads a file of bare records. */
static struct error *add_thread_files(struct input *input)
{
	struct capture_info *info = &input->metadata->info;
	size_t count = input->files.len - 1;
	const char *last = vec_last(&input->files)->name;
	struct error *err = NULL;

	if (count ? strtoull(last + strlen(THREAD_FILE_PREFIX), NULL, 10) >= count
		  : input->layout.has_thread_files)
		err = capture_info_add_damage(
			info,
			"files named data.N are missing from its directory, and their samples with them");
	for (size_t i = 1; !err && i <= count; i++) {
		const struct capture_file *file = &input->files.data[i];

		info->size += file->contents.size;
		err = add_range(input, file->name, file->contents.fd,
				(struct file_range){ 0, file->contents.size });
		vec_last(&input->readers)->is_one_ring =
			info->cpus_online && count >= info->cpus_online;
	}
	info->layout = LAYOUT_DIRECTORY;
	return err;
}

static const char *directory_of(struct capture_info *info, const char *path)
{
	size_t length = (size_t)(path_base(path) - path);

	return length ? arena_strndup(&info->arena, path, length - (length > 1)) : ".";
}

static struct error *add_file_mode(struct input *input, struct file_part file)
{
	struct capture_info *info = &input->metadata->info;
	struct file_layout *layout = &input->layout;
	struct error *err = header_read(file.fd, file.size, input->metadata, layout);

	if (!err && layout->initial_maps.end > layout->initial_maps.start)
		err = add_range(input, NULL, file.fd, layout->initial_maps);
	if (!err)
		err = add_range(input, NULL, file.fd, layout->data);
	if (!err)
		vec_last(&input->readers)->reader.may_end_early =
			info->damage.len && layout->data.end == file.size;
	return err;
}

/* `path` is that of the main file. It is NULL in a bundle, which has listed the others already. */
static struct error *add_files(struct input *input, const char *path)
{
	struct capture_info *info = &input->metadata->info;
	struct capture_file *first = input->files.data;
	struct error *err = NULL;

	info->size = first->contents.size;
	if (info->layout == LAYOUT_PIPE)
		return add_range(input, NULL, first->contents.fd,
				 (struct file_range){ HEADER_START_SIZE, info->size });
	err = add_file_mode(input, first->contents);
	if (err || (!first->name && !input->layout.has_thread_files))
		return err;
	if (path ? !equals(path_base(path), MAIN_FILE) : !first->name)
		return capture_info_add_damage(
			info,
			"it is one file of a directory that perf record --threads wrote: the samples are in the others");
	first->name = MAIN_FILE;
	if (path)
		err = open_thread_files(input, directory_of(info, path));
	return err ? err : add_thread_files(input);
}

/* A capture that was harmed is still read, as far as it goes. */
static struct error *list_bundled_files(struct input *input)
{
	const struct tarball *tarball = &input->bundle.tarball;
	const struct member *single = tarball_find(tarball, BUNDLED_CAPTURE),
			    *first = single ? single
					    : tarball_find(tarball, BUNDLED_CAPTURE "/" MAIN_FILE);

	if (!first)
		return error_new(ERROR_FORMAT, "the bundle holds no capture");
	input->metadata->info.created_at = 0;
	input->metadata->info.written_at = first->modified_at;

	bool allocated = vec_push(
		&input->files, (struct capture_file){ single ? NULL : MAIN_FILE, first->contents });
	vec_for_each(member, &tarball->members) {
		const char *name = path_base((*member)->name);

		if (allocated && starts_with((*member)->name, BUNDLED_CAPTURE "/") &&
		    is_thread_file_name(name))
			allocated = vec_push(&input->files,
					     (struct capture_file){ name, (*member)->contents });
	}
	return error_unless_allocated(allocated);
}

static struct error *open_bundle(struct input *input)
{
	struct capture_info *info = &input->metadata->info;
	uint8_t start[HEADER_START_SIZE];
	struct error *err = bundle_read(&input->bundle, &input->unpacker);

	info->bundle = &input->bundle;
	if (!err)
		err = list_bundled_files(input);
	if (err)
		return err;

	struct file_part first = input->files.data[0].contents;
	size_t size = (size_t)min_u64(first.size, sizeof(start));
	err = file_read_at(first.fd, start, size, 0);
	if (!err)
		err = header_identify((struct span){ start, size }, info);
	return err ? err : add_files(input, NULL);
}

/* A file-mode capture keeps its description after its data, so it has to be seekable. */
static struct error *spool_feed(struct input *input, struct file_part *ret)
{
	struct spool spool;

	spool_init(&spool);

	struct error *err = unpacker_drain(&input->unpacker, &spool.sink);
	ret->size = spool.size;
	if (!err)
		err = spool_detach(&spool, &ret->fd);
	spool_deinit(&spool);
	return err ? err : keep_fd(input, ret->fd);
}

static struct error *start_feed(struct input *input, int fd, struct span *start_ret)
{
	struct unpacker *unpacker = &input->unpacker;
	struct error *err =
		isatty(fd) ? error_new(ERROR_FORMAT, "not a perf.data capture: it is a terminal")
			   : unpacker_init(unpacker, fd);

	if (!err)
		err = unpacker_peek(unpacker, HEADER_START_SIZE, start_ret);
	if (!err && !span_starts_with(*start_ret, "PERF"))
		err = unpacker_peek(unpacker, TARBALL_START_SIZE, start_ret);
	if (!err && unpacker->damage && start_ret->size < HEADER_START_SIZE)
		return error_new(ERROR_FORMAT, "%s", unpacker->damage->message);
	return err;
}

static struct error *read_pprof(struct input *input)
{
	struct capture_info *info = &input->metadata->info;
	struct error *err = NULL;
	char buffer[64 * KIB];

	for (size_t got = 1;
	     !err && got && input->pprof.len <= PPROF_MAX_SIZE && !input->pprof.failed;) {
		err = unpacker_read(&input->unpacker, buffer, sizeof(buffer), &got);
		text_append(&input->pprof, buffer, err ? 0 : got);
	}
	if (err || input->pprof.failed)
		return err ? err : error_no_memory();
	if (input->pprof.len > PPROF_MAX_SIZE)
		return error_new(ERROR_FORMAT, "the pprof profile unpacks to more than 1 GiB");
	/* Its names come last, so a part of it is of no use. */
	if (input->unpacker.damage)
		return pprof_damage(input->unpacker.damage->message);
	info->layout = LAYOUT_PPROF;
	info->pprof = (struct span){ (const uint8_t *)input->pprof.data, input->pprof.len };
	return NULL;
}

/* `name` is that of the file within the capture's directory, if the user named that. */
static struct error *open_descriptor(struct input *input, int fd, const char *path,
				     const char *name, bool may_stream)
{
	struct capture_info *info = &input->metadata->info;
	struct span start = { 0 };
	struct stat status;

	if (fstat(fd, &status) != 0)
		return error_os(errno, NULL);
	if (S_ISREG(status.st_mode)) {
		info->file_size = (uint64_t)status.st_size;
		info->created_at = file_born_at(fd, "");
		info->written_at = file_modified_at(&status);
	}

	struct capture_file file = { name, file_whole(fd, &status) };
	bool is_seekable = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
	struct error *err = start_feed(input, fd, &start);
	if (!err && tarball_recognize(start))
		return open_bundle(input);
	if (!err && pprof_recognize(start))
		return read_pprof(input);
	if (!err)
		err = header_identify(start, info);
	if (!err && (!is_seekable || input->unpacker.compression != COMPRESSION_NONE)) {
		if (info->layout == LAYOUT_PIPE && may_stream)
			return add_pipe(input);
		err = spool_feed(input, &file.contents);
	}
	if (!err)
		err = error_unless_allocated(vec_push(&input->files, file));
	return err ? err : add_files(input, path);
}

struct error *input_open(struct input *input, const char *path, bool may_stream,
			 struct metadata *metadata)
{
	struct stat status;

	*input = (struct input){ .metadata = metadata };
	chunk_store_init(&input->store);
	if (equals(path, "-"))
		return open_descriptor(input, STDIN_FILENO, path, NULL, may_stream);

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
	return err ? err
		   : open_descriptor(input, fd, path, is_directory ? MAIN_FILE : NULL, may_stream);
}

struct error *input_open_again(struct input *input, const struct input *first,
			       struct metadata *metadata)
{
	const struct capture_info *known = &first->metadata->info;
	struct capture_info *info = &metadata->info;

	*input = (struct input){ .metadata = metadata };
	chunk_store_init(&input->store);
	info->layout = known->layout;
	info->big_endian = known->big_endian;
	info->directory = known->directory;
	info->bundle = known->bundle;
	info->file_size = known->file_size;
	info->created_at = known->created_at;
	info->written_at = known->written_at;
	vec_for_each(file, &first->files) {
		if (!vec_push(&input->files, *file))
			return error_no_memory();
	}
	return add_files(input, NULL);
}

struct error *input_review(struct input *input)
{
	struct capture_info *info = &input->metadata->info;
	const struct bundle *bundle = &input->bundle;
	const char *damage =
		input->unpacker.damage ? input->unpacker.damage->message : bundle->tarball.damage;
	struct error *err = NULL;

	if (damage)
		err = capture_info_add_damage(
			info, "%s: what follows its first %" PRIu64 " unpacked bytes is lost",
			damage, input->unpacker.size);
	if (err || !bundle->harmed_count)
		return err;
	return capture_info_add_damage(
		info, "members of the bundle that are missing or damaged: %zu, the first being %s",
		bundle->harmed_count, bundle->harmed);
}

void input_close(struct input *input)
{
	vec_for_each(reader, &input->readers)
		record_reader_deinit(&reader->reader);
	vec_for_each(fd, &input->fds)
		close(*fd);
	vec_free(&input->readers);
	vec_free(&input->fds);
	vec_free(&input->files);
	bundle_deinit(&input->bundle);
	text_deinit(&input->pprof);
	unpacker_deinit(&input->unpacker);
	chunk_store_deinit(&input->store);
}

uint64_t input_position(const struct input *input)
{
	uint64_t position = 0;

	vec_for_each(reader, &input->readers)
		position += reader->reader.plain.offset;
	return position;
}
