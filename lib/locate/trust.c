/* Whether a file on this machine is the one that ran, where no build id can tell. */
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>

#include "base/file.h"
#include "locate/host.h"
#include "locate/search.h"

#define NO_ID "the capture has no build id for it, and "

/* perf may take this long after its last sample to read the build ids. */
#define FINISHING_TIME (10 * NS_PER_SECOND)

/* cp -p hides a write from the modification time. But a new link, as into perf's cache, is no
 * write. */
static uint64_t changed_at(const struct candidate *candidate)
{
	struct stat status = candidate->status;

	if (status.st_nlink == 1)
		status.st_mtim = status.st_ctim;
	return max_u64(file_modified_at(&status), file_modified_at(&candidate->status));
}

/* The device is left out: overlayfs and btrfs report another one than the kernel records. */
bool is_recorded_inode(const struct wanted *wanted, const struct candidate *candidate)
{
	/* Most file systems write an int here, whatever the request says. */
	uint32_t generation[2] = { 0 };

	if (candidate->status.st_ino != wanted->file.inode)
		return false;
	/* A linker's new output tends to get the number of the file that it has just removed. */
	return !wanted->file.generation ||
	       ioctl(candidate->fd, FS_IOC_GETVERSION, generation) != 0 ||
	       generation[0] == (uint32_t)wanted->file.generation;
}

bool is_unchanged_since_recording(struct search *search, const struct wanted *wanted,
				  const struct candidate *candidate)
{
	uint64_t written_at = search->binary->locator->recording.written_at;

	if (!wanted->file.inode)
		return search_reject(search, candidate->path, VERDICT_REFUSED,
				     NO_ID "no inode either");
	if (!is_recorded_inode(wanted, candidate))
		return search_reject(search, candidate->path, VERDICT_REFUSED,
				     NO_ID "this is not the file that ran: its inode differs");
	if (written_at && changed_at(candidate) > written_at)
		return search_reject(search, candidate->path, VERDICT_REFUSED,
				     NO_ID "it was modified after the capture");
	return true;
}

bool replaced_the_recorded_file(const struct recording *recording, const struct wanted *wanted,
				const struct candidate *candidate)
{
	dev_t device = candidate->status.st_dev;
	struct stat status = candidate->status;

	if (wanted->id_is_certain || !wanted->file.inode || major(device) != wanted->file.major ||
	    minor(device) != wanted->file.minor)
		return false;
	if (is_recorded_inode(wanted, candidate))
		return recording->written_at - file_modified_at(&status) < wanted->mapped_for;
	status.st_mtim = status.st_ctim; /* which a rename changes too */
	return recording->written_at - file_modified_at(&status) <
		       recording->duration + FINISHING_TIME &&
	       host_made(recording);
}
