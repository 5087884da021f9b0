#include "archive/packer.h"

#include <archive.h>
#include <archive_entry.h>
#include <inttypes.h>

#include "base/file.h"

struct tar_writer {
	struct sink contents; /* of the current member */
	struct archive *archive;
	struct sink *out;
	struct error *error; /* of `out` */
};

void packer_init(struct packer *packer)
{
	*packer = (struct packer){ 0 };
	spool_init(&packer->copies);
}

void packer_deinit(struct packer *packer)
{
	vec_free(&packer->files);
	vec_free(&packer->members);
	table_deinit(&packer->packed);
	spool_deinit(&packer->copies);
	arena_deinit(&packer->arena);
}

struct error *packer_add_note(struct packer *packer, struct bundled_file note)
{
	note.member_name = note.member_name ? note.member_name : "";
	return error_unless_allocated(vec_push(&packer->files, note));
}

struct error *packer_add_capture(struct packer *packer, const char *name, struct file_part contents,
				 uint64_t modified_at)
{
	struct bundled_file file = { .role = BUNDLED_CAPTURE_FILE, .path = "" };

	file.member_name =
		name ? arena_printf(&packer->arena, BUNDLED_CAPTURE "/%s", name) : BUNDLED_CAPTURE;
	if (!file.member_name ||
	    !vec_push(&packer->members, (struct member){ file.member_name, contents, modified_at }))
		return error_no_memory();

	struct error *err = hash_file_part(contents, &file.hash);
	return err ? err : packer_add_note(packer, file);
}

struct error *packer_add_original(struct packer *packer, struct file_part contents)
{
	struct bundled_file note = { .role = BUNDLED_ORIGINAL, .path = "" };
	struct error *err = hash_file_part(contents, &note.hash);

	return err ? err : packer_add_note(packer, note);
}

static bool is_same_name(const void *item, const void *name)
{
	return equals(item, name);
}

/* The copy is what gets hashed: a JIT map may still be growing, or be written anew. */
struct error *packer_add_file(struct packer *packer, struct bundled_file file, const char *name,
			      struct file_part contents)
{
	uint64_t start = packer->copies.size;
	struct error *err = sink_copy(&packer->copies.sink, contents);

	if (!err)
		err = spool_flush(&packer->copies);
	if (!err)
		err = hash_file_part(spool_since(&packer->copies, start), &file.hash);
	if (err)
		return err;

	char *member_name =
		arena_printf(&packer->arena, "files/%016" PRIx64 "/%s", file.hash, name);
	if (!member_name)
		return error_no_memory();
	file.member_name = member_name;
	if (table_find(&packer->packed, file.hash, is_same_name, member_name))
		spool_truncate(&packer->copies, start);
	else if (!table_insert(&packer->packed, file.hash, member_name) ||
		 !vec_push(&packer->members,
			   (struct member){ member_name, spool_since(&packer->copies, start),
					    packer->members.data[0].modified_at }))
		return error_no_memory();
	return packer_add_note(packer, file);
}

static la_ssize_t pass_on(struct archive *archive, void *context, const void *bytes, size_t size)
{
	struct tar_writer *writer = context;

	(void)archive;
	if (!writer->error)
		writer->error = sink_write(writer->out, bytes, size);
	return writer->error ? -1 : (la_ssize_t)size;
}

/* ARCHIVE_WARN is about a name that the locale cannot spell, which is then stored as it is. */
static struct error *check(struct tar_writer *writer, la_ssize_t result)
{
	const char *cause = archive_error_string(writer->archive);

	if (result >= ARCHIVE_WARN && result != -1)
		return NULL;
	return error_new(ERROR_OS, "libarchive: %s", cause ? cause : "it cannot write");
}

static struct error *write_contents(struct sink *sink, struct span bytes)
{
	struct tar_writer *writer = container_of(sink, struct tar_writer, contents);

	return check(writer, archive_write_data(writer->archive, bytes.data, bytes.size));
}

static struct error *write_header(struct tar_writer *writer, const struct member *member)
{
	struct archive_entry *entry = archive_entry_new();

	if (!entry)
		return error_no_memory();
	archive_entry_copy_pathname(entry, member->name);
	archive_entry_set_mode(entry, AE_IFREG | S_IRUSR | S_IWUSR);
	archive_entry_set_size(entry, (la_int64_t)member->contents.size);
	archive_entry_set_mtime(entry, (time_t)(member->modified_at / NS_PER_SECOND),
				(long)(member->modified_at % NS_PER_SECOND));

	struct error *err = check(writer, archive_write_header(writer->archive, entry));
	archive_entry_free(entry);
	return err;
}

static struct error *write_members(const struct packer *packer, struct tar_writer *writer)
{
	struct text manifest = { 0 };

	manifest_format(&packer->files, &manifest);

	struct member first = { MANIFEST_NAME,
				{ .size = manifest.len },
				packer->members.data[0].modified_at };
	struct error *err =
		text_string(&manifest) ? write_header(writer, &first) : error_no_memory();
	if (!err)
		err = sink_write(&writer->contents, manifest.data, manifest.len);
	text_deinit(&manifest);
	vec_for_each(member, &packer->members) {
		err = err ? err : write_header(writer, member);
		err = err ? err : sink_copy(&writer->contents, member->contents);
	}
	return err ? err : check(writer, archive_write_close(writer->archive));
}

struct error *packer_write(struct packer *packer, struct sink *out)
{
	struct tar_writer writer = { { write_contents }, archive_write_new(), out, NULL };

	if (!writer.archive)
		return error_no_memory();
	archive_write_set_format_pax(writer.archive); /* for times to the nanosecond */
	archive_write_set_bytes_in_last_block(writer.archive, 1);

	struct error *err = check(&writer, archive_write_add_filter_zstd(writer.archive));
	if (!err)
		err = check(&writer,
			    archive_write_open(writer.archive, &writer, NULL, pass_on, NULL));
	if (!err)
		err = write_members(packer, &writer);
	if (err)
		archive_write_fail(writer.archive);
	archive_write_free(writer.archive);
	if (!writer.error)
		return err;
	error_free(err);
	return writer.error;
}
