#include "base/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/partial_file.h"
#include "base/sorted.h"

#define NAME_LENGTH 16
#define TEMPORARY_SUFFIX ".XXXXXX"

/* Many small entries would make every run that adds one slow. */
#define MAX_ENTRIES 4096

/* Two builds of one version may differ in their results. 0 if the program cannot be told. */
static uint64_t own_key(uint64_t key)
{
	struct stat program;

	if (stat("/proc/self/exe", &program) != 0)
		return 0;
	key = hash_mix(hash_mix(key, (uint64_t)program.st_size), file_modified_at(&program));
	return hash_bytes(PACKAGE_VERSION, strlen(PACKAGE_VERSION), key);
}

static const char *path_of(const char *folder, uint64_t key, struct text *path)
{
	text_printf(path, "%s/%0*" PRIx64, folder, NAME_LENGTH, key);
	return key ? text_string(path) : NULL;
}

/* A file is a checksum, and then the contents. */
static struct cache_entry map_entry(const char *path, uint64_t key)
{
	CLEANUP(file_close_at_exit) int fd = -1;
	struct cache_entry entry = { 0 };
	struct stat status;
	struct error *err = file_open_regular(path, &fd, &status);

	if (!err && status.st_uid == geteuid())
		err = file_map(fd, &entry.file);
	error_free(err);

	struct cursor file = cursor_over(entry.file, HOST_IS_BIG_ENDIAN);
	uint64_t checksum = cursor_u64(&file);
	entry.contents = cursor_rest(&file);
	if (cursor_ok(&file) &&
	    checksum == hash_bytes(entry.contents.data, entry.contents.size, key))
		futimens(fd, NULL);
	else
		cache_entry_deinit(&entry);
	return entry;
}

struct cache_entry disk_cache_get(const char *folder, uint64_t key)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	key = own_key(key);
	return path_of(folder, key, &path) ? map_entry(path.data, key) : (struct cache_entry){ 0 };
}

void cache_entry_deinit(struct cache_entry *entry)
{
	file_unmap(entry->file);
	*entry = (struct cache_entry){ 0 };
}

struct listed_entry {
	uint64_t used_at, size;
	char name[NAME_LENGTH + sizeof(TEMPORARY_SUFFIX)];
};

/* Or one that a process was killed while writing. */
static bool is_entry_name(const char *name)
{
	return strspn(name, "0123456789abcdef") == NAME_LENGTH &&
	       (!name[NAME_LENGTH] || (name[NAME_LENGTH] == '.' &&
				       strlen(&name[NAME_LENGTH]) == strlen(TEMPORARY_SUFFIX)));
}

static void make_room(DIR *folder, uint64_t needed)
{
	VEC(struct listed_entry) entries = { 0 };
	struct stat status;

	for (struct dirent *file; (file = readdir(folder)) && vec_reserve(&entries, 1);) {
		if (!is_entry_name(file->d_name) ||
		    fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			continue;

		struct listed_entry *entry = &entries.data[entries.len++];
		*entry = (struct listed_entry){ file_modified_at(&status), (uint64_t)status.st_size,
						"" };
		memcpy(entry->name, file->d_name, strlen(file->d_name));
		needed += entry->size;
	}
	if (!vec_sort_by_key(&entries))
		entries.len = 0;
	for (size_t i = 0;
	     i < entries.len && (needed > MAX_CACHE_SIZE || entries.len - i >= MAX_ENTRIES); i++) {
		unlinkat(dirfd(folder), entries.data[i].name, 0);
		needed -= entries.data[i].size;
	}
	vec_free(&entries);
}

static struct error *write_entry(const char *path, uint64_t key, struct span contents)
{
	uint64_t checksum = hash_bytes(contents.data, contents.size, key);
	CLEANUP(partial_file_deinit) struct partial_file file;
	struct error *err = partial_file_init(&file, path);

	if (!err)
		err = file_write(file.fd, &checksum, sizeof(checksum));
	if (!err)
		err = file_write(file.fd, contents.data, contents.size);
	return err ? err : partial_file_commit(&file);
}

/* sudo may keep HOME. A private folder of root's there would shut its owner out. */
static bool is_of_other_user(const char *path)
{
	CLEANUP(text_deinit) struct text folder = { 0 };
	struct stat status = { 0 };

	text_puts(&folder, path);
	for (char *slash; text_string(&folder) && stat(folder.data, &status) != 0 &&
			  (slash = strrchr(folder.data, '/'));)
		folder.len = (size_t)(slash - folder.data);
	return geteuid() == 0 && status.st_uid != 0;
}

void disk_cache_put(const char *folder, uint64_t key, struct span contents)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	key = own_key(key);
	if (contents.size > MAX_CACHE_ENTRY || is_of_other_user(folder) ||
	    !path_of(folder, key, &path))
		return;

	DIR *listing = opendir(folder);
	if (listing) {
		make_room(listing, contents.size);
		closedir(listing);
	}
	error_free(write_entry(path.data, key, contents));
}
