/* The files of binaries, into a bundle. */
#include "archive/zip.h"
#include "locate/host.h"
#include "locate/search.h"

static struct error *pack_bytes(struct bundle_writer *writer, struct bundled_file entry,
				const char *name, struct span bytes)
{
	int fd = -1;
	struct error *err = spool_bytes(bytes, &fd);

	if (!err)
		err = bundle_writer_add_file(writer, entry, name,
					     (struct file_part){ fd, 0, bytes.size });
	file_close(fd);
	return err;
}

/* Frees `text`. */
static struct error *pack_text(struct bundle_writer *writer, struct bundled_file entry,
			       const char *name, struct text *text)
{
	struct error *err =
		text_string(text)
			? pack_bytes(writer, entry, name,
				     (struct span){ (const uint8_t *)text->data, text->len })
			: error_no_memory();

	text_deinit(text);
	return err;
}

static struct error *pack_path(struct bundle_writer *writer, struct bundled_file entry,
			       const char *name, const char *path)
{
	struct stat status;
	int fd = -1;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err)
		err = bundle_writer_add_file(writer, entry, name, file_whole(fd, &status));
	file_close(fd);
	return err ? error_about(path, err) : NULL;
}

/* The rest of an apk is none of the bundle's business, but mappings go by offsets in it. */
static struct error *pack_zip_member(struct bundle_writer *writer, struct bundled_file entry,
				     const char *name, const struct image *image)
{
	CLEANUP(spool_deinit) struct spool zip;

	spool_init(&zip);

	struct error *err = zip_write_member(&zip.sink, image->offset_in_file, image->file);
	if (!err)
		err = spool_flush(&zip);
	return err ? err : bundle_writer_add_file(writer, entry, name, spool_since(&zip, 0));
}

static const char *name_in_bundle(const struct lookup *lookup, enum role role,
				  const struct found_file *file)
{
	enum code_kind kind = lookup->identity->kind;

	if (role == ROLE_CODE && kind == CODE_VDSO)
		return "vdso.so";
	return path_base(role == ROLE_CODE && kind == CODE_FILE ? lookup->recorded_path
								: file->path);
}

static struct error *pack_file(const struct lookup *lookup, enum role role,
			       const struct found_file *file, struct bundle_writer *writer)
{
	struct bundled_file entry = bundled_entry_for(lookup, bundled_role_of(role));
	struct text list = { 0 };

	if (!file->image || file->image->is_from_capture)
		return NULL;
	if (kallsyms_of(file->image)) { /* It may have come through a pipe. */
		kallsyms_format(kallsyms_of(file->image), &list);
		return pack_text(writer, bundled_entry_for(lookup, BUNDLED_KALLSYMS), "kallsyms",
				 &list);
	}

	const char *name = name_in_bundle(lookup, role, file);
	if (file->image->offset_in_file)
		return pack_zip_member(writer, entry, name, file->image);
	if (file->member)
		return bundle_writer_add_file(writer, entry, name, file->member->contents);
	return equals(file->path, HOST_VDSO) ? pack_bytes(writer, entry, name, file->image->file)
					     : pack_path(writer, entry, name, file->path);
}

struct error *lookup_bundle_files(const struct lookup *lookup, bool is_needed,
				  struct bundle_writer *writer)
{
	struct error *err = lookup->has_wrong_id
				    ? bundle_writer_add_note(
					      writer, bundled_entry_for(lookup, BUNDLED_WRONG_ID))
				    : NULL;

	if (err || (!lookup->code.image && !lookup->is_left_out))
		return err;
	if (!is_needed)
		return bundle_writer_add_note(writer, bundled_entry_for(lookup, BUNDLED_LEFT_OUT));

	err = pack_file(lookup, ROLE_CODE, &lookup->code, writer);
	if (!err)
		err = pack_file(lookup, ROLE_DEBUG, &lookup->debug, writer);
	for (size_t i = 0; !err && lookup->binary && i < lookup->binary->companion_files.len; i++)
		err = pack_file(lookup, ROLE_COMPANION, &lookup->binary->companion_files.data[i],
				writer);
	return err;
}

struct error *lookup_bundle_source(const struct lookup *lookup, const char *path,
				   const struct text *contents, struct bundle_writer *writer)
{
	struct bundled_file entry = { .role = BUNDLED_SOURCE,
				      .build_id = lookup->code.image->build_id,
				      .path = path };

	return pack_bytes(writer, entry, source_base_name(path),
			  (struct span){ (const uint8_t *)contents->data, contents->len });
}
