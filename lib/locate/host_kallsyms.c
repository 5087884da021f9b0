/* The running kernel takes longer to list its symbols than most captures take to read. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>

#include "base/disk_cache.h"
#include "base/file.h"
#include "locate/host.h"
#include "locate/search.h"

#define BOOT_ID "/proc/sys/kernel/random/boot_id"
#define LOADED_MODULES "/sys/module"

/* A module gets a new inode each time that it is loaded. 0 if they cannot be listed. */
static uint64_t hash_modules(void)
{
	DIR *folder = opendir(LOADED_MODULES);
	uint64_t sum = 0;

	if (!folder)
		return 0;
	for (struct dirent *module; (module = readdir(folder));)
		sum += hash_bytes(module->d_name, strlen(module->d_name), module->d_ino);
	closedir(folder);
	return sum;
}

/* Of all that changes the list. Its `start` shows whether addresses are hidden. 0 if unknown. */
static uint64_t key_of(const struct text *start)
{
	CLEANUP(text_deinit) struct text boot = { 0 };
	uint64_t modules = hash_modules();

	error_free(file_read_path(BOOT_ID, KIB, &boot));
	return modules && boot.len ? hash_bytes(start->data, start->len,
						hash_bytes(boot.data, boot.len, modules))
				   : 0;
}

/* The list ends with code that comes and goes unseen. A capture has its own names for that. */
static void drop_passing_code(struct text *list)
{
	static const char *const owners[] = { "\t[bpf]\n", "\t[__builtin__" };

	for (size_t i = 0; list->len && i < ARRAY_SIZE(owners); i++) {
		const char *found = memmem(list->data, list->len, owners[i], strlen(owners[i]));
		const char *end =
			found ? memrchr(list->data, '\n', (size_t)(found - list->data)) : NULL;

		if (end)
			list->len = (size_t)(end + 1 - list->data);
	}
}

static struct error *read_list(int fd, const char *cache, struct text *list)
{
	if (!vec_reserve(list, KIB))
		return error_no_memory();

	struct error *err = file_read(fd, list->data, KIB, &list->len);
	struct text start = *list;
	uint64_t key = !err && cache ? key_of(&start) : 0;
	CLEANUP(cache_entry_deinit)
	struct cache_entry entry = key ? disk_cache_get(cache, key) : (struct cache_entry){ 0 };

	if (entry.contents.size) {
		text_clear(list);
		text_append(list, (const char *)entry.contents.data, entry.contents.size);
		return error_unless_allocated(!list->failed);
	}
	if (!err)
		err = file_read_text(fd, KALLSYMS_LIMIT, list);
	if (err)
		return err;
	drop_passing_code(list);
	start.data = list->data;
	if (key && key == key_of(&start))
		disk_cache_put(cache, key, (struct span){ (const uint8_t *)list->data, list->len });
	return NULL;
}

struct error *read_host_kallsyms(const struct locator *locator, struct kallsyms **ret)
{
	CLEANUP(text_deinit) struct text list = { 0 };
	CLEANUP(file_close_at_exit) int fd = open(HOST_KALLSYMS, O_RDONLY | O_CLOEXEC);
	struct error *err =
		fd < 0 ? error_os(errno, NULL) : read_list(fd, locator->options->cache, &list);

	return err ? err : kallsyms_parse(&list, ret);
}
