/* The tarballs of `perf archive`. They hold PATH/ID/NAME, or before perf 4.8 just PATH/ID. */
#include <errno.h>
#include <fcntl.h>

#include "base/file.h"

#include "locate/search.h"

#define SUFFIX ".tar.bz2"
#define SHORTEST_ID 8

struct archived_file {
	const struct member *member;
	struct span path; /* without its first slash */
	struct build_id build_id;
	const char *name; /* NULL in the old layout */
};

/* Takes the component that ends at `end` as the id. */
static bool parse_id(const char *start, const char *end, struct archived_file *ret)
{
	const char *slash = memrchr(start, '/', (size_t)(end - start));

	if (!slash)
		return false;
	ret->path = (struct span){ (const uint8_t *)start, (size_t)(slash - start) };
	ret->build_id = build_id_from_hex(slash + 1, (size_t)(end - slash - 1));
	return ret->build_id.size >= SHORTEST_ID;
}

static bool parse_name(const char *name, struct archived_file *ret)
{
	const char *base = path_base(name);

	if (starts_with(name, ".debug/"))
		name += strlen(".debug/");
	if (starts_with(name, ".build-id/") || equals(base, "probes"))
		return false;
	ret->name = NULL;
	if (parse_id(name, base + strlen(base), ret))
		return true;
	ret->name = base;
	return base > name && parse_id(name, base - 1, ret);
}

static enum member_use use_of(const char *name)
{
	struct archived_file file;

	return parse_name(name, &file) ? MEMBER_KEPT : MEMBER_SKIPPED;
}

static struct error *unpack(struct perf_archive *archive, int fd)
{
	struct unpacker unpacker;
	struct span start;
	struct error *err = unpacker_init(&unpacker, fd);

	if (!err)
		err = unpacker_peek(&unpacker, TARBALL_START_SIZE, &start);
	if (!err)
		err = tarball_recognize(start) ? tarball_read(&archive->tarball, &unpacker, use_of)
					       : error_new(ERROR_FORMAT, "not a tarball");
	unpacker_deinit(&unpacker);
	if (!err && archive->tarball.damage) /* Checksums come late, so any member may be wrong. */
		return error_new(ERROR_FORMAT, "it is damaged: %s", archive->tarball.damage);
	if (!err && !archive->tarball.members.len)
		return error_new(ERROR_FORMAT,
				 "not a tarball of perf archive: it has no file under a build id");
	return err;
}

static struct error *note_trouble(struct locator *locator, const char *path, const char *why)
{
	const char *sentence =
		arena_printf(&locator->archive_arena, "%s was not used: %s", path, why);

	return error_unless_allocated(sentence && vec_push(&locator->archive_troubles, sentence));
}

static struct error *add_archive(struct locator *locator, const char *path, int fd,
				 enum provenance provenance)
{
	struct stat status;

	if (fstat(fd, &status) == 0)
		locator_note_input(locator, &status);
	if (!vec_push(&locator->archives,
		      (struct perf_archive){ .path = path, .provenance = provenance }))
		return error_no_memory();

	struct perf_archive *archive = vec_last(&locator->archives);
	struct error *err = unpack(archive, fd);
	vec_for_each(member, &archive->tarball.members) {
		struct archived_file file = { .member = *member };

		if (!err && parse_name((*member)->name, &file))
			err = error_unless_allocated(vec_push(&archive->files, file));
	}

	if (err)
		perf_archives_close(locator, locator->archives.len - 1);
	return err;
}

struct error *perf_archives_open(struct locator *locator)
{
	vec_for_each(path, &locator->options->archives) {
		int fd = open(*path, O_RDONLY | O_CLOEXEC | O_NOCTTY); /* It may be a pipe. */
		struct error *err =
			fd < 0 ? error_os(errno, NULL) : add_archive(locator, *path, fd, FROM_USER);

		file_close(fd);
		if (err)
			return error_about(*path, err);
	}
	return NULL;
}

void perf_archives_close(struct locator *locator, size_t kept)
{
	for (; locator->archives.len > kept; locator->archives.len--) {
		tarball_deinit(&vec_last(&locator->archives)->tarball);
		vec_free(&vec_last(&locator->archives)->files);
	}
}

static bool was_given(const struct locator *locator, const struct stat *file)
{
	struct stat given;

	vec_for_each(path, &locator->options->archives) {
		if (stat(*path, &given) == 0 && is_same_inode(&given, file))
			return true;
	}
	return false;
}

/* Nobody asked for it, so whatever is wrong with it is only worth a warning. */
static struct error *add_archive_beside(struct locator *locator)
{
	const char *capture = locator->recording.path;
	size_t length = strlen(capture);
	struct stat status = { 0 };
	int fd = -1;

	while (length > 1 && capture[length - 1] == '/')
		length--;

	const char *path =
		arena_printf(&locator->archive_arena, "%.*s" SUFFIX, (int)length, capture);
	struct error *err = path ? file_open_regular(path, &fd, &status) : error_no_memory();
	if (!err && !was_given(locator, &status))
		err = add_archive(locator, path, fd, FROM_BESIDE_CAPTURE);
	file_close(fd);
	if (!err || error_is_fatal(err))
		return err && path ? error_about(path, err) : err;

	struct error *noted = err->errnum == ENOENT || err->errnum == ENAMETOOLONG
				      ? NULL
				      : note_trouble(locator, path, err->message);
	error_free(err);
	return noted;
}

/*
 * Unpacking takes seconds, so it waits until a search gets
 * this far. Then the list stays as it is.
 */
static void seek_archive_beside(struct search *search)
{
	struct locator *locator = search->lookup->locator;

	pthread_mutex_lock(&locator->archive_lock);
	if (!locator->has_sought_archive && locator->recording.directory)
		search_fail(search, add_archive_beside(locator));
	locator->has_sought_archive = true;
	pthread_mutex_unlock(&locator->archive_lock);
}

static bool is_wanted(const struct archived_file *file, const struct build_id *id, const char *path,
		      const char *name)
{
	if (file->name ? !equals(file->name, name) : equals(name, "debug"))
		return false;
	if (id->size)
		return build_id_matches(&file->build_id, id);
	path += path[0] == '/';
	return strlen(path) == file->path.size && span_starts_with(file->path, path);
}

const struct member *find_archived(struct search *search, const struct build_id *id,
				   const char *path, const char *name,
				   const struct perf_archive **archive_ret)
{
	const struct archived_file *found = NULL;

	if (search_is_over(search))
		return NULL;
	seek_archive_beside(search);
	vec_for_each(archive, &search->lookup->locator->archives) {
		vec_for_each(file, &archive->files) {
			if (!is_wanted(file, id, path, name))
				continue;
			if (!found) {
				found = file;
				*archive_ret = archive;
			} else if (archive->provenance == (*archive_ret)->provenance &&
				   !build_id_matches(&found->build_id, &file->build_id)) {
				search_reject(
					search, archive->path, VERDICT_REFUSED,
					"there are several builds of %s, and nothing tells which of them ran",
					path);
				return NULL;
			}
		}
	}
	return found ? found->member : NULL;
}

void search_archives(struct search *search, const char *name)
{
	const struct perf_archive *archive = NULL;
	const struct member *member =
		search->build_id.size || search->role == ROLE_CODE
			? find_archived(search, &search->build_id, search->lookup->recorded_path,
					name, &archive)
			: NULL;

	if (member)
		search_member(search, archive->path, member, archive->provenance);
}

const name_list *locator_archive_troubles(const struct locator *locator)
{
	return &locator->archive_troubles;
}
