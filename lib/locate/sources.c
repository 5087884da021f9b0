#include "locate/sources.h"

#include "image/lines.h"

static bool split_lines(struct source_file *file)
{
	struct text *contents = &file->text.contents;
	char *rest = contents->data, *end = contents->data + contents->len;

	if (contents->len && starts_with(rest, BYTE_ORDER_MARK))
		rest += strlen(BYTE_ORDER_MARK);
	for (char *line_end; rest < end; rest = line_end + 1) {
		line_end = memchr(rest, '\n', (size_t)(end - rest));
		line_end = line_end ? line_end : end;
		line_end[line_end > rest && line_end[-1] == '\r' ? -1 : 0] = '\0';
		if (!vec_push(&file->lines, rest))
			return false;
	}
	return true;
}

struct error *sources_find(struct sources *sources, struct binary *binary, const char *path,
			   const struct source_file **ret)
{
	struct source_file *file = table_get(&sources->files, (uintptr_t)path);

	*ret = file;
	if (file)
		return NULL;
	file = calloc(1, sizeof(*file));
	if (!file || !table_put(&sources->files, (uintptr_t)path, file)) {
		free(file);
		return error_no_memory();
	}
	*ret = file;

	struct error *err = locate_source(binary, path, &file->text);
	return err ? err : error_unless_allocated(!file->text.contents.len || split_lines(file));
}

void sources_deinit(struct sources *sources)
{
	table_for_each(slot, &sources->files) {
		struct source_file *file = slot->item;

		text_deinit(&file->text.contents);
		vec_free(&file->lines);
		free(file);
	}
	table_deinit(&sources->files);
}
