#include "locate/paths.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

#define MAX_LINKS 40

/* Drops the last component, but nothing of the first `floor` bytes. */
static void go_up(struct text *path, size_t floor)
{
	while (path->len > floor && path->data[--path->len] != '/')
		continue;
}

/* If `out` is a link, puts its target in front of `rest` in place of it. */
static bool expand_link(struct text *out, size_t floor, const char *rest, struct text *expanded)
{
	char target[PATH_MAX];
	ssize_t length = text_string(out) ? readlink(out->data, target, sizeof(target)) : -1;

	if (length <= 0)
		return false;
	go_up(out, floor);
	if (target[0] == '/')
		out->len = floor;
	text_append(expanded, target, (size_t)length);
	text_puts(expanded, rest);
	return true;
}

bool append_path_under(struct text *out, const char *root, const char *path)
{
	struct text pending = { 0 };
	size_t root_length = strlen(root), links = 0;

	while (root_length && root[root_length - 1] == '/')
		root_length--;
	text_append(out, root, root_length);

	size_t floor = out->len;
	while (path && links <= MAX_LINKS && *(path += strspn(path, "/"))) {
		size_t length = strcspn(path, "/");
		struct text expanded = { 0 };

		if (length == 2 && starts_with(path, ".."))
			go_up(out, floor);
		else if (length != 1 || *path != '.')
			text_printf(out, "/%.*s", (int)length, path);
		path += length;
		if (out->len > floor && expand_link(out, floor, path, &expanded)) {
			links++;
			text_deinit(&pending);
			pending = expanded;
			path = text_string(&pending);
		}
	}
	out->failed |= !path;
	text_deinit(&pending);
	return !text_string(out) || links <= MAX_LINKS;
}

/* Windows ignores letter case, and takes either slash. */
static bool has_prefix(const char *path, const char *prefix, size_t length)
{
	if (!is_windows_path(prefix))
		return strncmp(path, prefix, length) == 0;
	for (size_t i = 0; i < length; i++) {
		if (tolower((uint8_t)path[i]) !=
		    (prefix[i] == '\\' ? '/' : tolower((uint8_t)prefix[i])))
			return false;
	}
	return true;
}

bool append_mapped_path(struct text *out, const struct locate_options *options, const char *path)
{
	vec_for_each(map, &options->path_maps) {
		size_t length = strlen(map->from);

		while (length && strchr("/\\", map->from[length - 1]))
			length--;
		if (has_prefix(path, map->from, length) && (path[length] == '/' || !path[length])) {
			text_printf(out, "%s%s", map->to,
				    path + length + (ends_with(map->to, "/") && path[length]));
			return true;
		}
	}
	return false;
}
