#include "base/path.h"

static bool is_separator(char c)
{
	return c == '/' || c == '\\';
}

/* False if it has no last component to drop. */
static bool drop_last_component(struct text *path)
{
	const char *slash = path->len ? memrchr(path->data, '/', path->len) : NULL;
	size_t start = slash ? (size_t)(slash - path->data) + 1 : 0;

	if (start == path->len || (path->len - start == 2 && !memcmp(path->data + start, "..", 2)))
		return false;
	path->len = start > 1 ? start - 1 : start;
	return true;
}

void path_join(struct text *path, const char *more)
{
	if (more[0] == '/' || (more[0] && more[1] == ':'))
		text_clear(path);
	if (more[0] == '/')
		text_putc(path, '/');
	for (size_t length; *more; more += length + (more[length] == '/')) {
		length = strcspn(more, "/");
		if (!length || (length == 1 && more[0] == '.') ||
		    (length == 2 && starts_with(more, "..") && drop_last_component(path)))
			continue;
		if (path->len && path->data[path->len - 1] != '/')
			text_putc(path, '/');
		text_append(path, more, length);
	}
}

bool path_ends_in(const char *path, const char *tail, size_t length)
{
	size_t whole = strlen(path);

	return length <= whole && !memcmp(path + whole - length, tail, length) &&
	       (length == whole || is_separator(path[whole - length - 1]));
}

const char *path_tail_unlike(const char *path, const char *other)
{
	size_t length = strlen(path);

	for (size_t start = length; start; start--) {
		if (is_separator(path[start - 1]) &&
		    !path_ends_in(other, path + start, length - start))
			return path + start;
	}
	return path;
}
