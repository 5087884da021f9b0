#include "archive/tarball.h"

#include <errno.h>
#include <inttypes.h>

#include "archive/libarchive.h"
#include "base/file.h"

#define BUFFER_SIZE (64 * KIB)
#define TAR_MAGIC_OFFSET 257
#define GIB ((uint64_t)1 << 30)

#define MAX_MEMBERS 200000
#define MAX_MEMBERS_ALONE 8192
#define MAX_NAME_LENGTH 4096
#define MAX_MEMBER_SIZE (8 * GIB)
#define MAX_TOTAL_SIZE (32 * GIB)

struct unpacking {
	struct tarball *tarball;
	struct unpacker *unpacker;
	struct archive *archive;
	struct spool shared;

	uint64_t entry_count, unpacked_size;
	struct error *error; /* of the unpacker */
	uint8_t input[BUFFER_SIZE];
};

bool tarball_recognize(struct span start)
{
	struct cursor magic = cursor_at(start, TAR_MAGIC_OFFSET, false);

	return span_starts_with(start, "BZh") || span_starts_with(cursor_rest(&magic), "ustar");
}

static uint64_t hash_name(const char *name)
{
	return hash_bytes(name, strlen(name), 0);
}

static bool has_name(const void *item, const void *name)
{
	return equals(((const struct member *)item)->name, name);
}

const struct member *tarball_find(const struct tarball *tarball, const char *name)
{
	return table_find(&tarball->by_name, hash_name(name), has_name, name);
}

static la_ssize_t supply_input(struct archive *archive, void *context, const void **buffer_ret)
{
	struct unpacking *unpacking = context;
	size_t got = 0;

	(void)archive;
	*buffer_ret = unpacking->input;
	if (!unpacking->error)
		unpacking->error =
			unpacker_read(unpacking->unpacker, unpacking->input, BUFFER_SIZE, &got);
	return unpacking->error ? -1 : (la_ssize_t)got;
}

/* Ends the reading, but keeps what came before. */
static struct error *note_damage(struct unpacking *unpacking)
{
	const char *cause = libarchive.error_string(unpacking->archive);

	if (libarchive.error_number(unpacking->archive) == ENOMEM)
		return error_no_memory();
	if (unpacking->unpacker->damage)
		cause = unpacking->unpacker->damage->message;
	unpacking->tarball->damage = arena_strdup(&unpacking->tarball->arena,
						  cause ? cause : "it is cut off or corrupt");
	return error_unless_allocated(unpacking->tarball->damage);
}

/*
 * Without a spool, the contents are only counted.
 * libarchive.read_data() would lose those before a cut.
 */
static struct error *unpack_contents(struct unpacking *unpacking, struct spool *spool)
{
	struct error *err = NULL;

	for (la_int64_t done = 0; !err;) {
		const void *bytes;
		size_t size;
		la_int64_t offset;
		int result = libarchive.read_data_block(unpacking->archive, &bytes, &size, &offset);

		if (result != ARCHIVE_OK)
			return result == ARCHIVE_EOF ? NULL : note_damage(unpacking);
		if (spool && offset != done)
			return error_new(ERROR_FORMAT,
					 "it has a sparse file, which perfsym does not read");
		done += (la_int64_t)size;
		unpacking->unpacked_size += size;
		err = check_growth(unpacking->unpacker->stored_size, unpacking->unpacked_size);
		if (!err && spool)
			err = sink_write(&spool->sink, bytes, size);
	}
	return err;
}

static struct error *unpack_alone(struct unpacking *unpacking, struct member *member)
{
	struct tarball *tarball = unpacking->tarball;
	struct spool spool;

	if (tarball->fds.len == MAX_MEMBERS_ALONE)
		return error_new(ERROR_FORMAT, "its capture has more than %d files",
				 MAX_MEMBERS_ALONE);
	spool_init(&spool);

	struct error *err = vec_reserve(&tarball->fds, 1) ? unpack_contents(unpacking, &spool)
							  : error_no_memory();
	member->contents.size = spool.size;
	if (!err)
		err = spool_detach(&spool, &member->contents.fd);
	if (!err)
		tarball->fds.data[tarball->fds.len++] = member->contents.fd;
	spool_deinit(&spool);
	return err;
}

static struct error *unpack_shared(struct unpacking *unpacking, struct member *member)
{
	uint64_t start = unpacking->shared.size;
	struct error *err = unpack_contents(unpacking, &unpacking->shared);

	if (!err)
		err = spool_flush(&unpacking->shared);
	member->contents = spool_since(&unpacking->shared, start);
	return err;
}

static const char *without_dots(const char *name)
{
	while (starts_with(name, "./"))
		name += strlen("./");
	return name;
}

