#include "cli/output_guard.h"

#include <fcntl.h>
#include <unistd.h>

#include "cli/destination.h"

static struct error *refuse(const struct output_guard *guard, const char *why, const char *what)
{
	return error_new(ERROR_ARGUMENT, "%s: the output would replace %s%s; --overwrite does so",
			 guard->path, why, what);
}

static bool is_capture(const struct output_guard *guard, const char *path)
{
	struct stat status;

	return (equals(path, "-") ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0 &&
	       is_same_inode(&status, &guard->status);
}

/* To root every file is writable, so its mode has to tell. */
static bool is_write_protected(const struct output_guard *guard)
{
	return !(guard->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) ||
	       faccessat(AT_FDCWD, guard->path, W_OK, AT_EACCESS) != 0;
}

struct error *output_guard_start(struct output_guard *guard, const char *output,
				 enum stored_kind new_kind, const name_list *captures)
{
	if (!destination_would_replace(output, &guard->status))
		return NULL;
	guard->path = output;
	vec_for_each(path, captures) {
		if (is_capture(guard, *path))
			return refuse(guard, "the capture", "");
	}
	if (is_write_protected(guard))
		return refuse(guard, "a write-protected file", "");

	struct error *err = stored_kind_of(output, &guard->kind);
	if (err)
		return error_about(output, err);
	if (guard->kind == STORED_OTHER || guard->kind == new_kind)
		return NULL;
	return refuse(guard, guard->kind == STORED_TARBALL ? "a tarball" : "a recording", "");
}

void output_guard_note_input(void *guard, const struct stat *file)
{
	struct output_guard *self = guard;

	if (self->path && is_same_inode(file, &self->status))
		self->was_read = true;
}

struct error *output_guard_check_inputs(const struct output_guard *guard)
{
	return guard->was_read ? refuse(guard, "a file that this run reads", "") : NULL;
}

static struct error *read_bundle(const char *path, struct bundle *bundle)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	CLEANUP(unpacker_deinit) struct unpacker unpacker = { 0 };
	struct stat status;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err)
		err = unpacker_init(&unpacker, fd);
	return err ? err : bundle_read(bundle, &unpacker);
}

struct error *output_guard_check_bundle(const struct output_guard *guard,
					const bundled_files *files, bool has_whole_stacks)
{
	CLEANUP(bundle_deinit) struct bundle old = { 0 };

	if (!guard->path || guard->kind != STORED_TARBALL)
		return NULL;

	struct error *err = error_keep_fatal(read_bundle(guard->path, &old));
	if (err)
		return error_about(guard->path, err);
	if (!old.files.len)
		return refuse(guard, "a tarball that is no readable bundle", "");

	const struct bundled_file *lost = manifest_find_lost(&old.files, files, has_whole_stacks);
	if (!lost)
		return NULL;
	if (lost->role == BUNDLED_CAPTURE_FILE)
		return refuse(
			guard,
			"a bundle of another recording, or one with stack dumps or deeper stacks",
			"");
	return refuse(guard,
		      "a bundle that has what the new one lacks: ", path_base(lost->member_name));
}
