#include "render/symbolize.h"

#include <inttypes.h>

#include "render/json.h"

/* NULL if it cannot be had. */
static const char *text_of(const struct source_cache *cache, const struct source_frame *frame)
{
	return cache ? source_line(sources_get(&cache->sources, cache->lookup, frame->file),
				   frame->line)
		     : NULL;
}

void write_description_text(struct writer *out, const struct description *description,
			    struct source_cache *sources)
{
	for (uint32_t i = 0; i < description->count; i++) {
		const struct source_frame *frame = &description->frames[i];
		const char *name = shown_name(frame->function, frame->candidates);
		const char *text = text_of(sources, frame);

		if (i)
			put(out, "  inlined into ");
		else
			put_format(out, "0x%" PRIx64 ": ", description->address);
		put_safe(out, name ? name : "[unknown]");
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
			json_string(&json, "text", text_of(sources, frame));
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_end(&json);
}
