#include "locate/sources.h"

#include "base/lines.h"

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

static bool is_same_source(const void *item, const void *key)
{
	const struct source_file *a = item, *b = key;

	return a->lookup == b->lookup && a->path == b->path;
}

const struct source_file *sources_get(const struct sources *sources, const struct lookup *lookup,
				      const char *path)
{
	struct source_file wanted = { .lookup = lookup, .path = path };

	return table_find(&sources->files, hash_mix((uintptr_t)lookup, (uintptr_t)path),
			  is_same_source, &wanted);
}

struct error *sources_find(struct sources *sources, struct lookup *lookup, const char *path,
			   const struct source_file **ret)
{
	uint64_t hash = hash_mix((uintptr_t)lookup, (uintptr_t)path);

	*ret = sources_get(sources, lookup, path);
	if (*ret)
		return NULL;

	struct source_file *file = malloc(sizeof(*file));
	if (!file || !table_insert(&sources->files, hash, file)) {
		free(file);
		return error_no_memory();
	}
	*file = (struct source_file){ .lookup = lookup, .path = path };
	*ret = file;

	struct error *err = locate_source(lookup, path, &file->text);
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
