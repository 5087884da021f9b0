#include "format/jit/jit.h"

#include "base/lines.h"
#include "base/sorted.h"
#include "base/table.h"

#define JITDUMP_MAGIC 0x4a695444
#define JITDUMP_HEADER_SIZE 40
#define JITDUMP_RECORD_HEADER_SIZE 16
#define JITDUMP_PROCESSOR_CLOCK 1
#define JITDUMP_CODE_LOAD 0
#define JITDUMP_CODE_MOVE 1

struct jit_image {
	struct image image;
	struct text contents;
	VEC(struct symbol) symbols; /* in the order of the file, until they go to a table */
	bool is_jitdump;
	struct jit_timeline timeline;
	struct table loads_by_index; /* of a jitdump: one more than the place in the timeline */
};

static struct jit_image *jit_image_of(const struct image *image)
{
	return container_of(image, struct jit_image, image);
}

static void destroy(struct image *base)
{
	struct jit_image *image = jit_image_of(base);

	text_deinit(&image->contents);
	vec_free(&image->symbols);
	vec_free(&image->timeline.loads);
	table_deinit(&image->loads_by_index);
	free(image);
}

static struct error *read_symbols(struct image *base, struct symtab *table)
{
	struct jit_image *image = jit_image_of(base);

	table->reuses_addresses = true;
	vec_for_each(symbol, &image->symbols) {
		if (!symtab_add(table, *symbol))
			return error_no_memory();
	}
	vec_free(&image->symbols);
	return NULL;
}

static const struct image_ops jit_ops = {
	.destroy = destroy,
	.address_of = image_offset_is_address,
	.read_symbols = read_symbols,
};

static bool add_symbol(struct jit_image *image, uint64_t start, uint64_t size, const char *name)
{
	return !size || !*name || start == UINT64_MAX ||
	       vec_push(&image->symbols, (struct symbol){ .start = start,
							  .end = add_saturating(start, size),
							  .name = name,
							  .is_verbatim = true });
}

/* "START SIZE NAME", where the name may hold spaces. */
static struct error *parse_perf_map(struct jit_image *image)
{
	struct line_reader lines = lines_of(image->contents.data, image->contents.len);
	bool has_lines = false;

	for (char *line; (line = next_line(&lines)); has_lines = true) {
		uint64_t start, size;

		if (take_hex(&line, &start) && take_hex(&line, &size) &&
		    !add_symbol(image, start, size, line))
			return error_no_memory();
	}
	return has_lines && !image->symbols.len
		       ? error_new(ERROR_FORMAT, "not a perf map: no line reads START SIZE NAME")
		       : NULL;
}

static bool read_code_load(struct jit_image *image, uint64_t time, struct cursor body)
{
	struct jit_load load = { .time = time,
				 .offset =
					 image->symbols.len ? vec_last(&image->symbols)->end : 0 };

	cursor_skip(&body, 16); /* pid, tid, and the address again */
	load.start = cursor_u64(&body);
	load.size = cursor_u64(&body);
	uint64_t index = cursor_u64(&body);
	const char *name = cursor_string(&body);
	if (!*name || !load.size || load.size > UINT32_MAX)
		return true;
	return add_symbol(image, load.offset, load.size, name) &&
	       vec_push(&image->timeline.loads, load) &&
	       table_put_if_new(&image->loads_by_index, index, (void *)image->timeline.loads.len);
}

static bool read_code_move(struct jit_image *image, uint64_t time, struct cursor body)
{
	cursor_skip(&body, 24); /* pid, tid, the new address again, the old one */
	uint64_t start = cursor_u64(&body);
	cursor_skip(&body, 8); /* size */
	size_t place = (uintptr_t)table_get(&image->loads_by_index, cursor_u64(&body));

	if (!place || !cursor_ok(&body))
		return true;

	struct jit_load moved = image->timeline.loads.data[place - 1];
	moved.time = time;
	moved.start = start;
	return vec_push(&image->timeline.loads, moved);
}

/* The writer may still be running, so a last record that is cut short is no damage. */
static struct error *parse_jitdump(struct jit_image *image)
{
	struct span bytes = { (const uint8_t *)image->contents.data, image->contents.len };
	struct cursor header = cursor_over(bytes, span_starts_with(bytes, "JiTD"));
	uint32_t magic = cursor_u32(&header);

	cursor_skip(&header, 4); /* version */
	uint32_t header_size = cursor_u32(&header);
	cursor_skip(&header, 20); /* machine, padding, pid, time */
	image->is_jitdump = true;
	image->timeline.has_times = !(cursor_u64(&header) & JITDUMP_PROCESSOR_CLOCK);
	if (magic != JITDUMP_MAGIC || !cursor_ok(&header) || header_size < JITDUMP_HEADER_SIZE)
		return error_new(ERROR_FORMAT, "not a jitdump file");

	for (struct cursor records = cursor_at(bytes, header_size, header.big_endian);
	     records.left;) {
		uint32_t type = cursor_u32(&records), size = cursor_u32(&records);
		uint64_t time = cursor_u64(&records);
		struct cursor body =
			cursor_slice(&records, (uint64_t)size - JITDUMP_RECORD_HEADER_SIZE);

		if ((type == JITDUMP_CODE_LOAD && !read_code_load(image, time, body)) ||
		    (type == JITDUMP_CODE_MOVE && !read_code_move(image, time, body)))
			return error_no_memory();
	}
	return error_unless_allocated(vec_sort_by_key(&image->timeline.loads));
}

static struct error *create(struct text *contents, struct error *(*parse)(struct jit_image *image),
			    struct image **ret)
{
	struct jit_image *image = text_string(contents) ? malloc(sizeof(*image)) : NULL;

	if (!image)
		return error_no_memory();
	*image = (struct jit_image){
		.image = { .ops = &jit_ops, .is_generated = true, .has_all_symbols = true },
		.contents = *contents
	};
	*contents = (struct text){ 0 };

	struct error *err = parse(image);
	if (err)
		destroy(&image->image);
	else
		*ret = &image->image;
	return err;
}

struct error *perf_map_image(struct text *contents, struct image **ret)
{
	return create(contents, parse_perf_map, ret);
}

struct error *jitdump_image(struct text *contents, struct image **ret)
{
	return create(contents, parse_jitdump, ret);
}

const struct jit_timeline *jitdump_timeline(const struct image *image)
{
	return image->ops == &jit_ops && jit_image_of(image)->is_jitdump
		       ? &jit_image_of(image)->timeline
		       : NULL;
}
