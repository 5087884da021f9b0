#include "format/jit/jitdump.h"

#include "base/sorted.h"
#include "base/table.h"
#include "format/dwarf/cfi_table.h"

#define MAGIC 0x4a695444
#define HEADER_SIZE 40
#define RECORD_HEADER_SIZE 16
#define FLAG_TIMED_BY_TSC 1
#define FIRST_ADDRESS 0x1000
#define CFI_ALIGNMENT 8
#define SAME_FILE "\xff"
#define FILE_URL "file://" /* as V8 names modules */

enum record_type {
	RECORD_LOAD,
	RECORD_MOVE,
	RECORD_LINES,
	RECORD_UNWINDING = 4,
};

struct jit_code {
	uint64_t address, size;
	uint64_t loaded_at;
	const char *name;
	struct span bytes, eh_frame; /* each may be empty */
	struct span lines;
};

struct jitdump {
	struct image image;
	struct text contents;
	VEC(struct jit_code) codes; /* by address */
	struct jit_timeline timeline;
	uint64_t line_bias;   /* see find_line_bias() */
	struct cfi_table cfi; /* of the code that was last asked for */
};

/* Lines and unwinding come before the load that they are of. */
struct parser {
	struct jitdump *dump;
	struct table codes_by_index; /* one more than the place in `codes` */
	struct span eh_frame, lines;
	uint64_t address_of_lines;
};

struct line_row {
	uint64_t address;
	const char *file; /* NULL if unknown */
	uint32_t line;
};

static struct jitdump *jitdump_of(const struct image *image)
{
	return container_of(image, struct jitdump, image);
}

static const struct jit_code *code_at(const struct image *image, uint64_t address)
{
	const struct jitdump *dump = jitdump_of(image);
	size_t rank = vec_rank(&dump->codes, address);
	const struct jit_code *code = rank ? &dump->codes.data[rank - 1] : NULL;

	return code && address - code->address < code->size ? code : NULL;
}

static void destroy(struct image *base)
{
	struct jitdump *dump = jitdump_of(base);

	cfi_table_close(&dump->cfi);
	text_deinit(&dump->contents);
	vec_free(&dump->codes);
	vec_free(&dump->timeline.loads);
	free(dump);
}

static struct error *read_symbols(struct image *base, struct symtab *table)
{
	vec_for_each(code, &jitdump_of(base)->codes) {
		if (!symtab_add(table, (struct symbol){ .start = code->address,
							.end = code->address + code->size,
							.name = code->name,
							.is_verbatim = true }))
			return error_no_memory();
	}
	return NULL;
}

static struct image_section find_code(const struct image *base, uint64_t address)
{
	const struct jit_code *code = code_at(base, address);

	return code ? (struct image_section){ code->address, code->bytes }
		    : (struct image_section){ 0 };
}

/* Its entries are written as if they lay just after the code. */
static struct error *open_cfi(struct image *base, enum cfi_section section, uint64_t address,
			      struct cfi_table **ret)
{
	const struct jit_code *code = section == CFI_EH_FRAME ? code_at(base, address) : NULL;
	struct image_section frames = { 0 };

	if (code)
		frames =
			(struct image_section){ code->address + page_end(code->size, CFI_ALIGNMENT),
						code->eh_frame };
	*ret = &jitdump_of(base)->cfi;
	cfi_table_close(*ret);
	return cfi_table_open(*ret, base, section, frames, (struct image_section){ 0 });
}

/* `row` holds the one before. False at the end. */
static bool next_line_row(struct cursor *rows, struct line_row *row)
{
	row->address = cursor_u64(rows);
	row->line = cursor_u32(rows);
	cursor_skip(rows, 4); /* the column */

	const char *file = cursor_string(rows);
	if (!equals(file, SAME_FILE))
		row->file = *file ? file : NULL;
	return cursor_ok(rows);
}

static struct error *find_frames(struct image *image, uint64_t address, image_frames *frames)
{
	const struct jit_code *code = code_at(image, address);
	struct line_row row = { 0 }, best = { 0 };

