/* The files of binaries, into a bundle. */
#include "locate/host.h"
#include "locate/search.h"

static struct error *pack_bytes(struct packer *packer, struct bundled_file entry, const char *name,
				struct span bytes)
{
	int fd = -1;
	struct error *err = spool_bytes(bytes, &fd);

	if (!err)
		err = packer_add_file(packer, entry, name, (struct file_part){ fd, 0, bytes.size });
	file_close(fd);
	return err;
}

/* Frees `text`. */
static struct error *pack_text(struct packer *packer, struct bundled_file entry, const char *name,
			       struct text *text)
{
	struct error *err =
		text_string(text)
			? pack_bytes(packer, entry, name,
				     (struct span){ (const uint8_t *)text->data, text->len })
			: error_no_memory();

	text_deinit(text);
	return err;
}

static struct error *pack_path(struct packer *packer, struct bundled_file entry, const char *name,
			       const char *path)
{
	struct stat status;
	int fd = -1;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err)
		err = packer_add_file(packer, entry, name, file_whole(fd, &status));
	file_close(fd);
	return err ? error_about(path, err) : NULL;
}

static const char *name_in_bundle(const struct binary *binary, enum role role,
				  const struct found_file *file)
{
	enum code_kind kind = binary->wanted->kind;

	if (role == ROLE_CODE && kind == CODE_VDSO)
		return "vdso.so";
	return path_base(role == ROLE_CODE && kind == CODE_FILE ? binary->recorded_path
								: file->path);
}

static struct error *pack_file(const struct binary *binary, enum role role,
			       const struct found_file *file, struct packer *packer)
{
	struct bundled_file entry = bundled_entry_for(binary, bundled_role_of(role));
	struct text list = { 0 };

	if (!file->image || file->image->is_from_capture)
		return NULL;
	if (kallsyms_of(file->image)) { /* It may have come through a pipe. */
		kallsyms_format(kallsyms_of(file->image), &list);
		return pack_text(packer, bundled_entry_for(binary, BUNDLED_KALLSYMS), "kallsyms",
				 &list);
	}

	const char *name = name_in_bundle(binary, role, file);
	if (file->member)
		return packer_add_file(packer, entry, name, file->member->contents);
	return equals(file->path, HOST_VDSO) ? pack_bytes(packer, entry, name, host_vdso_bytes())
					     : pack_path(packer, entry, name, file->path);
}

struct error *binary_pack(const struct binary *binary, bool is_needed, struct packer *packer)
{
	if (!binary->code.image && !binary->is_left_out)
		return NULL;
	if (!is_needed)
		return packer_add_note(packer, bundled_entry_for(binary, BUNDLED_LEFT_OUT));

	struct error *err = pack_file(binary, ROLE_CODE, &binary->code, packer);
	if (!err)
		err = pack_file(binary, ROLE_DEBUG, &binary->debug, packer);
	vec_for_each(file, &binary->companion_files)
		err = err ? err : pack_file(binary, ROLE_COMPANION, file, packer);
	return err;
}

struct error *binary_pack_source(struct binary *binary, const char *path, struct packer *packer)
{
	struct source_text source = { 0 };
	struct error *err = locate_source(binary, path, &source);

	if (!err && source.contents.len)
		return pack_text(packer,
				 (struct bundled_file){ .role = BUNDLED_SOURCE, .path = path },
				 source_base_name(path), &source.contents);
	text_deinit(&source.contents);
	return err;
}
