#include "output/symbolize.h"

#include <inttypes.h>

#include "output/json.h"

struct source_file {
	struct text contents;
	VEC(const char *) lines; /* inside `contents` */
};

static bool split_lines(struct source_file *file)
{
	for (char *rest = file->contents.len ? file->contents.data : NULL, *line;
	     (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "\r")] = '\0';
		if (!vec_push(&file->lines, line))
			return false;
	}
	return true;
}

/* NULL if it cannot be had. */
static const char *text_of(struct writer *out, struct source_cache *cache,
			   const struct source_frame *frame)
{
	struct source_file *file =
		cache && frame->file ? table_get(&cache->files, (uintptr_t)frame->file) : NULL;

	if (!file && cache && frame->file) {
		file = calloc(1, sizeof(*file));
		if (!file || !table_put(&cache->files, (uintptr_t)frame->file, file)) {
			free(file);
			writer_fail(out);
			return NULL;
		}

		struct error *err = locate_source(cache->binary, frame->file, &file->contents);
		if (err || !split_lines(file))
			writer_fail(out);
		error_free(err);
	}
	return file && frame->line - 1U < file->lines.len ? file->lines.data[frame->line - 1]
							  : NULL;
}

void source_cache_deinit(struct source_cache *cache)
{
	table_for_each(slot, &cache->files) {
		struct source_file *file = slot->item;

		text_deinit(&file->contents);
		vec_free(&file->lines);
		free(file);
	}
	table_deinit(&cache->files);
}

void write_description_text(struct writer *out, const struct description *description,
			    struct source_cache *sources)
{
	for (uint32_t i = 0; i < description->count; i++) {
		const struct source_frame *frame = &description->frames[i];
		const char *text = text_of(out, sources, frame);

		if (i)
			put(out, "  inlined into ");
		else
			put_format(out, "0x%" PRIx64 ": ", description->address);
		put_safe(out, frame->function ? frame->function : "[unknown]");
		if (frame->file) {
			put(out, " at ");
			put_safe(out, frame->file);
			put_format(out, ":%" PRIu32, frame->line);
		}
		if (text) {
			put(out, "\n    ");
			put_safe_except(out, text + strspn(text, " \t"), '\t', ' ');
		}
		put_char(out, '\n');
	}
}

void write_description_json(struct writer *out, const struct description *description,
			    struct source_cache *sources)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_address(&json, "address", description->address);
	json_open(&json, "frames", '[');
	for (const struct source_frame *frame = description->frames;
	     frame < description->frames + description->count; frame++) {
		json_open(&json, NULL, '{');
		json_source_frame(&json, frame);
		if (sources)
			json_string(&json, "text", text_of(out, sources, frame));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end(&json);
}