	if (!code)
		return NULL;
	address += code->loaded_at - code->address + jitdump_of(image)->line_bias;
	for (struct cursor rows = cursor_over(code->lines, image->big_endian);
	     next_line_row(&rows, &row);) {
		if (row.address <= address && row.address >= best.address)
			best = row;
	}
	if (!best.file)
		return NULL;
	best.file += starts_with(best.file, FILE_URL "/") ? strlen(FILE_URL) : 0;
	return error_unless_allocated(vec_push(
		frames, (struct image_frame){ .file = string_span(best.file), .line = best.line }));
}

static const struct image_ops jitdump_ops = {
	.destroy = destroy,
	.address_of = image_offset_is_address,
	.read_symbols = read_symbols,
	.open_cfi = open_cfi,
	.find_frames = find_frames,
	.find_code = find_code,
};

uint64_t jitdump_bias_at(const struct image *image, uint64_t address)
{
	const struct jit_code *code = code_at(image, address);

	return code ? code->loaded_at - code->address : 0;
}

/*
 * V8 and LLVM add to the address of each line the size of the header that perf inject puts before
 * the code. Then no line starts before that, and one starts just there or lies past its code.
 */
static uint64_t find_line_bias(const struct jitdump *dump)
{
	static const uint64_t header_sizes[] = { 0x80, 0x40 };
	uint64_t earliest = UINT64_MAX;
	bool overshoots = false;

	vec_for_each(code, &dump->codes) {
		struct cursor rows = cursor_over(code->lines, dump->image.big_endian);

		for (struct line_row row = { 0 }; next_line_row(&rows, &row);) {
			earliest = min_u64(earliest, row.address - code->loaded_at);
			overshoots |= row.address - code->loaded_at > code->size;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(header_sizes); i++) {
		if (earliest == header_sizes[i] || (earliest > header_sizes[i] && overshoots))
			return header_sizes[i];
	}
	return 0;
}

static bool add_load(struct jitdump *dump, uint64_t time, uint64_t start,
		     const struct jit_code *code)
{
	return vec_push(&dump->timeline.loads,
			(struct jit_load){ time, start, code->size, code->address });
}

static bool read_load(struct parser *parser, uint64_t time, struct cursor body)
{
	struct jitdump *dump = parser->dump;
	const struct jit_code *last = dump->codes.len ? vec_last(&dump->codes) : NULL;
	struct jit_code code = { .address = last ? last->address + last->size : FIRST_ADDRESS,
				 .eh_frame = parser->eh_frame };

	cursor_skip(&body, 16); /* pid, tid, and the address again */
	code.loaded_at = cursor_u64(&body);
	code.size = cursor_u64(&body);
	uint64_t index = cursor_u64(&body);
	code.name = cursor_string(&body);
	code.bytes = cursor_span(&body, code.size);
	if (parser->address_of_lines == code.loaded_at)
		code.lines = parser->lines;
	parser->eh_frame = parser->lines = (struct span){ 0 };
	if (!*code.name || !code.size || code.size > UINT32_MAX)
		return true;
	return vec_push(&dump->codes, code) && add_load(dump, time, code.loaded_at, &code) &&
	       table_put_if_new(&parser->codes_by_index, index, (void *)dump->codes.len);
}

static bool read_move(struct parser *parser, uint64_t time, struct cursor body)
{
	cursor_skip(&body, 24); /* pid, tid, the new address again, the old one */
	uint64_t start = cursor_u64(&body);
	cursor_skip(&body, 8); /* size */
	size_t place = (uintptr_t)table_get(&parser->codes_by_index, cursor_u64(&body));

	return !place || !cursor_ok(&body) ||
	       add_load(parser->dump, time, start, &parser->dump->codes.data[place - 1]);
}

static bool is_padding(struct cursor rest)
{
	while (rest.left) {
		if (cursor_u8(&rest))
			return false;
	}
	return true;
}

/*
 * V8 at times writes freed memory in place of a file's name. The NULs in that put the rows out of
 * step, so that they end before their record does. Then none of them can be trusted.
 */
static void read_lines(struct parser *parser, struct cursor body)
{
	struct line_row row = { 0 };

	parser->address_of_lines = cursor_u64(&body);

	uint64_t count = cursor_u64(&body);
	struct cursor rows = body;
	while (count && next_line_row(&rows, &row))
		count--;
	parser->lines = cursor_span(&body, count || is_padding(rows) ? body.left - rows.left : 0);
}

/*
 * Writers put .eh_frame first and its index last, as perf
 * expects, whatever the specification says.
 */
static void read_unwinding(struct parser *parser, struct cursor body)
{
	uint64_t size = cursor_u64(&body), index_size = cursor_u64(&body);

	cursor_skip(&body, 8); /* how much of it is mapped */
	parser->eh_frame = cursor_span(&body, size - index_size);
}

/* The writer may still be running, so a last record that is cut short is no damage. */
static bool read_records(struct jitdump *dump, struct cursor records)
{
	struct parser parser = { .dump = dump };
	bool allocated = true;

	while (allocated && records.left) {
		uint32_t type = cursor_u32(&records), size = cursor_u32(&records);
		uint64_t time = cursor_u64(&records);
		struct cursor body = cursor_slice(&records, (uint64_t)size - RECORD_HEADER_SIZE);

		if (type == RECORD_LOAD)
			allocated = read_load(&parser, time, body);
		else if (type == RECORD_MOVE)
			allocated = read_move(&parser, time, body);
		else if (type == RECORD_LINES)
			read_lines(&parser, body);
		else if (type == RECORD_UNWINDING)
			read_unwinding(&parser, body);
	}
	table_deinit(&parser.codes_by_index);
	return allocated && vec_sort_by_key(&dump->timeline.loads);
}

static struct error *parse(struct jitdump *dump)
{
	struct span bytes = { (const uint8_t *)dump->contents.data, dump->contents.len };
	struct cursor header = cursor_over(bytes, span_starts_with(bytes, "JiTD"));
	struct image *image = &dump->image;
	uint32_t magic = cursor_u32(&header);

	cursor_skip(&header, 4); /* version */
	uint32_t header_size = cursor_u32(&header);
	uint16_t machine = (uint16_t)cursor_u32(&header);
	cursor_skip(&header, 16); /* padding, pid, time */
	dump->timeline.is_timed_by_tsc = cursor_u64(&header) & FLAG_TIMED_BY_TSC;
	if (magic != MAGIC || !cursor_ok(&header) || header_size < HEADER_SIZE)
		return error_new(ERROR_FORMAT, "not a jitdump file");
	image->big_endian = header.big_endian;
	image->arch =
		arch_from_elf(machine, 8) ? arch_from_elf(machine, 8) : arch_from_elf(machine, 4);
	image->word_size = image->arch ? image->arch->word_size : 8;
	if (!read_records(dump, cursor_at(bytes, header_size, header.big_endian)))
		return error_no_memory();
	dump->line_bias = find_line_bias(dump);
	return NULL;
}

struct error *jitdump_image(struct text *contents, struct image **ret)
{
	struct jitdump *dump = text_string(contents) ? malloc(sizeof(*dump)) : NULL;

	if (!dump)
		return error_no_memory();
	*dump = (struct jitdump){ .image = { .ops = &jitdump_ops,
					     .is_generated = true,
					     .has_all_symbols = true,
					     .source_format = SOURCE_FORMAT_OWN },
				  .contents = *contents };
	*contents = (struct text){ 0 };

	struct error *err = parse(dump);
	if (err)
		destroy(&dump->image);
	else
		*ret = &dump->image;
	return err;
}

const struct jit_timeline *jitdump_timeline(const struct image *image)
{
	return image->ops == &jitdump_ops ? &jitdump_of(image)->timeline : NULL;
}
