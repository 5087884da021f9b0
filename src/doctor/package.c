#include "doctor/package.h"

#include <glob.h>

#include "base/file.h"

#define DPKG_LISTS "/var/lib/dpkg/info/*.list"
#define MAX_LIST_SIZE (64 * MIB)

/* Since the merge of /usr, a file may be listed with or without it. */
static bool lists_file(const char *list, const char *path, struct text *contents)
{
	const char *bare = starts_with(path, "/usr/") ? path + strlen("/usr") : path;

	text_clear(contents);
	text_putc(contents, '\n');
	struct error *err = file_read_path(list, MAX_LIST_SIZE, contents);
	error_free(err);
	for (const char *hit = contents->data; !err && (hit = strstr(hit + 1, bare));) {
		bool starts_line = hit[-1] == '\n' ||
				   (hit - contents->data > 4 && starts_with(hit - 5, "\n/usr"));

		if (starts_line && hit[strlen(bare)] == '\n')
			return true;
	}
	return false;
}

void find_debian_package(const char *path, struct text *name)
{
	struct text contents = { 0 };
	glob_t lists;

	if (path[0] != '/' || glob(DPKG_LISTS, 0, NULL, &lists) != 0)
		return;
	for (size_t i = 0; i < lists.gl_pathc; i++) {
		const char *list = path_base(lists.gl_pathv[i]);

		if (lists_file(lists.gl_pathv[i], path, &contents)) {
			text_append(name, list,
				    (size_t)min_u64(strcspn(list, ":"),
						    strlen(list) - strlen(".list")));
			break;
		}
	}
	text_deinit(&contents);
	globfree(&lists);
}
