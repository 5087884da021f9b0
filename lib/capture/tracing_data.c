/* The formats of the recorded tracepoints, as perf copies them from tracefs. */
#include "capture/metadata.h"

#define MAGIC "\027\010Dtracing"
#define NAME_LABEL "name: "
#define ID_LABEL "\nID: "

static struct span read_file(struct cursor *cursor)
{
	return cursor_span(cursor, cursor_u64(cursor));
}

static struct error *name_counters(struct metadata *metadata,
				   const struct tracepoint_format *format)
{
	const char *own = format->text + strlen(NAME_LABEL);
	const char *name = arena_printf(&metadata->info.arena, "%s:%.*s", format->system,
					(int)strcspn(own, "\n"), own);
	struct error *err = error_unless_allocated(name);

	vec_for_each(attr, &metadata->attrs.attrs) {
		if (!err && (*attr)->counter.is_tracepoint && (*attr)->counter.config == format->id)
			err = attr_set_name(&metadata->attrs, *attr,
					    (struct span){ (const uint8_t *)name, strlen(name) },
					    NAME_BY_CONFIG);
	}
	return err;
}

static struct error *add_format(struct metadata *metadata, const char *system, struct span file)
{
	struct capture_info *info = &metadata->info;
	struct tracepoint_format format = {
		.system = system,
		.text = arena_strndup(&info->arena, (const char *)file.data, file.size)
	};
	const char *id = format.text ? strstr(format.text, ID_LABEL) : NULL;

	if (!id || !starts_with(format.text, NAME_LABEL))
		return error_unless_allocated(format.text);
	format.id = strtoull(id + strlen(ID_LABEL), NULL, 10);
	return vec_push(&info->tracing.formats, format) ? name_counters(metadata, &format)
							: error_no_memory();
}

static struct error *read_system(struct metadata *metadata, const char *name, struct cursor *cursor)
{
	const char *system = arena_strdup(&metadata->info.arena, name);
	struct error *err = error_unless_allocated(system);

	for (uint32_t count = cursor_u32(cursor); !err && count && cursor_ok(cursor); count--) {
		struct span file = read_file(cursor);

		err = file.size ? add_format(metadata, system, file) : NULL;
	}
	return err;
}

/* Old versions end before them. */
static void find_task_names(struct tracing_data *tracing, struct cursor rest, const uint8_t *start)
{
	cursor_skip(&rest, cursor_u32(&rest)); /* kallsyms */
	cursor_skip(&rest, cursor_u32(&rest)); /* the formats of printk */

	struct span names = read_file(&rest);
	tracing->task_names_offset = names.size ? (size_t)(names.data - start) : 0;
	tracing->task_names_size = names.size;
}

struct error *metadata_read_tracing_data(struct metadata *metadata, struct cursor *contents)
{
	struct tracing_data *tracing = &metadata->info.tracing;
	const uint8_t *start = contents->position;

	if (!span_starts_with(cursor_span(contents, strlen(MAGIC)), MAGIC))
		cursor_fail(contents);
	cursor_string(contents); /* version */
	contents->big_endian = tracing->big_endian = cursor_u8(contents);
	tracing->long_size = cursor_u8(contents);
	cursor_skip(contents, 4);     /* page size */
	for (int i = 0; i < 2; i++) { /* the layouts of ftrace's pages and of their events */
		cursor_string(contents);
		read_file(contents);
	}

	struct error *err = read_system(metadata, "ftrace", contents);
	for (uint32_t count = cursor_u32(contents); !err && count && cursor_ok(contents); count--)
		err = read_system(metadata, cursor_string(contents), contents);
	find_task_names(tracing, *contents, start);
	return err;
}
