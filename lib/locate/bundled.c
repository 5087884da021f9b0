/* The files of binaries, into a bundle and out of it. Each is listed under the code that it serves.
 */
#include "base/file.h"
#include "locate/host.h"
#include "locate/search.h"

static const enum bundled_role bundled_roles[] = {
	[ROLE_CODE] = BUNDLED_CODE,
	[ROLE_DEBUG] = BUNDLED_DEBUG,
	[ROLE_COMPANION] = BUNDLED_COMPANION,
};

static struct bundled_file entry_for(const struct binary *binary, enum bundled_role role)
{
	const struct wanted *wanted = binary->wanted;
	bool has_inode = wanted->kind == CODE_FILE || wanted->kind == CODE_JITTED;

	return (struct bundled_file){
		.role = role,
		.build_id = wanted->build_id,
		.inode = has_inode ? wanted->file.inode : 0,
		.generation = has_inode ? wanted->file.generation : 0,
		.path = wanted->kind == CODE_JITTED ? wanted->jitdump_path : wanted->path,
	};
}

/* In a pipe, the id may come after the first search. What perf reads from /proc has no generation.
 */
static bool serves(const struct bundled_file *file, const struct bundled_file *wanted)
{
	return file->role == wanted->role && file->inode == wanted->inode &&
	       (file->generation == wanted->generation || !file->generation ||
		!wanted->generation) &&
	       (!file->build_id.size || !wanted->build_id.size ||
		build_id_matches(&file->build_id, &wanted->build_id)) &&
	       equals(file->path, wanted->path);
}

const struct bundled_file *next_bundled(const struct binary *binary, enum bundled_role role,
					const struct bundled_file *previous)
{
	const struct bundle *bundle = binary->locator->recording.bundle;

	if (!bundle || !binary->wanted)
		return NULL;

	struct bundled_file wanted = entry_for(binary, role);
	for (size_t i = previous ? (size_t)(previous - bundle->files.data) + 1 : 0;
	     i < bundle->files.len; i++) {
		const struct bundled_file *file = &bundle->files.data[i];

		if ((file->member || role == BUNDLED_LEFT_OUT) && serves(file, &wanted))
			return file;
	}
	return NULL;
}

void search_bundle(struct search *search, const char *suffix)
{
	const struct bundled_file *file = NULL;

	while (!search_is_over(search) &&
	       (file = next_bundled(search->binary, bundled_roles[search->role], file))) {
		if (ends_with(file->member_name, suffix))
			search_member(search, search->binary->locator->recording.path,
				      file->member);
	}
}

struct error *read_bundled_source(const struct locator *locator, const char *path,
				  struct text *contents)
{
	if (!locator->recording.bundle)
		return NULL;
	vec_for_each(file, &locator->recording.bundle->files) {
		if (file->role == BUNDLED_SOURCE && file->member && equals(file->path, path))
			return file_read_part(file->member->contents, contents);
	}
	return NULL;
}

bool locator_list_given_images(const struct locator *locator, given_images *images)
{
	const struct bundle *bundle = locator->recording.bundle;
	bool allocated = true;

	vec_for_each(given, &locator->options->pe_images)
		allocated = allocated && vec_push(images, *given);
	for (size_t i = 0; allocated && bundle && i < bundle->files.len; i++) {
		const struct bundled_file *file = &bundle->files.data[i];

		if (file->role == BUNDLED_PLACEMENT)
			allocated =
				vec_push(images, (struct given_image){ file->path, file->base });
	}
	return allocated;
}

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
	struct bundled_file entry = entry_for(binary, bundled_roles[role]);
	struct text list = { 0 };

	if (!file->image || file->image->is_from_capture)
		return NULL;
	if (kallsyms_of(file->image)) { /* It may have come through a pipe. */
		kallsyms_format(kallsyms_of(file->image), &list);
		return pack_text(packer, entry_for(binary, BUNDLED_KALLSYMS), "kallsyms", &list);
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
		return packer_add_note(packer, entry_for(binary, BUNDLED_LEFT_OUT));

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
