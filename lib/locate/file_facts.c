/* What the file system shows of a file, as evidence. */
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>

#include "locate/search.h"

/* perf links a file into its cache just after it has made the folder for it. */
#define LINKING_TIME (2 * NS_PER_SECOND)

static uint32_t generation_of(int fd)
{
	uint32_t generation[2] = {
		0
	}; /* Most file systems write an int, whatever the request says. */

	return ioctl(fd, FS_IOC_GETVERSION, generation) == 0 ? generation[0] : 0;
}

/* Of a stacked file system, the kernel may record the inode of the file beneath. */
static bool has_stable_inode(int fd)
{
	struct statfs system;

	return fstatfs(fd, &system) == 0 && system.f_type != OVERLAYFS_SUPER_MAGIC &&
	       system.f_type != FUSE_SUPER_MAGIC && system.f_type != ECRYPTFS_SUPER_MAGIC;
}

uint64_t cache_entry_made_at(const char *path)
{
	CLEANUP(text_deinit) struct text folder = { 0 };
	struct stat status;

	text_append(&folder, path, (size_t)(path_base(path) - path));
	if (!text_string(&folder) || stat(folder.data, &status) != 0)
		return 0;

	uint64_t born_at = file_born_at(AT_FDCWD, folder.data);
	return born_at ? born_at : file_modified_at(&status);
}

static bool was_just_cached(const struct locator *locator, const struct candidate *candidate)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	struct stat cached;

	if (candidate->status.st_nlink == 1 || !locator->cache || !candidate->image ||
	    !candidate->image->build_id.size)
		return false;
	append_cache_path(&path, locator->cache, &candidate->image->build_id, "elf");
	return text_string(&path) && stat(path.data, &cached) == 0 &&
	       is_same_inode(&cached, &candidate->status) &&
	       nanoseconds_of(candidate->status.st_ctim) <
		       cache_entry_made_at(path.data) + LINKING_TIME;
}

/*
 * A package manager gives a file the second of its build, and never writes into it again. Where no
 * birth is known, a second link, as from another user's perf cache, must explain the inode's time.
 */
static bool is_packaged(const struct stat *status, uint64_t born_at)
{
	return !status->st_mtim.tv_nsec &&
	       (born_at ? file_modified_at(status) <= born_at : status->st_nlink > 1);
}

struct file_facts facts_of(const struct locator *locator, const struct candidate *candidate)
{
	const struct stat *status = &candidate->status;

	if (!status->st_ino)
		return (struct file_facts){ 0 };

	struct file_facts facts = {
		.identity = { major(status->st_dev), minor(status->st_dev), status->st_ino,
			      generation_of(candidate->fd) },
		.has_stable_inode = has_stable_inode(candidate->fd),
		.born_at = file_born_at(candidate->fd, ""),
		.modified_at = file_modified_at(status),
	};
	/*
	 * cp -p hides a write from the modification time, so the inode's own time counts unless
	 * something else explains it.
	 */
	bool is_explained =
		is_packaged(status, facts.born_at) || was_just_cached(locator, candidate);
	facts.written_at = max_u64(facts.modified_at,
				   is_explained ? facts.born_at : nanoseconds_of(status->st_ctim));
	return facts;
}
