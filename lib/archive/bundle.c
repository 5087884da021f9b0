#include "archive/bundle.h"

#include "base/file.h"

#define MAX_MANIFEST_SIZE (64 * MIB)

static enum member_use use_of(const char *name)
{
	if (equals(name, BUNDLED_CAPTURE) || starts_with(name, BUNDLED_CAPTURE "/"))
		return MEMBER_KEPT_ALONE;
	return equals(name, MANIFEST_NAME) || starts_with(name, "files/") ? MEMBER_KEPT
									  : MEMBER_SKIPPED;
}

static struct error *read_manifest(struct bundle *bundle)
{
	const struct member *member = tarball_find(&bundle->tarball, MANIFEST_NAME);
	struct text *text = &bundle->manifest;

	if (bundle->tarball.damage && bundle->tarball.members.len < 2)
		return error_new(ERROR_FORMAT, "not a capture, nor a readable bundle: %s",
				 bundle->tarball.damage);
	if (!member || member->contents.size > MAX_MANIFEST_SIZE)
		return error_new(ERROR_FORMAT,
				 "not a capture, nor a bundle: a tarball without a " MANIFEST_NAME
				 " (that of perf archive goes beside its capture)");

	struct error *err = file_read_part(member->contents, text);
	bool is_unharmed = true;
	if (!err)
		err = manifest_parse(text->data, &bundle->files, &is_unharmed);
	bundle->harmed = is_unharmed ? NULL : MANIFEST_NAME;
	bundle->harmed_count = !is_unharmed;
	return err;
}

/* `checked` has, for each member, the first file that names it. */
static struct error *attach_member(struct bundle *bundle, struct bundled_file *file,
				   struct table *checked)
{
	const struct member *member = tarball_find(&bundle->tarball, file->member_name);
	const struct bundled_file *first = table_get(checked, (uintptr_t)member);
	uint64_t hash = ~file->hash;

	if (first) {
		file->member = first->hash == file->hash ? first->member : NULL;
		return NULL;
	}

	struct error *err = member ? hash_file_part(member->contents, &hash) : NULL;
	if (hash == file->hash)
		file->member = member;
	else if (!bundle->harmed_count++)
		bundle->harmed = file->member_name;
	if (err || !member)
		return err;
	return error_unless_allocated(table_put(checked, (uintptr_t)member, file));
}

struct error *bundle_read(struct bundle *bundle, struct unpacker *unpacker)
{
	struct table checked = { 0 };
	struct error *err = tarball_read(&bundle->tarball, unpacker, use_of);

	if (!err)
		err = read_manifest(bundle);
	vec_for_each(file, &bundle->files) {
		if (!err && *file->member_name)
			err = attach_member(bundle, file, &checked);
	}
	table_deinit(&checked);
	return err;
}

void bundle_deinit(struct bundle *bundle)
{
	tarball_deinit(&bundle->tarball);
	vec_free(&bundle->files);
	text_deinit(&bundle->manifest);
}
