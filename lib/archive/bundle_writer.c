#include "archive/bundle_writer.h"

#include <inttypes.h>

#include "archive/libarchive.h"
#include "base/file.h"

struct tar_writer {
	struct sink contents; /* of the current member */
	struct archive *archive;
	struct sink *out;
	struct error *error; /* of `out` */
};

void bundle_writer_init(struct bundle_writer *writer)
{
	*writer = (struct bundle_writer){ 0 };
	spool_init(&writer->copies);
}

void bundle_writer_deinit(struct bundle_writer *writer)
{
	vec_free(&writer->files);
	vec_free(&writer->members);
	table_deinit(&writer->packed);
	spool_deinit(&writer->copies);
	arena_deinit(&writer->arena);
}

struct error *bundle_writer_add_note(struct bundle_writer *writer, struct bundled_file note)
{
	note.member_name = note.member_name ? note.member_name : "";
	return error_unless_allocated(vec_push(&writer->files, note));
}

struct error *bundle_writer_add_capture(struct bundle_writer *writer, const char *name,
					struct file_part contents, uint64_t modified_at)
{
	struct bundled_file file = { .role = BUNDLED_CAPTURE_FILE, .path = "" };

	file.member_name =
		name ? arena_printf(&writer->arena, BUNDLED_CAPTURE "/%s", name) : BUNDLED_CAPTURE;
	if (!file.member_name ||
	    !vec_push(&writer->members, (struct member){ file.member_name, contents, modified_at }))
		return error_no_memory();

	struct error *err = hash_file_part(contents, &file.hash);
	return err ? err : bundle_writer_add_note(writer, file);
}

struct error *bundle_writer_add_original(struct bundle_writer *writer, struct file_part contents)
{
	struct bundled_file note = { .role = BUNDLED_ORIGINAL, .path = "" };
	struct error *err = hash_file_part(contents, &note.hash);

	return err ? err : bundle_writer_add_note(writer, note);
}

static bool is_same_name(const void *item, const void *name)
{
	return equals(item, name);
}

/* The copy is what gets hashed: a JIT map may still be growing, or be written anew. */
struct error *bundle_writer_add_file(struct bundle_writer *writer, struct bundled_file file,
				     const char *name, struct file_part contents)
{
	uint64_t start = writer->copies.size;
	struct error *err = sink_copy(&writer->copies.sink, contents);

	if (!err)
		err = spool_flush(&writer->copies);
	if (!err)
		err = hash_file_part(spool_since(&writer->copies, start), &file.hash);
	if (err)
		return err;

	char *member_name =
		arena_printf(&writer->arena, "files/%016" PRIx64 "/%s", file.hash, name);
	if (!member_name)
		return error_no_memory();
	file.member_name = member_name;
	if (table_find(&writer->packed, file.hash, is_same_name, member_name))
		spool_truncate(&writer->copies, start);
	else if (!table_insert(&writer->packed, file.hash, member_name) ||
		 !vec_push(&writer->members,
			   (struct member){ member_name, spool_since(&writer->copies, start),
					    writer->members.data[0].modified_at }))
		return error_no_memory();
	return bundle_writer_add_note(writer, file);
}

static la_ssize_t pass_on(struct archive *archive, void *context, const void *bytes, size_t size)
{
	struct tar_writer *tar = context;

	(void)archive;
	if (!tar->error)
		tar->error = sink_write(tar->out, bytes, size);
	return tar->error ? -1 : (la_ssize_t)size;
}

/* ARCHIVE_WARN is about a name that the locale cannot spell, which is then stored as it is. */
static struct error *check(struct tar_writer *tar, la_ssize_t result)
{
	const char *cause = libarchive.error_string(tar->archive);

	if (result >= ARCHIVE_WARN && result != -1)
		return NULL;
	return error_new(ERROR_OS, "libarchive: %s", cause ? cause : "it cannot write");
}

static struct error *write_contents(struct sink *sink, struct span bytes)
{
	struct tar_writer *tar = container_of(sink, struct tar_writer, contents);

	return check(tar, libarchive.write_data(tar->archive, bytes.data, bytes.size));
}

static struct error *write_header(struct tar_writer *tar, const struct member *member)
{
	struct archive_entry *entry = libarchive.entry_new();

	if (!entry)
		return error_no_memory();
	libarchive.entry_copy_pathname(entry, member->name);
	libarchive.entry_set_mode(entry, AE_IFREG | S_IRUSR | S_IWUSR);
	libarchive.entry_set_size(entry, (la_int64_t)member->contents.size);
	libarchive.entry_set_mtime(entry, (time_t)(member->modified_at / NS_PER_SECOND),
				   (long)(member->modified_at % NS_PER_SECOND));

	struct error *err = check(tar, libarchive.write_header(tar->archive, entry));
	libarchive.entry_free(entry);
	return err;
}

static struct error *write_members(const struct bundle_writer *writer, struct tar_writer *tar)
{
	struct text manifest = { 0 };

	manifest_format(&writer->files, &manifest);

	struct member first = { MANIFEST_NAME,
				{ .size = manifest.len },
				writer->members.data[0].modified_at };
	struct error *err = text_string(&manifest) ? write_header(tar, &first) : error_no_memory();
	if (!err)
		err = sink_write(&tar->contents, manifest.data, manifest.len);
	text_deinit(&manifest);
	for (size_t i = 0; !err && i < writer->members.len; i++) {
		err = write_header(tar, &writer->members.data[i]);
		if (!err)
			err = sink_copy(&tar->contents, writer->members.data[i].contents);
	}
	return err ? err : check(tar, libarchive.write_close(tar->archive));
}

struct error *bundle_writer_write(struct bundle_writer *writer, struct sink *out)
{
	struct error *err = libarchive_load();

	if (err)
		return err;

	struct tar_writer tar = { { write_contents }, libarchive.write_new(), out, NULL };
	if (!tar.archive)
		return error_no_memory();
	libarchive.write_set_format_pax(tar.archive); /* for times to the nanosecond */
	libarchive.write_set_bytes_in_last_block(tar.archive, 1);
	err = check(&tar, libarchive.write_add_filter_zstd(tar.archive));
	if (!err)
		err = check(&tar, libarchive.write_open(tar.archive, &tar, NULL, pass_on, NULL));
	if (!err)
		err = write_members(writer, &tar);
	if (err)
		libarchive.write_fail(tar.archive);
	libarchive.write_free(tar.archive);
	if (!tar.error)
		return err;
	error_free(err);
	return tar.error;
}