static struct error *keep_entry(struct unpacking *unpacking, struct archive_entry *entry,
				const char *name, enum member_use use)
{
	struct tarball *tarball = unpacking->tarball;
	const char *link = libarchive.entry_hardlink(entry);
	const struct member *twin = link ? tarball_find(tarball, without_dots(link)) : NULL;
	struct stat status = { .st_mtim = { libarchive.entry_mtime(entry),
					    libarchive.entry_mtime_nsec(entry) } };
	struct member *member = arena_new(&tarball->arena, struct member);

	if (link && (!twin || use == MEMBER_KEPT_ALONE))
		return NULL;
	if (!member)
		return error_no_memory();
	member->name = arena_strdup(&tarball->arena, name);
	member->modified_at = file_modified_at(&status);
	if (!member->name || !table_insert(&tarball->by_name, hash_name(name), member) ||
	    !vec_push(&tarball->members, member))
		return error_no_memory();
	if (!twin)
		return (use == MEMBER_KEPT_ALONE ? unpack_alone : unpack_shared)(unpacking, member);
	member->contents = twin->contents;
	return NULL;
}

static struct error *check_limits(struct unpacking *unpacking, const char *name, uint64_t size)
{
	if (++unpacking->entry_count > MAX_MEMBERS)
		return error_new(ERROR_FORMAT, "it has more than the limit of %d members",
				 MAX_MEMBERS);
	if (size > MAX_MEMBER_SIZE)
		return error_new(ERROR_FORMAT, "%s is larger than the limit of %" PRIu64 " GiB",
				 name, MAX_MEMBER_SIZE / GIB);
	if (unpacking->shared.size + size > MAX_TOTAL_SIZE)
		return error_new(ERROR_FORMAT,
				 "it unpacks to more than the limit of %" PRIu64 " GiB",
				 MAX_TOTAL_SIZE / GIB);
	return NULL;
}

static struct error *read_entry(struct unpacking *unpacking, struct archive_entry *entry,
				enum member_use (*use_of)(const char *name))
{
	const char *stored = libarchive.entry_pathname(entry),
		   *name = without_dots(stored ? stored : "");
	bool is_file =
		libarchive.entry_filetype(entry) == AE_IFREG || libarchive.entry_hardlink(entry);
	enum member_use use =
		is_file && strlen(name) < MAX_NAME_LENGTH && !tarball_find(unpacking->tarball, name)
			? use_of(name)
			: MEMBER_SKIPPED;
	struct error *err =
		check_limits(unpacking, name,
			     use == MEMBER_KEPT_ALONE ? 0 : (uint64_t)libarchive.entry_size(entry));

	if (err)
		return err;
	return use == MEMBER_SKIPPED ? unpack_contents(unpacking, NULL)
				     : keep_entry(unpacking, entry, name, use);
}

/* The checksum of the compression comes after the tarball's own end. */
static struct error *read_to_end(struct unpacking *unpacking)
{
	const void *unused;

	while (unpacking->unpacker->compression != COMPRESSION_NONE &&
	       supply_input(NULL, unpacking, &unused) > 0)
		continue;
	return unpacking->unpacker->damage ? note_damage(unpacking) : NULL;
}

static struct error *read_entries(struct unpacking *unpacking,
				  enum member_use (*use_of)(const char *name))
{
	struct archive *archive = unpacking->archive;
	struct archive_entry *entry;
	struct error *err = NULL;

	libarchive.read_support_format_tar(archive);
	if (libarchive.bzlib_version()) /* Without the library it would start a program. */
		libarchive.read_support_filter_bzip2(archive);
	if (libarchive.read_open(archive, unpacking, NULL, supply_input, NULL) != ARCHIVE_OK)
		return note_damage(unpacking);
	while (!err && !unpacking->tarball->damage) {
		int result = libarchive.read_next_header(archive, &entry);

		if (result == ARCHIVE_EOF)
			return read_to_end(unpacking);
		/* It warns of names that the locale cannot spell. */
		err = result == ARCHIVE_OK || result == ARCHIVE_WARN
			      ? read_entry(unpacking, entry, use_of)
			      : note_damage(unpacking);
	}
	return err;
}

struct error *tarball_read(struct tarball *tarball, struct unpacker *unpacker,
			   enum member_use (*use_of)(const char *name))
{
	struct error *err = libarchive_load();
	struct unpacking *unpacking = err ? NULL : calloc(1, sizeof(*unpacking));

	if (!unpacking)
		return err ? err : error_no_memory();
	unpacking->tarball = tarball;
	unpacking->unpacker = unpacker;
	unpacking->archive = libarchive.read_new();
	spool_init(&unpacking->shared);
	err = unpacking->archive ? read_entries(unpacking, use_of) : error_no_memory();
	if (!err && unpacking->shared.fd >= 0)
		err = error_unless_allocated(vec_push(&tarball->fds, unpacking->shared.fd));
	if (!err)
		unpacking->shared.fd = -1;
	if (unpacking->error) {
		error_free(err);
		err = unpacking->error;
	}
	libarchive.read_free(unpacking->archive);
	spool_deinit(&unpacking->shared);
	free(unpacking);
	return err;
}

void tarball_deinit(struct tarball *tarball)
{
	vec_for_each(fd, &tarball->fds)
		file_close(*fd);
	vec_free(&tarball->fds);
	vec_free(&tarball->members);
	table_deinit(&tarball->by_name);
	arena_deinit(&tarball->arena);
	tarball->damage = NULL;
}
