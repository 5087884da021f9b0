#include "format/jit/perf_map.h"

#include "base/lines.h"

struct perf_map {
	struct image image;
	struct text contents;
	VEC(struct symbol) symbols; /* in the order of the file, until they go to a table */
};

static void destroy(struct image *base)
{
	struct perf_map *map = container_of(base, struct perf_map, image);

	text_deinit(&map->contents);
	vec_free(&map->symbols);
	free(map);
}

static struct error *read_symbols(struct image *base, struct symtab *table)
{
	struct perf_map *map = container_of(base, struct perf_map, image);
	bool allocated = vec_append(&table->symbols, &map->symbols);

	table->reuses_addresses = true;
	vec_free(&map->symbols);
	return error_unless_allocated(allocated);
}

static const struct image_ops perf_map_ops = {
	.destroy = destroy,
	.address_of = image_offset_is_address,
	.read_symbols = read_symbols,
};

/* "START SIZE NAME", where the name may hold spaces. */
static struct error *parse(struct perf_map *map)
{
	struct line_reader lines = lines_of(map->contents.data, map->contents.len);
	bool has_lines = false;

	for (char *line; (line = next_line(&lines)); has_lines = true) {
		uint64_t start, size;

		if (take_hex(&line, &start) && take_hex(&line, &size) && size && *line &&
		    start != UINT64_MAX &&
		    !vec_push(&map->symbols, (struct symbol){ .start = start,
							      .end = add_saturating(start, size),
							      .name = line,
							      .is_verbatim = true }))
			return error_no_memory();
	}
	return has_lines && !map->symbols.len
		       ? error_new(ERROR_FORMAT, "not a perf map: no line reads START SIZE NAME")
		       : NULL;
}

struct error *perf_map_image(struct text *contents, struct image **ret)
{
	struct perf_map *map = text_string(contents) ? malloc(sizeof(*map)) : NULL;

	if (!map)
		return error_no_memory();
	*map = (struct perf_map){
		.image = { .ops = &perf_map_ops, .is_generated = true, .has_all_symbols = true },
		.contents = *contents
	};
	*contents = (struct text){ 0 };

	struct error *err = parse(map);
	if (err)
		destroy(&map->image);
	else
		*ret = &map->image;
	return err;
}
